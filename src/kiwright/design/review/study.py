"""One revision of a design under review. Each thing that audits share is worked out once."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeVar

from kiwright.base.memo import Memo
from kiwright.design.review.circuit import Circuit
from kiwright.design.review.supplies import Supplies
from kiwright.design.sch.references import References
from kiwright.geometry.plane import Point
from kiwright.kicad.app import KiCad
from kiwright.kicad.netlist import read_netlist
from kiwright.model.board import Board
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.intent import read_intent
from kiwright.model.nets import Pin
from kiwright.model.project import Design, Project

if TYPE_CHECKING:
    from kiwright.design.review.layout import Layout

_T = TypeVar("_T")


class Study:
    def __init__(self, kicad: KiCad, design: Design, variant: str | None) -> None:
        self.kicad, self.design, self.variant = kicad, design, variant
        self.intent = read_intent(design)
        self._derived = Memo()
        self._pads: dict[str, dict[str, list[Pad]]] = {}

    def derive(self, how: "Callable[[Study], Iterable[_T]]") -> list[_T]:
        """All that `how(self)` yields, worked out once."""
        return self._derived.once(how, lambda: list(how(self)))

    @cached_property
    def circuit(self) -> Circuit:
        design = self.design
        nets = read_netlist(self.kicad, design) if design.has_schematic else self.board.connections
        return Circuit(design, nets, self.variant)

    @cached_property
    def supplies(self) -> Supplies:
        return Supplies(self.circuit, self.intent.rails)

    @cached_property
    def references(self) -> References:
        """For the parts that fixes add, so that any of them can share a plan."""
        return References([*self.footprints, *(part.ref for part in self.design.schematic.parts)])

    @cached_property
    def board(self) -> Board:
        return self.design.board

    @cached_property
    def footprints(self) -> dict[str, Footprint]:
        """By reference; empty where there is no board."""
        return {one.ref: one for one in reversed(self.board.footprints)} if self.design.has_board else {}

    @cached_property
    def is_placed(self) -> bool:
        """Until the parts are inside an outline, their distances mean nothing."""
        box = self.board.box if self.footprints else None
        inside = sum(box.contains(one.pose.at) for one in self.footprints.values()) if box else 0
        return inside * 2 > len(self.footprints)

    @cached_property
    def layout(self) -> "Layout":
        from kiwright.design.review.layout import Layout

        return Layout(self)

    def pads(self, pin: Pin) -> list[Pad]:
        if pin.ref not in self._pads:
            by_number: dict[str, list[Pad]] = {}
            for pad in self.footprints[pin.ref].pads if pin.ref in self.footprints else ():
                by_number.setdefault(pad.number, []).append(pad)
            self._pads[pin.ref] = by_number
        return self._pads[pin.ref].get(pin.number, [])

    def places(self, pin: Pin) -> list[Point]:
        return [pad.position for pad in self.pads(pin)] if self.is_placed else []


@lru_cache(maxsize=2)
def _slot(kicad: KiCad, project: Project, revision: str, variant: str | None) -> list[Study]:
    return []


def study_of(kicad: KiCad, design: Design, variant: str | None = None) -> Study:
    """The same one for as long as the design is unchanged, so that questions after a review are free."""
    design = design.frozen()
    slot = _slot(kicad, design.project, design.revision, variant)
    if not slot:
        slot.append(Study(kicad, design, variant))
    return slot[0]
