"""Where a part's datasheet is. Nothing is fetched."""

from kiwright.base.jsonio import Json
from kiwright.design.bom import BomPart, field_key, is_placeholder
from kiwright.design.parts.offers import Offer
from kiwright.model.project import Design

_FIELDS = ("datasheet", "datasheeturl", "datasheetlink", "documentation")


def datasheets(design: Design | None, part: BomPart | None, offer: Offer | None) -> list[Json]:
    """The design's own first. A library symbol's may be that of the family, not of the part ordered."""
    links = (
        [(text, "field") for name, text in part.fields.items() if field_key(name) in _FIELDS] if part else []
    )
    links += [(offer.datasheet, offer.catalogue)] if offer else []
    if design and part and design.has_schematic:
        definitions = (one.units[0].definition for one in design.schematic.parts_by_ref.get(part.ref, ()))
        links += [(one.fields.get("Datasheet", ""), "symbol") for one in definitions if one]
    sources: dict[str, str] = {}
    for link, source in links:
        sources.setdefault(link.strip(), source)
    return [{"link": link, "from": source} for link, source in sources.items() if not is_placeholder(link)]
