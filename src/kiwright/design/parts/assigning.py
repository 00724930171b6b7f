"""Writing order numbers into a design, in the fields that it already uses for them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from kiwright.base.errors import Conflict, InvalidArgument, choose
from kiwright.base.jsonio import Json, present
from kiwright.design.bom import (
    BomPart,
    bom_parts,
    field_kind,
    is_lcsc_number,
    is_placeholder,
    names_a_company,
)
from kiwright.design.parts.catalogue import Catalogues
from kiwright.design.parts.offers import Offer, number_key
from kiwright.design.parts.specs import shortfalls
from kiwright.model.draft import Draft

_USUAL_NAMES = {"lcsc": "LCSC", "mpn": "MPN", "manufacturer": "Manufacturer", "supplier": "Supplier PN"}


def chosen_parts(parts: Sequence[BomPart], refs: Sequence[str]) -> list[BomPart]:
    by_ref = {part.ref: part for part in parts}
    hint = "parts_get_bom lists them."
    return [
        by_ref[ref] for ref in dict.fromkeys(choose("part in the BOM", one, by_ref, hint) for one in refs)
    ]


def assign(draft: Draft, catalogues: Catalogues, refs: Sequence[str], given: Offer, force: bool) -> Json:
    """`given` holds what the caller said: a number, an MPN, a manufacturer."""
    every = bom_parts(draft)
    parts, offer = chosen_parts(every, refs), _look_up(catalogues, given)
    faults = [(part.ref, *fault) for part in parts for fault in shortfalls(part, offer)] if offer else []
    said = [f"{ref}: {offer and offer.id} {text}" for ref, _, _, text in faults]
    if not force and (wrong := [text for text, fault in zip(said, faults, strict=True) if fault[2]]):
        raise Conflict(
            f"{wrong[0]}.",
            "parts_find_alternatives finds one that fits. Or change the part first, or pass force.",
        )
    # An MPN alone does not say which supplier's.
    known = offer or given
    number = known.number if given.number else ""
    texts = {"lcsc" if is_lcsc_number(number) else "supplier": number.upper() if known.is_lcsc else number}
    texts |= {"mpn": given.mpn or known.mpn, "manufacturer": given.manufacturer or known.manufacturer}
    used = Counter(name for part in every for name in part.fields if _role(name))
    by_ref = {
        part.ref: _fields(part, present(**texts), used, catalogues.find(part), known.datasheet)
        for part in parts
    }
    cleared = {name for fields in by_ref.values() for name, text in fields.items() if not text}
    shared = _write(draft, by_ref)
    unchecked = None if offer else catalogues.lacks.get("lacks", "It is not in the catalogue.")
    return present(
        about=offer and offer.description,
        warnings=said[:8],
        not_checked=unchecked,
        cleared=sorted(cleared),
        shared_with=sorted(shared),
    )


def _look_up(catalogues: Catalogues, given: Offer) -> Offer | None:
    if not (given.number or given.mpn):
        raise InvalidArgument("There is nothing to assign.", "Give `number`, such as C25804, or `mpn`.")
    if given.number:
        offer = next(iter(catalogues.numbered(given.number)), None)
        if offer and given.mpn and not number_key(offer.mpn).startswith(number_key(given.mpn)):
            raise Conflict(f"{offer.number} is {offer.mpn}, not {given.mpn[:80]}.", "Give one of the two.")
        return offer
    found = catalogues.with_mpn(given.mpn, given.manufacturer)
    # Of a part that many make, no one maker's name or datasheet is meant.
    several = len({one.manufacturer for one in found}) > 1 or bool(given.manufacturer)
    return (found[0]._replace(manufacturer="", datasheet="") if several else found[0]) if found else None


def _role(name: str) -> str | None:
    """A field called Supplier holds a company, not a number."""
    kind = field_kind(name)
    return None if kind == "supplier" and names_a_company(name) else kind


def _fields(
    part: BomPart, texts: Mapping[str, str], used: Counter[str], former: Offer | None, datasheet: str
) -> dict[str, str]:
    old = {"lcsc": part.lcsc, "mpn": part.mpn, "supplier": part.supplier_number}
    replaced = any(
        old[kind] and number_key(old[kind]) != number_key(texts[kind]) for kind in old if kind in texts
    )
    # The numbers of the part that was there before would still order it.
    fields = {
        name: ""
        for name, text in part.fields.items()
        if replaced and _role(name) and not is_placeholder(text)
    }
    for kind, text in texts.items():
        own = [name for name in part.fields if _role(name) == kind]
        usual = (name for name, _ in used.most_common() if _role(name) == kind)
        fields |= dict.fromkeys(own or [next(usual, _USUAL_NAMES[kind])], text)
    if datasheet and (replaced or is_placeholder(part.field("Datasheet"))):
        fields["Datasheet"] = datasheet
    elif replaced and former and former.datasheet and former.datasheet == part.field("Datasheet"):
        fields["Datasheet"] = ""
    return fields


def _write(draft: Draft, by_ref: Mapping[str, Mapping[str, str]]) -> set[str]:
    """Into symbols and footprints, so that the two stay alike. Returns the others that share a symbol."""
    from kiwright.design.pcb.footprints import set_field
    from kiwright.design.sch.fields import set_fields

    schematic = draft.schematic if draft.has_schematic else None
    reached: dict[str, dict[str, str]] = {}
    for ref, fields in by_ref.items():
        drawn = schematic.parts_by_ref.get(ref) if schematic else None
        for one in (ref, *(set_fields(schematic, drawn, fields) if schematic and drawn else ())):
            reached.setdefault(one, {}).update(fields)
    for footprint in draft.board.footprints if draft.has_board else ():
        for name, text in reached.get(footprint.ref, {}).items():
            set_field(draft, footprint, name, text)
    return reached.keys() - by_ref.keys()
