"""Writing a problem as the annealer's tables. Its parts and bonds keep their order."""

from collections import defaultdict

from kiwright.base.units import NM_PER_MM
from kiwright.design.placer.constraints import ORIGIN, Terminal
from kiwright.design.placer.habits import Role
from kiwright.design.placer.problem import Part, Problem
from kiwright.design.placer.tables import NO_MAP, SMALL_NET, Row, Tables, assemble
from kiwright.geometry.plane import signed_angle

# For a part that may take either side, the cost of taking the back.
_BACK_TOLL = 4.0
# Beyond this many airwires, counting crossings takes longer than it is worth.
_MOST_WIRES = 2500
_SIDES = ("left", "top", "right", "bottom")
_STANCE_SHAPE = (*_SIDES, *(f"halo_{side}" for side in _SIDES), "min_x", "min_y", "max_x", "max_y")


def encode(problem: Problem) -> Tables:
    return _Encoder(problem).tables()


class _Encoder:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._circuit = problem, problem.circuit
        self._row_of = {part: row for row, part in enumerate(problem.parts)}
        self._rows: defaultdict[str, list[Row]] = defaultdict(list)
        self._members: list[int] = []
        self._pin_of: dict[Terminal, int] = {}
        self._kinds: dict[str, int] = {}

    def tables(self) -> Tables:
        problem, site = self._problem, self._problem.site
        for part, described in problem.parts.items():
            self._add_part(part, described)
        wires = self._add_nets()
        self._add_bonds()
        bounds = {side: value / NM_PER_MM for side, value in zip(_SIDES, site.outline.bounds, strict=True)}
        self._rows["state"].append(bounds | {"cell": site.cell / NM_PER_MM, "grid": problem.grid})
        return assemble(self._rows, self._members, wires, site.blocked if problem.moving else NO_MAP)

    def _add(self, name: str, rows: list[Row]) -> Row:
        """Gives the fields that point to them."""
        table = self._rows[f"{name}s"]
        table += rows
        return {f"first_{name}": len(table) - len(rows), f"end_{name}": len(table)}

    def _add_pins(self, terminals: list[Terminal]) -> int:
        """To `members`. Gives where they end."""
        self._members += [self._pin_of[terminal] for terminal in terminals]
        return len(self._members)

    def _add_part(self, part: int, described: Part) -> None:
        problem, first = self._problem, len(self._rows["stances"])
        self._pin_of |= {(part, pad): pin for pin, pad in enumerate(described.pads, len(self._pin_of))}
        row = self._add("pin", [{"part": self._row_of[part], "net": -1} for _ in described.pads])
        row |= self._add("stance", self._stances(part, described, first))
        row |= self._add(
            "slot", [slot._asdict() | {"stance": first + slot.stance} for slot in described.slots]
        )
        row["x"], row["y"] = problem.centre(part)
        row |= {"stance": first, "weight": 1, "heat": 1, "move": -1, "movable": part in problem.moving}
        row |= {"host": self._row_of.get(problem.hosts.get(part, -1), -1), "clings": part in problem.clinging}
        is_small = len(self._circuit.pads[part]) == 2 and self._circuit.roles[part] is not Role.CONNECTOR
        name = problem.request.footprints[part].lib_id
        row["kind"] = self._kinds.setdefault(name, len(self._kinds)) if is_small else -1
        self._rows["parts"].append(row)

    def _stances(self, part: int, described: Part, first: int) -> list[Row]:
        pads, rows = self._circuit.pads[part], []
        is_through = 2 * sum(pad.type == "thru_hole" for pad in pads) > len(pads)
        on_both = [pad == ORIGIN or "thru" in pads[pad].type for pad in described.pads]
        on_back = [pad != ORIGIN and "B.Cu" in pads[pad].layers for pad in described.pads]
        places = {
            (one.side, signed_angle(one.angle)): row for row, one in enumerate(described.stances, first)
        }
        for stance, halo, limits in zip(described.stances, described.halos, described.limits, strict=True):
            row: Row = dict(zip(_STANCE_SHAPE, [*stance.box, *halo, *limits], strict=True))
            rects = zip(stance.rects.tolist(), stance.planes, strict=True)
            row |= self._add("rect", [dict(zip(_SIDES, rect, strict=True), layers=on) for rect, on in rects])
            sides = [
                3 if both else 1 << (back != stance.flipped)
                for both, back in zip(on_both, on_back, strict=True)
            ]
            points = zip(stance.points.tolist(), sides, strict=True)
            row |= self._add("offset", [{"x": x, "y": y, "sides": on} for (x, y), on in points])
            turns = ((stance.side, signed_angle(stance.angle + turn)) for turn in (90, 180, 270, 0))
            row["turned"] = next(places[key] for key in turns if key in places)
            row["upright"] = row["bottom"] - row["top"] > row["right"] - row["left"]
            row |= {"side": stance.side, "sides": 3 if is_through else 1 << stance.side}
            rows.append(row | {"toll": _BACK_TOLL * stance.side})
        return rows

    def _add_nets(self) -> int:
        """Gives the number of airwires whose crossings count."""
        nets, circuit, wires = self._problem.nets, self._circuit, 0
        counted = {net for net in nets if len(nets[net]) <= SMALL_NET and circuit.is_signal(net)}
        counted = counted if sum(len(nets[net]) - 1 for net in counted) <= _MOST_WIRES else set()
        for number, (net, terminals) in enumerate(nets.items()):
            row: Row = {"weight": circuit.weight(net), "first": len(self._members), "first_wire": wires}
            wires += (len(terminals) - 1) * (net in counted)
            self._rows["nets"].append(row | {"end": self._add_pins(terminals), "end_wire": wires})
            for terminal in terminals:
                self._rows["pins"][self._pin_of[terminal]]["net"] = number
        return wires

    def _add_bonds(self) -> None:
        ties: defaultdict[int, list[int]] = defaultdict(list)
        for number, bond in enumerate(self._problem.bonds):
            row: Row = {"a": self._row_of[bond.ours[0][0]], "b": self._row_of[bond.theirs[-1][0]]}
            row |= {"kind": bond.kind, "limit": bond.limit, "weight": bond.weight, "hard": not bond.weight}
            row |= {"first": len(self._members), "middle": self._add_pins(bond.ours)}
            self._rows["relations"].append(row | {"end": self._add_pins(bond.theirs)})
            for part in bond.parts:
                ties[part].append(number)
        for part, row in zip(self._problem.parts, self._rows["parts"], strict=True):
            row |= {"first_tie": len(self._members), "end_tie": len(self._members) + len(ties[part])}
            self._members += ties[part]
