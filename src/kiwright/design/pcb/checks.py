"""What an edit has run into, for its reply. A new short is refused."""

import math

from kiwright.base.errors import Conflict
from kiwright.base.jsonio import Json, present
from kiwright.design.copper.obstacles import copper_of_item
from kiwright.design.copper.space import Space
from kiwright.design.pcb.selection import item_box
from kiwright.model.draft import Draft
from kiwright.model.items import Item

_PRINTED = (".SilkS", ".Cu", ".Mask")


def check_copper(draft: Draft, items: list[Item]) -> Json:
    """Of tracks, vias, and text and graphics on copper: refuses a short, and names what comes too close."""
    loose = [one for one in items if one.node.head not in ("footprint", "zone") and one.node.parent]
    coppers = [copper for one in loose for copper in copper_of_item(draft.board, one.node)]
    if not coppers:
        return {}
    space = Space(draft)
    # What moved together is as far apart as it was.
    space.take(*items)
    faults = []
    for copper in coppers:
        if (hit := space.hit(copper)) and hit.gap > -math.inf:
            what = f"{copper.subject.net} {copper.subject.kind.lower()}".strip()
            faults.append(f"The {what} would {hit}.")
            if hit.is_short:
                raise Conflict(f"{faults[-1]} Nothing was written.", "Choose another place or layer.")
    return present(violations=faults[:3], more_violations=len(faults[3:]) or None)


def check_drawn(draft: Draft, items: list[Item]) -> Json:
    """As `check_copper`, and says when something that is to be printed reaches past the board."""
    edge = draft.board.box
    printed = (item_box(one.node) for one in items if one.node.value("layer").endswith(_PRINTED))
    if edge and any(box and not all(map(edge.contains, box.corners)) for box in printed):
        return {"reaches_past_the_board": [edge.corners[0].in_mm(), edge.corners[2].in_mm()]} | check_copper(
            draft, items
        )
    return check_copper(draft, items)
