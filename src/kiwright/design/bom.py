"""What a design is built from: its parts, their order numbers, and the lines of a bill of materials."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from kiwright.base.errors import choose
from kiwright.base.text import natural_key
from kiwright.model.footprint import Footprint
from kiwright.model.intent import VariantPart, read_intent
from kiwright.model.project import Design, Project
from kiwright.model.schematic import HasFields
from kiwright.model.variants import AS_DRAWN, matched

_NUMBER = r"(part|pn|p|no|nr|num|number|code|id|sku|order|ref|n)*"
_MAKER = r"(manufacturer|manufacture|manuf|manf|mfr|mfg|mfgr|mf)"
# Field names as people spell them, once all but letters and digits is dropped.
_SPELLINGS = {
    "lcsc": re.compile(rf"(lcsc|jlc|jlcpcb|jlcpcba){_NUMBER}"),
    "mpn": re.compile(rf"mpn1?|mp|{_MAKER}1?(part|pn|no|nr|num|number|code)+|part(number|num|no)|pn"),
    "manufacturer": re.compile(rf"{_MAKER}1?(name)?|mfn"),
    "supplier": re.compile(rf"(supplier|vendor|distributor)1?{_NUMBER}|spn1?"),
}
_VARIABLE = re.compile(r"\$\{([^{}]+)\}")
_PLACEHOLDERS = {"", "~", "-", "n/a", "na", "none", "tbd", "?"}
# Designs from before KiCad had a switch for it say so in a field.
_NOT_FITTED = {"dnp", "dnf", "dni", "donotpopulate", "donotplace", "donotfit", "notfitted", "nofit", "nopop"}
_SIGNED_QUANTITY = re.compile(r"[-+][0-9.]+ ?[A-Za-zµμΩ%]{0,3}[0-9]*")


@dataclass(frozen=True)
class BomPart(HasFields):
    ref: str
    # With text variables filled in.
    fields: Mapping[str, str]
    dnp: bool
    on_board: bool = True

    @property
    def package(self) -> str:
        """The footprint without its library."""
        return self.footprint.rpartition(":")[2]

    @cached_property
    def lcsc(self) -> str:
        """Its LCSC number, which JLCPCB orders by. A field for any supplier counts if it holds one."""
        texts = [*self._spelt("lcsc"), *self._spelt("supplier")]
        return next((text.upper() for text in texts if is_lcsc_number(text)), "")

    @cached_property
    def mpn(self) -> str:
        return next(iter(self._spelt("mpn")), "")

    @cached_property
    def manufacturer(self) -> str:
        return next(iter(self._spelt("manufacturer")), "")

    @cached_property
    def supplier_number(self) -> str:
        """Any supplier's but LCSC's."""
        named = (
            t.strip()
            for n, t in self.fields.items()
            if field_kind(n) == "supplier" and not names_a_company(n)
        )
        return next((text for text in named if not (is_placeholder(text) or is_lcsc_number(text))), "")

    def field(self, name: str) -> str:
        """By its name in any letter case and with any spaces or punctuation."""
        alike = (text for own, text in self.fields.items() if field_key(own) == field_key(name) and text)
        return self.fields.get(name) or next(alike, "")

    def _spelt(self, kind: str) -> list[str]:
        named = (text.strip() for name, text in self.fields.items() if field_kind(name) == kind)
        return [text for text in named if not is_placeholder(text)]


def is_lcsc_number(text: str) -> bool:
    return re.fullmatch(r"[Cc][0-9]+", text) is not None


def is_placeholder(text: str) -> bool:
    return text.strip().casefold() in _PLACEHOLDERS


def names_a_company(field: str) -> bool:
    """Of a supplier's fields, the one that holds no number."""
    return field_key(field).removesuffix("1") in ("supplier", "vendor", "distributor")


@lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "no"))


@lru_cache(maxsize=4096)
def field_kind(name: str) -> str | None:
    """Which of lcsc, mpn, manufacturer and supplier a field name means, if any."""
    key = field_key(name)
    return next((kind for kind, spelling in _SPELLINGS.items() if spelling.fullmatch(key)), None)


def bom_parts(design: Design, variant: str | None = None) -> list[BomPart]:
    """Every part that belongs in the BOM, those not to be fitted included, in order of reference.

    They are the schematic's, and the footprints that exist on the board alone.
    """
    # A draft would have to be written out to know its revision.
    slot = [] if design.is_editable else _slot(design.project, design.revision)
    if not slot:
        slot.append(_as_drawn(design))
    changes = _variant_changes(design, variant) if variant else {}
    return [_varied(part, changes[part.ref]) if part.ref in changes else part for part in slot[0]]


@lru_cache(maxsize=2)
def _slot(project: Project, revision: str) -> list[list[BomPart]]:
    return []


def _as_drawn(design: Design) -> list[BomPart]:
    variables = design.setting("text_variables", default={})
    footprints = design.board.footprints if design.has_board else []
    unfitted = {footprint.ref for footprint in footprints if "dnp" in footprint.attributes}
    parts, known = [], set()
    for part in design.schematic.parts if design.has_schematic else []:
        known.add(part.ref)
        if part.units[0].flag("in_bom", True):
            parts.append(
                _part(part.ref, part.fields, variables, part.dnp or part.ref in unfitted, part.on_board)
            )
    for footprint in footprints:
        if footprint.ref not in known and _is_bought(footprint, design.has_schematic):
            fields = footprint.fields | {"Footprint": footprint.lib_id}
            parts.append(_part(footprint.ref, fields, variables, footprint.ref in unfitted, True))
    return sorted(parts, key=lambda part: natural_key(part.ref))


def group_parts(parts: Iterable[BomPart], also_by: Sequence[str] = ()) -> list[list[BomPart]]:
    """The lines of a BOM: parts that one order number would serve. `also_by` names further fields."""
    lines: dict[object, list[BomPart]] = {}
    for part in parts:
        numbers = (part.lcsc, part.mpn, part.manufacturer, part.supplier_number)
        key = (part.dnp, part.value, part.footprint, *numbers)
        lines.setdefault((key, *map(part.field, also_by)), []).append(part)
    return list(lines.values())


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 CSV in which no text is a formula to a spreadsheet."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()


def varied_fields(fields: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    """A variant's changes, and the emptying of the order numbers that would still fetch the old part."""
    old = {field_key(name): text for name, text in fields.items() if text}
    is_another = any(
        text != old.get(field_key(name), "")
        for name, text in changes.items()
        if name == "Value" or field_kind(name)
    )
    numbers = (
        name for name, text in fields.items() if text and field_kind(name) in ("lcsc", "mpn", "supplier")
    )
    return dict.fromkeys(numbers if is_another else (), "") | dict(changes)


def _variant_changes(design: Design, name: str) -> dict[str, VariantPart]:
    """By each part's present reference. An entry without a path may be of a part on the board alone."""
    variants = read_intent(design).variants
    if name not in variants and name.strip().casefold() == AS_DRAWN:
        return {}
    pairs = matched(design.schematic, variants[choose("variant", name, variants, "The project has none.")])
    return {(part or change).ref: change for change, part in pairs if part or not change.path}


def _varied(part: BomPart, change: VariantPart) -> BomPart:
    fields = {**part.fields, **varied_fields(part.fields, change.fields)}
    return BomPart(part.ref, fields, part.dnp if change.dnp is None else change.dnp, part.on_board)


def _inert(cell: str) -> str:
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _SIGNED_QUANTITY.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _is_bought(footprint: Footprint, has_schematic: bool) -> bool:
    """Logos and holes have no pad to solder, and a footprint that lost its symbol is a parity fault."""
    attributes = footprint.attributes
    if "exclude_from_bom" in attributes or (has_schematic and "board_only" not in attributes):
        return False
    return "*" not in footprint.ref and any(pad.type in ("smd", "thru_hole") for pad in footprint.pads)


def _part(
    ref: str, fields: Mapping[str, str], variables: Mapping[str, str], dnp: bool, on_board: bool
) -> BomPart:
    names = {**variables, **{name.upper(): text for name, text in fields.items()}, **fields}

    def expand(text: str) -> str:
        # Variables may name variables, but not without end.
        for _ in range(3):
            if "${" in text and len(text) < 2000:
                text = _VARIABLE.sub(lambda found: str(names.get(found[1], found[0])), text)
        return text

    expanded = {name: expand(text) for name, text in fields.items()}
    return BomPart(ref, expanded, dnp or _says_not_fitted(expanded), on_board)


def _says_not_fitted(fields: Mapping[str, str]) -> bool:
    ticked = (field_key(text) for name, text in fields.items() if field_key(name) in _NOT_FITTED)
    return field_key(fields.get("Value", "")) in _NOT_FITTED or any(
        text in {"1", "x", "y", "yes", "true", *_NOT_FITTED} for text in ticked
    )
