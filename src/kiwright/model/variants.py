"""Which part of the schematic each entry of an assembly variant means."""

from kiwright.model.intent import Variant, VariantPart
from kiwright.model.schematic import Part, Schematic

# Stands for no variant.
AS_DRAWN = "default"


def matched(schematic: Schematic, variant: Variant) -> list[tuple[VariantPart, Part | None]]:
    """By the symbol's identity, so that new references do no harm; by reference once it has been redrawn."""
    by_path = {unit.path: part for part in schematic.parts for unit in part.units}
    claimed = {by_path[entry.path].ref for entry in variant.parts if entry.path in by_path}
    by_ref = {part.ref: part for part in schematic.parts if part.ref not in claimed}
    return [
        (entry, by_path.get(entry.path) or _same_symbol(entry, by_ref.get(entry.ref)))
        for entry in variant.parts
    ]


def drawn_as(part: Part) -> str:
    return f"{part.lib_id.rpartition(':')[2]} {part.value}"


def _same_symbol(entry: VariantPart, part: Part | None) -> Part | None:
    """A deleted part's reference may since have gone to another."""
    return part if part and (not entry.path or entry.drawn_as == drawn_as(part)) else None
