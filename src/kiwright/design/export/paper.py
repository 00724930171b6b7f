"""KiCad plots only what lies on a board's page."""

from kiwright.base.units import mm, nm
from kiwright.design.pcb.transform import move_item
from kiwright.design.sch.extents import page_box
from kiwright.geometry.plane import Box, Point
from kiwright.model.draft import Draft
from kiwright.model.project import Design

_MARGIN = nm(20)


def on_its_page(design: Design) -> Design:
    """The design itself or, if its board leaves the page, a copy in memory in which it does not."""
    board = design.board
    points = [point for run in board.edges for point in run] or [one.pose.at for one in board.footprints]
    page = page_box(board.node)
    if all(map(page.contains, points)):
        return design
    box, draft = Box.around(points).grown(_MARGIN), Draft(design.frozen(), seed="page")
    for item in draft.board.items:
        move_item(item.node, Point(box.left, box.top), Point(0, 0))
    if box.width > page.width or box.height > page.height:
        draft.board.node.set("paper", "User", mm(box.width), mm(box.height), after=["general"])
    return draft.frozen()
