"""Assembly variants: one schematic and one board, fitted with different parts."""

from collections.abc import Iterator, Mapping, Sequence

from kiwright.base.errors import Conflict, InvalidArgument, choose
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.bom import varied_fields
from kiwright.design.sch.fields import field_name, set_fields
from kiwright.model.dialect import stamp
from kiwright.model.draft import Draft
from kiwright.model.intent import Variant, VariantPart, read_intent
from kiwright.model.project import Design
from kiwright.model.schematic import Part, Schematic
from kiwright.model.variants import AS_DRAWN, drawn_as, matched

_PCB_DNP = 20230410


def find_variant(design: Design, name: str) -> Variant:
    variants = {AS_DRAWN: Variant()} | read_intent(design).variants
    return variants[choose("variant", name, variants, "project_set_variant makes one.")]


def describe(schematic: Schematic, variant: Variant) -> Json:
    pairs = matched(schematic, variant)
    found = sorted(((part.ref, entry) for entry, part in pairs if part), key=lambda one: natural_key(one[0]))
    return present(
        description=variant.description,
        dnp=[ref for ref, entry in found if entry.dnp],
        fit=[ref for ref, entry in found if entry.dnp is False],
        fields={ref: entry.fields for ref, entry in found if entry.fields},
        no_longer_there=[entry.ref for entry, part in pairs if not part],
    )


def change_variant(
    schematic: Schematic,
    variant: Variant,
    dnp: Sequence[str],
    fit: Sequence[str],
    fields: Mapping[str, Mapping[str, str]],
    reset: Sequence[str],
) -> None:
    pairs = matched(schematic, variant)
    names = [part.ref if part else entry.ref for entry, part in pairs]
    dropped = {choose("part of this variant", ref, names) for ref in reset}
    pairs = [pair for pair, name in zip(pairs, names, strict=True) if name not in dropped]
    variant.parts = [entry for entry, _ in pairs]
    entries = {part.ref: entry for entry, part in pairs if part}

    def entry_of(part: Part) -> VariantPart:
        if part.ref not in entries:
            variant.parts.append(entries.setdefault(part.ref, VariantPart(ref=part.ref)))
        entry = entries[part.ref]
        entry.ref, entry.path, entry.drawn_as = part.ref, part.units[0].path, drawn_as(part)
        return entry

    left_off, fitted = ([*map(schematic.part, refs)] for refs in (dnp, fit))
    if both := {part.ref for part in left_off} & {part.ref for part in fitted}:
        raise InvalidArgument(f"{min(both)} is in both `dnp` and `fit`.", "Name it once.")
    for parts, state in ((left_off, True), (fitted, False)):
        for part in parts:
            entry_of(part).dnp = state
    for ref, texts in fields.items():
        part = schematic.part(ref)
        entry = entry_of(part)
        named = {field_name(name, [*part.fields, *entry.fields]): text for name, text in texts.items()}
        if fixed := named.keys() & {"Reference", "Footprint"}:
            raise InvalidArgument(
                f"Variants share one board, so the {min(fixed)} cannot differ.", "Leave it out."
            )
        entry.fields |= named


def differences(schematic: Schematic, one: Variant, other: Variant) -> Iterator[Json]:
    """[in one, in the other] of all that differs for each part."""
    changes = [{part: entry for entry, part in matched(schematic, v) if part} for v in (one, other)]
    for part in (part for part in schematic.parts if part in changes[0] or part in changes[1]):
        first, second = (_state(part, changed.get(part)) for changed in changes)
        pairs = {name: [first.get(name, ""), second.get(name, "")] for name in first | second}
        if differing := {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}:
            yield {"ref": part.ref} | differing


def apply_variant(draft: Draft, variant: Variant) -> None:
    """Onto the schematic and the board's footprints."""
    from kiwright.design.pcb.footprints import set_attributes, set_field
    from kiwright.design.sch.symbols import set_switches

    schematic = draft.schematic
    pairs = matched(schematic, variant)
    if lost := [entry.ref for entry, part in pairs if not part]:
        raise Conflict(
            f"The schematic no longer has {', '.join(lost[:8])}.",
            "Drop them with project_set_variant's `reset`.",
        )
    wanted = {part.ref: (entry, part) for entry, part in pairs if part}
    for entry, part in wanted.values():
        for ref in {unit.ref for unit in schematic.sharing_units([part])}:
            if _state(part, wanted[ref][0] if ref in wanted else None) != _state(part, entry):
                raise Conflict(
                    f"{part.ref} and {ref} are one symbol in a reused sheet, so they cannot differ there.",
                    "Treat both alike in the variant, or give one use its own copy of the sheet.",
                )
    placed = {one.symbol_path: one for one in draft.board.footprints} if draft.has_board else {}
    for entry, part in wanted.values():
        fields = varied_fields(part.fields, entry.fields)
        set_fields(schematic, [part], fields)
        if entry.dnp is not None:
            set_switches(schematic.sharing_units([part]), {"dnp": entry.dnp})
        for footprint in filter(None, (placed.get(unit.path) for unit in part.units)):
            for name, text in fields.items():
                set_field(draft, footprint, name, text)
            if entry.dnp is not None and stamp(draft.board.node) >= _PCB_DNP:
                set_attributes(footprint, {"dnp": entry.dnp})


def _state(part: Part, entry: VariantPart | None) -> Json:
    dnp = part.dnp if entry is None or entry.dnp is None else entry.dnp
    return {"fitted": not dnp} | part.fields | (varied_fields(part.fields, entry.fields) if entry else {})
