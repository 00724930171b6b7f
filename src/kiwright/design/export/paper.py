"""KiCad plots only what lies on a board's page."""

from kiwright.base.units import mm, nm
from kiwright.design.copper.fill import drop_fill
from kiwright.design.pcb.transform import move_item
from kiwright.design.sch.extents import page_box
from kiwright.geometry.plane import Box, Point
from kiwright.model.draft import Draft
from kiwright.model.project import Design

_MARGIN, _LARGEST_PAGE = nm(20), nm(1190)
# What it needs below the margin.
_TITLE_BLOCK = nm(26)


def on_its_page(design: Design) -> Design:
    """The design itself or, if its board leaves the page, a copy in memory in which it does not.

    The copy may lack its copper fills.
    """
    board = design.board
    points = [point for run in board.edges for point in run] or [one.pose.at for one in board.footprints]
    page = page_box(board.node)
    if all(map(page.contains, points)):
        return design
    box, draft = Box.around(points).grown(_MARGIN), Draft(design.frozen(), seed="page")
    is_too_large = box.width > page.width or box.height > page.height
    most = Box(-_MARGIN, -_MARGIN, *(min(size * 5 // 4, _LARGEST_PAGE) for size in (box.width, box.height)))
    # A page that has to grow anyway may grow by a quarter more, which spares moving the board.
    if is_too_large and all(map(most.contains, box.corners)):
        box = box._replace(left=0, top=0)
    else:
        for zone in draft.board.pours:
            # Most of a board's points are in these, and whatever plots copper fills it again.
            if all(layer.endswith(".Cu") for layer in zone.layers):
                drop_fill(zone)
        for item in draft.board.items:
            move_item(item.node, Point(box.left, box.top), Point(0, 0))
    if is_too_large:
        draft.board.node.set("paper", "User", mm(box.width), mm(box.height + _TITLE_BLOCK), after=["general"])
    return draft.frozen()
