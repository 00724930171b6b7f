"""One path for a call, a batch and a plan: compile, begin, stage, check, commit, effects."""

import logging
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kiwright.base.errors import (
    CheckFailed,
    Conflict,
    InvalidArgument,
    KiwrightError,
    StorageError,
)
from kiwright.base.extent import check_extent
from kiwright.base.jsonio import Json, compact, fingerprint, present
from kiwright.model.draft import Change, Draft
from kiwright.model.project import Design, Project
from kiwright.runtime import commit, receipt
from kiwright.runtime.context import Caller, Context, Reader
from kiwright.runtime.fills import settle_fills
from kiwright.runtime.history import History, Operation
from kiwright.runtime.host import Host
from kiwright.runtime.memory import collect_if_due
from kiwright.runtime.plan import Call, Compiled, at_step, compile_steps
from kiwright.runtime.present import Present
from kiwright.runtime.replies import Reply, abridge, within_budget
from kiwright.runtime.save import Save
from kiwright.runtime.stage import Stage
from kiwright.runtime.transactions import Transaction, open_transactions

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    # The project of steps that name none.
    project: str | None = None
    base_revision: str | None = None
    operation_id: str | None = None
    verify: bool = False
    refuse_new_errors: bool = False
    preview: bool = False


@dataclass
class Outcome:
    """`calls` and `results` run in parallel; `receipt` is empty when no step could edit."""

    calls: list[Json] = field(default_factory=list)
    results: list[Json] = field(default_factory=list)
    receipt: Json = field(default_factory=dict)


def answer(host: Host, name: str, arguments: Any, caller: Caller) -> Reply:
    """The reply to a call by any route. Never raises."""
    started = time.perf_counter()
    collect_if_due()
    try:
        check_extent(arguments, "The arguments")
        data, is_error = _call(host, name, arguments, caller), False
        # Fails here, as an error reply, on text that cannot be sent.
        compact(data).encode()
    except Exception as error:
        data, is_error = _as_error(error).to_json(), True
        data = {
            key: v.encode(errors="replace").decode() if isinstance(v, str) else v for key, v in data.items()
        }
    host.calls.add(
        name, caller.ran, {project.id for project in caller.opened}, data, time.perf_counter() - started
    )
    failed = '"verdict":"fail"' in compact(data)
    if not (caller.chose_limit and not is_error) and not within_budget(data):
        key = f"reply-{fingerprint(data)}"
        host.kicad.cache.put(key, compact(data).encode(errors="replace"))
        data = abridge(data, f"kicad://reply/{key}")
    return Reply(data, [] if is_error else caller.images, is_error, failed)


def _call(host: Host, name: str, arguments: Any, caller: Caller) -> Json:
    spec = host.policy.permit(name)
    step = Compiled(spec, arguments, spec.validate(arguments))
    try:
        outcome = execute(host, caller, [step], Options())
    except KiwrightError as error:
        # A lone call has no steps to tell apart.
        if not spec.alone:
            error.details = {k: v for k, v in error.details.items() if k not in ("failed_at", "not_run")}
        raise
    return outcome.results[0] | outcome.receipt | _origin(caller)


def _origin(caller: Caller) -> Json:
    """Whether the reply is of the editor's board or of files, and whether what it shows is saved."""
    origins = [design.origin for design in caller.opened.values()]
    origin = next(
        (one for one in origins if one != {"source": "file", "saved": True}), origins[0] if origins else {}
    )
    return origin | ({"saved": False} if caller.sees_draft else {})


def _as_error(error: Exception) -> KiwrightError:
    if isinstance(error, KiwrightError):
        return error
    if isinstance(error, OSError) and error.errno:
        where = f" ({error.filename})" if error.filename else ""
        return StorageError(
            f"{error.strerror}{where}.", "Free disk space or correct the permissions, then try again."
        )
    _log.exception("A tool failed", exc_info=error)
    return KiwrightError(
        f"kiwright failed: {type(error).__name__}: {error}", "This is a bug; the server's log has more."
    )


def run_steps(
    host: Host, caller: Caller, steps: Sequence[Call], options: Options, *, is_plan: bool
) -> Outcome:
    return execute(host, caller, compile_steps(host.policy, steps, is_plan=is_plan), options)


def execute(host: Host, caller: Caller, steps: list[Compiled], options: Options) -> Outcome:
    projects = _projects(host, steps, options.project)
    edited = {project for step, project in zip(steps, projects, strict=True) if step.spec.edits and project}
    if len(edited) > 1:
        raise InvalidArgument("One transaction edits one project.", "Send each project's edits separately.")
    designs = {
        one: open_design(host, caller, one) for one in dict.fromkeys(projects) if one and one not in edited
    }

    def stage(draft: Draft | None) -> Stage:
        staged = Stage(host, caller, designs | ({draft.project: draft} if draft else {}))
        staged.run(steps, projects)
        return staged

    if edited:
        request = fingerprint([[step.spec.name, step.given, step.for_each] for step in steps])
        return transact(host, caller, edited.pop(), request, stage, options)
    for design in designs.values():
        _check_revision(design, options.base_revision)
    staged = stage(None)
    if not options.preview:
        staged.run_effects()
    return Outcome(_calls(staged), staged.results)


def open_design(host: Host, caller: Caller, project: Project) -> Design:
    """The design as this caller should see it: whole, and with the edits of its open transaction."""
    history = host.history(project)
    if commit.unfinished(history):
        # The lock also waits out a commit that is merely in progress.
        with history.locked():
            if host.policy.can_edit:
                _recover(host, history)
            elif (last := history.latest()) and last.state == "prepared":
                raise Conflict(
                    f"A commit to {project.id} was interrupted, so its files may be part old and part new.",
                    "Run `kiwright call project_summary --profile build --mode write` once to recover.",
                )
    transaction = open_transactions(history, caller.owner).get(caller.owner)
    caller.sees_draft |= transaction is not None
    design = host.present(project, caller)
    return transaction.view(design) if transaction else design


def open_reader(ctx: Context, project_id: str) -> Reader:
    """For a resource, which names its project in its URI."""
    return Reader(
        ctx.host, ctx.caller, open_design(ctx.host, ctx.caller, ctx.host.workspace.open(project_id))
    )


def _recover(host: Host, history: History) -> None:
    def editor_took(operation: Operation, change: Change) -> bool:
        from kiwright.runtime.live_commit import took_effect

        return took_effect(Present(history.project, host.settings.api_socket), operation, change)

    commit.recover(history, editor_took)


def transact(
    host: Host,
    caller: Caller,
    project: Project,
    request: str,
    stage: Callable[[Draft], Stage],
    options: Options,
    closing: Transaction | None = None,
) -> Outcome:
    """Stage edits on a draft and commit them: to the files, or to the caller's open transaction."""
    history = host.history(project)
    with history.locked():
        _recover(host, history)
        current = host.present(project, caller)
        named = options.operation_id or caller.operation_id
        if named and (earlier := history.find(named)):
            return _replay(earlier, request, current)
        inside = None if closing else open_transactions(history, caller.owner).get(caller.owner)
        base = inside.view(current) if inside else current
        caller.sees_draft = inside is not None
        _check_revision(base, options.base_revision)
        draft = Draft(base, seed=f"{base.revision}/{request}")
        staged = stage(draft)
        said = staged.finish(draft, options.verify)
        said |= settle_fills(host.kicad, history, draft, options.verify or options.refuse_new_errors)
        changes = draft.changes()
        save = None if options.preview or inside else Save(current, draft)
        operation_id = named or secrets.token_hex(4)
        outcome = Outcome(_calls(staged), staged.results, _receipt(host, draft, operation_id, options) | said)
        if options.preview:
            history.remember(base)
            history.remember(draft)
            return outcome
        caller.check_cancelled()
        tools = [done.spec.name for done in staged.calls]
        tools += [name for step in history.drafted(closing.id) for name in step.tools] if closing else []
        identity = (operation_id, request, list(dict.fromkeys(tools)))
        if inside:
            outcome.receipt["transaction"] = inside.id
            with history.database.writing():
                inside.add(changes)
                operation = history.record(identity, base, draft, {}, _stored(outcome), inside.id)
        else:
            assert save
            operation = save.commit(history, identity, outcome.receipt, lambda: _stored(outcome))
        if closing:
            closing.close()
        _after_commit(history, operation, staged, outcome)
    return outcome


def _after_commit(history: History, operation: Operation, staged: Stage, outcome: Outcome) -> None:
    try:
        if any(done.effects for done in staged.calls):
            staged.run_effects()
            history.mark(operation.number, "drafted" if operation.draft else "committed", _stored(outcome))
        history.prune()
    except Exception as failure:
        error = _as_error(failure)
        error.message = f"The edits were committed, but what had to follow failed: {error.message}"
        error.details |= {"operation_id": operation.id, "revision": operation.after}
        raise error from failure


def _receipt(host: Host, draft: Draft, operation_id: str, options: Options) -> Json:
    base, changes = draft.base, draft.changes()
    result: Json = {"base_revision": base.revision} if options.preview else {"operation_id": operation_id}
    result |= receipt.of_change(base, draft, changes)
    if options.verify or options.refuse_new_errors:
        from kiwright.runtime.verdicts import Judgement

        judgement = Judgement(host.kicad, base, draft.frozen(), changes)
        if options.refuse_new_errors and (count := judgement.new_errors):
            raise CheckFailed(
                f"The edits would add {count} error{'s' * (count > 1)}. Nothing was written.",
                "Correct the plan, or leave refuse_new_errors out.",
                **judgement.to_json(),
            )
        result |= judgement.to_json()
    return result


def _projects(host: Host, steps: list[Compiled], default: str | None) -> list[Project | None]:
    """The project of each step. After a step that creates one, that is the default."""
    projects: list[Project | None] = []
    opened: dict[str | None, Project] = {}
    for index, step in enumerate(steps):
        arguments = step.given if step.validated is None else step.validated
        try:
            named = arguments.get("name" if step.spec.creates_project else "project")
            if step.spec.uses_project and isinstance(named, dict | list):
                raise InvalidArgument("A project cannot come from a reference.", "Name it, or leave it out.")
            if step.spec.creates_project:
                old = arguments.get("project") or default
                replaced = host.workspace.open(old and str(old)) if step.spec.renames_project else None
                created = host.workspace.new_project(str(named), replaced)
                opened |= dict.fromkeys([None, created.name, created.id], created)
            elif step.spec.uses_project and (named := named or None) not in opened:
                if step.spec.project_optional and not (named or default or host.workspace.holds_one()):
                    projects.append(None)
                    continue
                opened[named] = host.workspace.open(str(named) if named else default)
        except KiwrightError as error:
            raise at_step(error, index, len(steps)) from None
        projects.append(opened[named] if step.spec.uses_project else None)
    return projects


def _check_revision(design: Design, expected: str | None) -> None:
    if expected and design.revision != expected.strip().lower():
        raise Conflict(
            f"The design is at revision {design.revision}, not {expected[:40]}. Nothing was written.",
            "See changes_since, then send the plan again with the new base_revision.",
            revision=design.revision,
        )


def _replay(earlier: Operation, request: str, current: Design) -> Outcome:
    if earlier.request != request:
        raise Conflict(f"The operation_id {earlier.id} was already used for other steps.", "Use a new id.")
    outcome = Outcome(**earlier.result)
    # The first result must not pass for the present state.
    if not earlier.draft and (revision := current.revision) != earlier.after:
        outcome.receipt["current_revision"] = revision
    return outcome


def _calls(staged: Stage) -> list[Json]:
    return [{"step": done.step, "tool": done.spec.name} | present(args=done.given) for done in staged.calls]


def _stored(outcome: Outcome) -> Json:
    calls = [{"step": call["step"], "tool": call["tool"]} for call in outcome.calls]
    return {"calls": calls, "results": outcome.results, "receipt": outcome.receipt}
