"""The BOM and the placement list for an assembler. Both come from one list, so they always agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kiwright.base.errors import InvalidArgument, InvalidFile, suggest
from kiwright.base.jsonio import Json, present
from kiwright.base.text import matcher
from kiwright.base.units import mm, nm, tidy
from kiwright.design.bom import BomPart, bom_parts, field_key, group_parts, to_csv
from kiwright.design.release.corrections import Corrections
from kiwright.design.release.fab import Correction, Fab
from kiwright.geometry.plane import ORIGIN, Box, Point
from kiwright.model.footprint import Footprint
from kiwright.model.items import read_point
from kiwright.model.project import Design

# A longer list of references is split over lines, as upload forms limit a cell.
_LONGEST_CELL = 2000


@dataclass(frozen=True)
class Placement:
    part: BomPart
    footprint: Footprint
    # From the drill origin, with Y up, as in the Gerbers.
    at: Point
    rotation: float
    correction: Correction
    # Where the correction comes from; empty when there is none.
    corrected_by: str

    def describe(self) -> Json:
        offset = [*map(tidy, self.correction.offset)]
        return {"ref": self.part.ref, "package": self.part.package, "rotation": self.rotation} | present(
            back=self.footprint.side == "back",
            correction=tidy(self.correction.rotation) if self.corrected_by else None,
            offset=any(offset) and offset,
            by=self.corrected_by,
        )


@dataclass(frozen=True)
class Assembly:
    fab: Fab
    placed: list[Placement]
    not_fitted: list[BomPart]
    # Fitted, but not on the board or kept out of position files.
    by_hand: list[BomPart]

    def bom(self) -> bytes:
        mounting = {one.part.ref: _mounting(one.footprint) for one in self.placed}
        return bom_csv([one.part for one in self.placed], self.fab.assembly.bom, mounting=mounting)

    def positions(self) -> bytes:
        columns, rows = self.fab.assembly.positions, []
        for one in self.placed:
            cells: Json = {"ref": one.part.ref, "rotation": one.rotation}
            cells |= {"x": f"{mm(one.at.x):.4f}", "y": f"{mm(one.at.y):.4f}"}
            cells["side"] = self.fab.assembly.sides[one.footprint.side == "back"]
            rows.append([cells[key] if key in cells else _cell(one.part, key) for key in columns.values()])
        return to_csv([list(columns), *rows])

    def left_out(self) -> Json:
        """The parts that an assembler will not fit."""
        needs = self.fab.assembly.needs
        return present(
            not_fitted=[part.ref for part in self.not_fitted],
            not_placed=[part.ref for part in self.by_hand],
            **{
                f"no_{needs}": [one.part.ref for one in self.placed if needs and not getattr(one.part, needs)]
            },
        )


def plan_assembly(design: Design, fab: Fab, variant: str | None = None, smd_only: bool = False) -> Assembly:
    parts, footprints = bom_parts(design, variant), design.board.footprints
    uses = Counter(part.ref for part in parts) | Counter(
        one.ref for one in footprints if "exclude_from_pos_files" not in one.attributes
    )
    by_ref = {
        one.ref: one
        for one in sorted(footprints, key=lambda one: "exclude_from_pos_files" not in one.attributes)
    }
    origin = read_point(design.board.node.find("setup", "aux_axis_origin"))
    corrections, assembly = Corrections(design, fab), Assembly(fab, [], [], [])
    for part in parts:
        footprint = by_ref.get(part.ref)
        if part.dnp:
            assembly.not_fitted.append(part)
        elif footprint is None or not _is_placed(footprint, smd_only):
            assembly.by_hand.append(part)
        elif uses[part.ref] > 1:
            raise InvalidFile(
                f"{uses[part.ref]} parts are called {part.ref}, so an assembler cannot tell them apart.",
                "Give each its own reference, or exclude it from the BOM.",
            )
        else:
            assembly.placed.append(_place(part, footprint, origin, fab, *corrections.of(part, footprint)))
    return assembly


def bom_csv(
    parts: Sequence[BomPart],
    columns: Mapping[str, str],
    *,
    grouped: bool = True,
    mounting: Mapping[str, str] | None = None,
) -> bytes:
    """Each column is one of ours, such as refs, quantity or lcsc, or else a field's name."""
    lines = group_parts(parts, list(columns.values())) if grouped else [[part] for part in parts]
    rows = []
    for number, line in enumerate((piece for whole in lines for piece in _within_a_cell(whole)), 1):
        cells: Json = {"line": number, "refs": ",".join(part.ref for part in line), "quantity": len(line)}
        cells |= {"mounting": (mounting or {}).get(line[0].ref, ""), "dnp": "DNP" * line[0].dnp}
        rows.append([cells[key] if key in cells else _cell(line[0], key) for key in columns.values()])
    return to_csv([list(columns), *rows])


def field_columns(parts: Sequence[BomPart], names: Sequence[str], usual: Mapping[str, str]) -> dict[str, str]:
    """The usual columns, then those for the fields that these names or patterns mean."""
    known = dict.fromkeys(name for part in parts for name in part.fields if not name.startswith("ki_"))
    known.pop("Reference", None)
    columns = dict(usual)
    for name in names:
        fits = matcher(name)
        found = [one for one in known if fits(one) or field_key(one) == field_key(name)]
        if not found:
            raise InvalidArgument(f"No part has a field {name!r}.", suggest(name, known))
        columns |= {one: one for one in found if field_key(one) not in map(field_key, columns)}
    return columns


def _cell(part: BomPart, key: str) -> str:
    own = ("value", "footprint", "package", "lcsc", "mpn", "manufacturer")
    return str(getattr(part, key)) if key in own else part.field(key)


def _within_a_cell(line: list[BomPart]) -> list[list[BomPart]]:
    most = max(1, _LONGEST_CELL // (max(len(part.ref) for part in line) + 1))
    return [line[start : start + most] for start in range(0, len(line), most)]


def _mounting(footprint: Footprint) -> str:
    if "smd" in footprint.attributes:
        return "SMD"
    drilled = any(pad.type == "thru_hole" for pad in footprint.pads)
    return "THT" if drilled or "through_hole" in footprint.attributes else "SMD"


def _is_placed(footprint: Footprint, smd_only: bool) -> bool:
    return "exclude_from_pos_files" not in footprint.attributes and not (
        smd_only and _mounting(footprint) != "SMD"
    )


def _place(
    part: BomPart, footprint: Footprint, origin: Point, fab: Fab, correction: Correction, source: str
) -> Placement:
    pose, on_back = footprint.pose, footprint.side == "back"
    local = ORIGIN
    if fab.assembly.centre_through_hole and _mounting(footprint) == "THT":
        pads = [pad.pose.at for pad in footprint.pads if pad.type != "np_thru_hole"]
        local = Box.around(pads or [ORIGIN]).center
    x, y = map(nm, correction.offset)
    at = pose.to_world(local.plus(Point(x, -y if on_back else y))).minus(origin)
    angle = 180 - pose.angle if on_back and fab.assembly.back_angle == "mirrored" else pose.angle
    rotation = tidy(round(angle + correction.rotation, 4) % 360, 4)
    return Placement(part, footprint, Point(at.x, -at.y), rotation, correction, source)
