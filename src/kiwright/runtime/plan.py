"""The plan compiler. It checks tools, gate, arguments and references before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from pydantic import WithJsonSchema

from kiwright.base.errors import (
    ApprovalRequired,
    InvalidArgument,
    KiwrightError,
    LimitExceeded,
    NotPermitted,
    suggest,
)
from kiwright.base.jsonio import Json
from kiwright.runtime import references
from kiwright.runtime.arguments import Args
from kiwright.runtime.policy import Policy
from kiwright.runtime.registry import ToolSpec
from kiwright.runtime.tiers import Tier

MAX_CALLS = 20_000
_PROBLEMS_SHOWN = 20
_LIST = {"type": "array", "items": {"anyOf": [{"type": kind} for kind in ("string", "number", "object")]}}


class Call(Args):
    tool: str
    args: Json = {}  # noqa: RUF012


class Step(Call):
    id: str | None = None
    for_each: Annotated[Any, WithJsonSchema({"anyOf": [_LIST, {"type": "object"}]})] = None


@dataclass(frozen=True)
class Compiled:
    spec: ToolSpec
    given: Json
    # None when references or `for_each` leave the arguments open until the step runs.
    validated: Json | None
    id: str | None = None
    for_each: Any = None


def compile_steps(policy: Policy, steps: Sequence[Call], *, is_plan: bool) -> list[Compiled]:
    """A plan's steps may refer to each other; a batch's may not."""
    if len(steps) > MAX_CALLS:
        raise too_many_calls()
    compiled: list[Compiled] = []
    problems: list[tuple[int, KiwrightError]] = []
    result_types: dict[str, Any] = {}
    for index, call in enumerate(steps):
        step = call if isinstance(call, Step) else Step.model_construct(tool=call.tool, args=call.args)
        faults: list[KiwrightError] = []
        result_type: Any = Any
        try:
            spec = policy.permit(step.tool)
            result_type = spec.result_type if step.for_each is None else list[spec.result_type]  # type: ignore[name-defined]
            if spec.alone and (is_plan or len(steps) > 1):
                raise _must_stand_alone(spec)
            compiled.append(_compile(spec, step, result_types if is_plan else None, faults))
        except KiwrightError as error:
            faults.append(error)
        if step.id in result_types or (step.id and (step.id == references.EACH or "." in step.id)):
            faults.append(
                InvalidArgument(f"The step id {step.id!r} is taken or has a dot.", "Choose another.")
            )
        result_types |= {name: result_type for name in (str(index), step.id) if name}
        problems += [(index, fault) for fault in faults]
    if problems:
        raise _summarize(problems, len(steps))
    return compiled


def tools_called(policy: Policy, tool: Any, arguments: Any) -> list[ToolSpec]:
    """The callable tools that a call names, its steps included, before anything has been validated."""
    calls = [{"tool": tool, "args": arguments}]
    for call in calls:
        if isinstance(given := call.get("args"), dict) and isinstance(given.get("steps"), list):
            calls += [step for step in given["steps"] if isinstance(step, dict)]
    return [policy.callable[name] for call in calls if (name := str(call.get("tool"))) in policy.callable]


def too_many_calls() -> LimitExceeded:
    return LimitExceeded(f"A plan makes at most {MAX_CALLS:,} calls.", "Split it.")


def at_step(error: KiwrightError, index: int, count: int) -> KiwrightError:
    """Where steps nest, the innermost is the one to name."""
    error.details = {"failed_at": index, "not_run": count - index - 1} | error.details
    return error


def _must_stand_alone(spec: ToolSpec) -> KiwrightError:
    kind = ApprovalRequired if spec.tier is Tier.HUMAN_ONLY else InvalidArgument
    return kind(f"{spec.name} cannot be one step among others.", "Call it by itself.")


def _compile(
    spec: ToolSpec, step: Step, types: dict[str, Any] | None, faults: list[KiwrightError]
) -> Compiled:
    found = list(references.find_references(step.args)) if types is not None else []
    if types is not None:
        each: Any = None
        try:
            each = _item_type(step.for_each, types)
        except KiwrightError as error:
            faults.append(error)
            each = Any
        for location, reference in found:
            try:
                references.check_fit(_type_of(reference, types, each), spec.schema, location, reference)
            except KiwrightError as error:
                faults.append(error)
    validated = spec.validate(step.args, [location for location, _ in found])
    is_open = found or step.for_each is not None
    return Compiled(spec, step.args, None if is_open else validated, step.id, step.for_each)


def _item_type(for_each: Any, types: dict[str, Any]) -> Any:
    """The type of `each`; None when the step has no `for_each`."""
    found = {location: _type_of(one, types, None) for location, one in references.find_references(for_each)}
    if for_each is None or isinstance(for_each, list):
        return None if for_each is None else Any
    if () not in found:
        raise InvalidArgument("for_each is not a list.", 'Give a list, or {"$from": "step_id.items"}.')
    return references.type_at(found[()], ["0"], for_each[references.KEY]) if get_args(found[()]) else Any


def _type_of(reference: str, types: dict[str, Any], each: Any) -> Any:
    source, *path = reference.split(".")
    if source == references.EACH and each is not None:
        return references.type_at(each, path, reference)
    if source not in types:
        named = [name for name in types if not name.isdecimal()]
        raise InvalidArgument(
            f"{reference} names no earlier step.", suggest(source, named, "Give that step an `id`.")
        )
    return references.type_at(types[source], path, reference)


def _summarize(problems: list[tuple[int, KiwrightError]], count: int) -> KiwrightError:
    # A refusal is the news, whatever else is wrong.
    index, error = next((one for one in problems if isinstance(one[1], NotPermitted)), problems[0])
    if len(problems) > 1:
        error.details["problems"] = [
            {"step": step, "message": fault.message, "remedy": fault.remedy}
            for step, fault in problems[:_PROBLEMS_SHOWN]
        ]
        error.details["problem_count"] = len(problems)
    return at_step(error, index, count)
