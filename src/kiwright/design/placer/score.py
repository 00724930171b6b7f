"""Figures by which to compare placements. Tracks and zones play no part in them."""

import math

import numpy as np
import shapely

from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm
from kiwright.design.copper.shapes import pad_pieces
from kiwright.design.pcb.connectivity import Airwire, airwires
from kiwright.design.pcb.outline import outline
from kiwright.design.placer.bodies import courtyards
from kiwright.design.placer.constraints import Request
from kiwright.design.placer.decoupling import assign_capacitors, gap
from kiwright.design.placer.faults import find_faults
from kiwright.design.placer.habits import Circuit
from kiwright.model.project import Design

_WORST = 5
_MOST_FAULTS = 12


class Score:
    def __init__(self, design: Design) -> None:
        board = design.board
        self._design, self._outline, self._request = design, outline(board), Request(design, [], None)
        self._placed = sorted(set(range(len(self._request.footprints))) - self._request.unplaced)
        self._circuit = circuit = Circuit(self._request, self._placed)
        layers = board.copper_layers
        self.wires: list[Airwire] = []
        for net, terminals in circuit.nets.items():
            pads = [*map(circuit.pad, terminals)] if len(terminals) > 1 else []
            self.wires += airwires(net, [piece for pad in pads for piece in pad_pieces(pad, layers)])

    def in_brief(self) -> Json:
        signals = [wire for wire in self.wires if self._circuit.is_signal(wire.net)]
        lines = shapely.linestrings(
            np.array([(wire.start, wire.end) for wire in signals], float).reshape(-1, 2, 2)
        )
        pairs = shapely.STRtree(np.asarray(lines)).query(lines, "crosses").T.tolist()
        return {
            "airwire_length": mm(sum(math.dist(wire.start, wire.end) for wire in self.wires), 1),
            "crossings": sum(a < b and signals[a].net != signals[b].net for a, b in pairs),
        }

    def of_the_board(self) -> Json:
        """For a reply about a few parts, where bare names would seem to count only theirs."""
        return {f"board_{name}": figure for name, figure in self.in_brief().items()}

    def in_full(self) -> Json:
        footprints = [self._request.footprints[part] for part in self._placed]
        covered = {}
        for side, name in enumerate(("front", "back")):
            areas = [
                shapely.box(*one.box)
                if one.side == name and courtyards(one)[side].is_empty
                else courtyards(one)[side]
                for one in footprints
            ]
            covered[name] = round(
                100 * shapely.union_all(areas).intersection(self._outline).area / self._outline.area
            )
        faults = find_faults(self._design, {one.node for one in footprints})
        lengths: dict[str, float] = {}
        for wire in self.wires:
            if self._circuit.is_signal(wire.net):
                lengths[wire.net] = lengths.get(wire.net, 0) + math.dist(wire.start, wire.end)
        longest = sorted(lengths, key=lambda net: -lengths[net])[:_WORST]
        return (
            self.in_brief()
            | {"covered_percent": covered, "fault_count": len(faults)}
            | present(
                faults=[fault.message for fault in faults[:_MOST_FAULTS]],
                unplaced=self._request.refs(self._request.unplaced),
                longest_signals={net: mm(lengths[net], 1) for net in longest},
                farthest_decoupling=self._decoupling(),
            )
        )

    def _decoupling(self) -> list[Json]:
        circuit, rows = self._circuit, list[Json]()
        gaps = {
            one: gap(circuit, one)
            for one in assign_capacitors(self._request, circuit, ())
            if one.is_decoupling
        }
        for one in sorted(gaps, key=lambda one: -gaps[one])[:_WORST]:
            ref, pin = circuit.pad(one.pad).footprint.ref, circuit.pad(one.pin)
            rows.append(
                {"ref": ref, "pin": f"{pin.footprint.ref}.{pin.number}", "distance": mm(gaps[one], 1)}
            )
        return rows
