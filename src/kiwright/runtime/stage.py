"""Running compiled steps on designs in memory."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from kiwright.base.errors import InvalidArgument, KiwrightError
from kiwright.base.jsonio import Json
from kiwright.model.draft import Draft
from kiwright.model.project import Design, Project
from kiwright.runtime import references
from kiwright.runtime.context import Caller, Context, Editor, Effect, Finisher, Reader
from kiwright.runtime.host import Host
from kiwright.runtime.plan import MAX_CALLS, Compiled, at_step, too_many_calls
from kiwright.runtime.registry import ToolSpec
from kiwright.runtime.replies import BUDGET, SMALLEST_PAGE, Listing, share_budget


@dataclass
class Done:
    """One call that has run."""

    step: int
    spec: ToolSpec
    # With its references resolved.
    given: Json
    arguments: Json
    value: Any
    effects: list[Effect]

    def shown(self, budget: int) -> Json:
        if isinstance(self.value, Listing):
            return self.value.page(self.arguments["cursor"], self.arguments["limit"], budget)
        return dict(self.value or {})

    def whole(self) -> Json:
        """A later step sees every row, unless this one asked for fewer."""
        is_whole = isinstance(self.value, Listing) and not self.arguments["limit"]
        return self.value.whole() if is_whole else self.shown(BUDGET)


class Stage:
    def __init__(self, host: Host, caller: Caller, designs: dict[Project, Design]) -> None:
        self._host, self._caller, self._designs = host, caller, designs
        self.calls: list[Done] = []
        # What each call replies.
        self.results: list[Json] = []
        self.finishers: dict[str, Finisher] = {}

    def run(self, steps: list[Compiled], projects: list[Project | None]) -> None:
        found = (
            r
            for step in steps
            if step.validated is None
            for r in references.find_references([step.given, step.for_each])
        )
        wanted = {reference.partition(".")[0] for _, reference in found}
        room = BUDGET - 20 * len(steps)
        # More than an equal share, which is cut back once all the lists are known.
        budget = max(SMALLEST_PAGE, min(room, 4 * room // max(1, sum(step.spec.paged for step in steps))))
        outputs: dict[str, Any] = {}
        for index, (step, project) in enumerate(zip(steps, projects, strict=True)):
            try:
                calls = []
                for given in self._expand(step, outputs):
                    calls.append(self._call(index, step, given, project))
                    # Rows are built now, before a later step changes what they show.
                    self.results.append(calls[-1].shown(budget))
                for name in wanted & {str(index), step.id or ""}:
                    outputs[name] = (
                        calls[0].whole() if step.for_each is None else [one.whole() for one in calls]
                    )
            except KiwrightError as error:
                # One that stands alone has steps of its own, or none.
                raise error if step.spec.alone else at_step(error, index, len(steps)) from error.__cause__
        self._fit_lists(room)

    def finish(self, draft: Draft, will_be_judged: bool) -> Json:
        said: Json = {}
        done: set[str] = set()
        # A finisher may ask for another.
        while name := next((name for name in self.finishers if name not in done), None):
            done.add(name)
            said |= (
                self.finishers[name](Editor(self._host, self._caller, draft, self.finishers), will_be_judged)
                or {}
            )
        return said

    def run_effects(self) -> None:
        for done, result in zip(self.calls, self.results, strict=True):
            for effect in done.effects:
                result.update(effect() or {})

    def _fit_lists(self, room: int) -> None:
        lists = [
            result
            for done, result in zip(self.calls, self.results, strict=True)
            if isinstance(done.value, Listing) and done.arguments["limit"] is None
        ]
        if len(lists) > 1:
            share_budget(lists, room - 40)

    def _expand(self, step: Compiled, outputs: dict[str, Any]) -> list[Json]:
        if step.validated is not None:
            return [step.given]
        items = [None] if step.for_each is None else references.resolve(step.for_each, outputs)
        if not isinstance(items, list):
            raise InvalidArgument("for_each is not a list.", "Refer to a list, such as step_id.items.")
        if len(self.calls) + len(items) > MAX_CALLS:
            raise too_many_calls()
        return [references.resolve(step.given, {**outputs, references.EACH: item}) for item in items]

    def _call(self, index: int, step: Compiled, given: Json, project: Project | None) -> Done:
        self._caller.check_cancelled()
        spec = step.spec
        arguments = spec.validate(given) if step.validated is None else step.validated
        self._caller.chose_limit |= spec.paged and arguments["limit"] is not None
        design = self._designs[project] if project else None
        self._caller.ran[spec.name] = None
        ctx: Context
        if isinstance(design, Draft) and spec.edits:
            ctx = Editor(self._host, self._caller, design, self.finishers)
        else:
            ctx = Reader(self._host, self._caller, design) if design else Context(self._host, self._caller)
        own = {name: value for name, value in arguments.items() if name not in spec.executor_arguments}
        with design.reading() if isinstance(design, Draft) and not spec.edits else nullcontext():
            value = spec.function(ctx, **own)
        self.calls.append(Done(index, spec, given, arguments, value, ctx.effects))
        return self.calls[-1]
