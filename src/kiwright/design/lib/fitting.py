"""The footprints that a symbol can use."""

from kiwright.design.lib.details import footprint_filter, needed_pads, pin_numbers
from kiwright.design.lib.search import Catalogue, Found
from kiwright.kicad.library_index import Entry
from kiwright.model.symbol_definition import Definition


def fitting_footprints(catalogue: Catalogue, symbol: Definition, query: str) -> list[Entry]:
    """The symbol's default first, then those with no pad to spare."""
    allowed, default = footprint_filter(symbol), symbol.fields.get("Footprint")
    pins, needed = pin_numbers(symbol), needed_pads(symbol)

    def fits(entry: Entry) -> bool:
        # Without filters any footprint is allowed, so only one with the same count is likely.
        likely = entry.lib_id == default or (allowed(entry) if allowed else entry.pin_count == len(pins))
        return likely and entry.pin_count >= len(needed) and needed <= set(entry.pins.split("\t"))

    found = catalogue.search(query, fits) if query.strip() else Found(catalogue.plainest(fits))
    entries = found.entries[:] if found.complete else []
    return sorted(entries, key=lambda entry: (entry.lib_id != default, entry.pin_count != len(pins)))
