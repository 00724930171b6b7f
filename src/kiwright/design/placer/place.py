"""Placing footprints: pin what is pinned, search for the rest, and keep the candidate that routes best."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from kiwright.base.errors import LimitExceeded
from kiwright.base.jsonio import Json, present
from kiwright.base.units import NM_PER_MM, nm
from kiwright.design.copper.rules import Rules
from kiwright.design.pcb.groups import set_locked
from kiwright.design.pcb.outline import outline
from kiwright.design.pcb.transform import move_footprint
from kiwright.design.placer.bodies import Body, Spacing
from kiwright.design.placer.constraints import Constraint, Request, in_order
from kiwright.design.placer.decoupling import assign_capacitors, gap
from kiwright.design.placer.encode import encode
from kiwright.design.placer.faults import find_faults, severity
from kiwright.design.placer.habits import Circuit
from kiwright.design.placer.problem import Problem, Style
from kiwright.design.placer.refusals import explain, refuse_overfull
from kiwright.design.placer.search import Candidate, search
from kiwright.design.placer.settled import routed_parts, settled
from kiwright.design.placer.silkscreen import tidy_references
from kiwright.design.placer.site import Site
from kiwright.design.router.estimate import estimate
from kiwright.geometry.plane import Point, Pose
from kiwright.model.draft import Draft
from kiwright.model.footprint import Footprint, Side

Progress = Callable[[float, float, str], None]
MOST_PARTS = 2000
_SIDES: tuple[Side, Side] = ("front", "back")
# Each attempt gives up some tidiness for room.
_STYLES = (Style(), Style(0.3, 0.05), Style(0, 0.05, all_at_edge=False), Style(0, 0.05, False, False))
_MOVES_PER_PART, _MOST_MOVES = 8_000, 6_000_000
# Small boards get more candidates, until they add up to this many moves.
_LEAST_MOVES, _MOST_CANDIDATES = 700_000, 6
# Up to this many candidates are routed, if they cost no more than this share above the cheapest.
_RIVALS, _RIVALRY = 3, 0.15
# Routing takes longer than placing, so the rivals have no more pads than this between them.
_MOST_PADS_ROUTED = 1000
_LEFT_BEHIND = nm(3)


class Placed(NamedTuple):
    footprints: list[Footprint]
    # What the diff cannot say.
    notes: Json


def place(
    draft: Draft,
    constraints: Sequence[Constraint],
    refs: list[str] | None,
    *,
    seed: int,
    tidy: bool,
    progress: Progress,
) -> Placed:
    outline(draft.board)
    request = Request(draft, constraints, refs)
    if len(request.moving) > MOST_PARTS:
        raise LimitExceeded(
            f"One call places up to {MOST_PARTS:,} parts.", "Place them in groups, with refs."
        )
    job, routed = _Job(draft, request, progress), routed_parts(draft.board, request)
    kept = job.settled(routed - request.wanted)
    placed = sorted(set(request.moving) - kept)
    with job.minding_capacitors(set(placed)):
        job.run(set(placed), seed)
    footprints = [request.footprints[part] for part in placed]
    if loose := routed.intersection(job.moved):
        job.warnings.append(
            f"The tracks of {', '.join(request.refs(loose)[:8])} did not follow: route again."
        )
    if not (request.moving or request.passed_over or constraints):
        job.warnings.append('Every part is on the board already. Pass refs: "*" to place them afresh.')
    notes = present(locked=request.refs(request.passed_over), kept=request.refs(kept), warnings=job.warnings)
    if tidy and job.moved:
        progress(97, 100, "Placing references")
        moved = [request.footprints[part] for part in sorted(job.moved)]
        notes |= tidy_references(draft, moved, keep_clear=False, hide=True)
    for part in request.to_lock:
        set_locked(draft.board, request.footprints[part], True)
    return Placed(footprints, notes)


class _Job:
    def __init__(self, draft: Draft, request: Request, progress: Progress) -> None:
        self._draft, self._request, self._progress = draft, request, progress
        self._footprints = request.footprints
        self._on_board = set(range(len(self._footprints))) - request.unplaced
        self.moved: set[int] = set()
        self.warnings: list[str] = []

    def settled(self, routed: set[int]) -> set[int]:
        if not routed:
            return set()
        bound = {part for bond in self._request.bonds for part in bond.parts}
        bodies, site = self._survey(self._on_board & bound, set())
        return settled(Problem(self._request, bodies, set(), site, Style()), routed)

    @contextmanager
    def minding_capacitors(self, parts: set[int]) -> Iterator[None]:
        """Warns of those that a chip leaves behind."""
        circuit = Circuit(self._request, self._on_board if parts & self._on_board else ())
        served = (one for one in assign_capacitors(self._request, circuit, ()) if one.is_decoupling)
        before = {one: gap(circuit, one) for one in served if one.pin[0] in parts and one.pad[0] not in parts}
        yield
        if left := [one.pad[0] for one, was in before.items() if gap(circuit, one) > was + _LEFT_BEHIND]:
            names = ", ".join(self._request.refs(left)[:12])
            self.warnings.append(f"The decoupling {names} stayed behind: place it again, with refs.")

    def run(self, parts: set[int], seed: int) -> None:
        pinned = {part for part in parts if self._request.wishes[part].is_pinned}
        moving = parts - pinned
        self._pin(pinned, (self._on_board | pinned) - moving)
        if moving or self._request.bonds:
            bodies, site = self._survey(self._on_board | parts, moving)
            refuse_overfull(self._request, bodies, moving, site)
            problem, candidates = self._solve(bodies, moving, site, seed)
            _apply(self._footprints, problem, self._best(problem, candidates))
            self.moved |= moving
            if inland := self._request.refs(problem.inland):
                self.warnings.append(f"No place at an edge was found for {', '.join(inland)}.")

    def _survey(self, parts: set[int], moving: set[int]) -> tuple[dict[int, Body], Site]:
        board = self._draft.board
        spacing = Spacing(Rules(self._draft), board.copper_layers)
        bodies = {part: Body(self._footprints[part], spacing) for part in sorted(parts)}
        staying = [body for part, body in bodies.items() if part not in moving]
        gone = {one.node for one in self._footprints} - {body.footprint.node for body in staying}
        return bodies, Site(board, spacing, staying, gone)

    def _pin(self, pinned: set[int], staying: set[int]) -> None:
        """Put parts at their coordinates. A collision is refused; what may be meant is only reported."""
        request, footprints = self._request, self._footprints
        for part in sorted(pinned):
            footprint, wish = footprints[part], request.wishes[part]
            before = footprint.pose, footprint.side
            angle = footprint.pose.angle if wish.angle is None else wish.angle
            side = next((side for side in _SIDES if side == wish.side), None)
            move_footprint(footprint, Pose(Point(wish.x or 0, wish.y or 0), angle), side)
            if before != (footprint.pose, footprint.side):
                self.moved.add(part)
        parts = {footprints[part].node: part for part in staying}
        found = find_faults(self._draft, {footprints[part].node for part in self.moved}) if self.moved else []
        for fault in (fault for fault in found if all(owner in parts for owner in fault.owners)):
            if fault.type != "copper_edge_clearance" and severity(self._draft, fault) == "error":
                sources = (number for one in fault.owners for number in request.wishes[parts[one]].sources)
                raise request.conflict(sources, f"There, {fault.message}.")
            self.warnings.append(f"As asked, though {fault.message}.")

    def _solve(
        self, bodies: dict[int, Body], moving: set[int], site: Site, seed: int
    ) -> tuple[Problem, list[Candidate]]:
        moves = min(_MOVES_PER_PART * len(moving), _MOST_MOVES)
        count = min(max(_LEAST_MOVES // max(moves, 1), 2), _MOST_CANDIDATES)
        for attempt, style in enumerate(_STYLES):
            problem = Problem(self._request, bodies, moving, site, style)

            def report(share: float, attempt: int = attempt) -> None:
                # Further attempts are rare, so the first has most of the bar.
                done = 70 + (attempt - 1 + share) * 5 if attempt else 70 * share
                self._progress(round(done, 2), 100, f"Placing {len(moving)} parts")

            first = (seed * len(_STYLES) + attempt) * _MOST_CANDIDATES
            candidates = search(encode(problem), range(first, first + count), moves, report)
            if legal := [one for one in candidates if not one.strain]:
                return problem, legal
        raise explain(problem, candidates[0].tables)

    def _best(self, problem: Problem, candidates: list[Candidate]) -> Candidate:
        """Length alone is a poor guide to what routes, so the best few are routed roughly."""
        cheapest = candidates[0].cost
        pads = sum(map(len, problem.circuit.pads.values()))
        rivals = candidates[: min(_RIVALS, _MOST_PADS_ROUTED // max(pads, 1))]
        rivals = [one for one in rivals if one.cost < cheapest + _RIVALRY * abs(cheapest)]
        # The whole board is routed, which tells little when few of its parts move.
        if len(rivals) < 2 or 4 * len(problem.moving) < len(problem.parts):
            return candidates[0]
        trial = Draft(self._draft.frozen(), "trial")
        footprints = in_order(trial.board)
        absent = (one.node for part, one in enumerate(footprints) if part not in problem.parts)
        trial.board.node.remove(*absent)
        marks = []
        for number, rival in enumerate(rivals):
            self._progress(86 + 10 * number / len(rivals), 100, "Routing the best placements")
            _apply(footprints, problem, rival)
            try:
                routed = estimate(trial.frozen())
            except LimitExceeded:
                return candidates[0]
            marks.append((routed.failures, rival.cost + routed.cost / NM_PER_MM))
            if not routed.failures and pads > _MOST_PADS_ROUTED // 4:
                # On a larger board, a few vias less are not worth the wait.
                break
        return rivals[marks.index(min(marks))]


def _apply(footprints: list[Footprint], problem: Problem, candidate: Candidate) -> None:
    for (part, described), row in zip(problem.parts.items(), candidate.tables.parts, strict=True):
        if part in problem.moving:
            stance = described.stances[row["stance"] - row["first_stance"]]
            move_footprint(footprints[part], stance.pose(row["x"], row["y"]), _SIDES[stance.side])
