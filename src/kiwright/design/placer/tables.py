"""A placement problem as the annealer sees it: flat tables, in millimetres.

Rows point to runs of rows in other tables by a first index and an end index.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]
Row = dict[str, float]

# What a rectangle occupies. Each is a bit of `layers`, and a plane of `Tables.blocked`.
FRONT_BODY, BACK_BODY, FRONT_COPPER, BACK_COPPER, INNER_COPPER = range(5)
# Two more planes hold what parts would rather not cover, such as silkscreen and the board's rim.
FRONT_SHUNNED, BACK_SHUNNED = 5, 6
PLANES = 7
# A last plane of `Tables.blocked` holds them all, so that one look clears a part in the open.
ANY_PLANE = PLANES
# For where no part moves, so that none looks at the map.
NO_MAP = np.zeros((PLANES + 1, 1, 1), np.int32)

# Kinds of relation. The first three tie one coordinate of a part to another's.
SAME_X, SAME_Y, SAME_TURN, NEAR, APART, TOGETHER = range(6)
# The rows of `Tables.wires`. The side is 1 for the front, -1 for the back, and 0 for either.
X0, Y0, X1, Y1, WIRE_SIDE, IS_TOUCHED = range(6)
# A net with more pins keeps its tree until the next round, since finding one costs their square.
SMALL_NET = 7


def _row(floats: str, integers: str) -> np.dtype[Any]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()]
    return np.dtype(fields, align=True)


# `weight` grows while a part stays in conflict, `strain` is that conflict, and `toll` the cost of its slot.
# `heat` multiplies the temperature for it. It moves with its `host`, and may enter its halo if it `clings`.
# `move` is its row in the move being tried, or -1. Parts of one `kind` look best in rows.
PART = _row(
    "x y toll weight strain heat",
    "stance first_stance end_stance first_pin end_pin first_slot end_slot first_tie end_tie "
    "movable host clings kind move",
)
# A part on one side at one angle: its box, the halo that it wants around that, and where it may stand.
# `sides` has a bit for each side on which it wants that room.
STANCE = _row(
    "left top right bottom halo_left halo_top halo_right halo_bottom min_x min_y max_x max_y toll",
    "first_rect end_rect first_offset side sides upright turned",
)
RECT = _row("left top right bottom", "layers")
# `sides` has a bit for each side from which a track can reach the pin.
OFFSET = _row("x y", "sides")
# A net's tree joins each pin to its `link`. `child` and `sibling` list the pins that link to one.
PIN = _row("x y gap", "sides part net link child sibling")
# Its pins are in `members`, and its airwires, if their crossings count, in `wires`.
NET = _row("weight", "first end first_wire end_wire seen")
# Parts `a` and `b`, and two runs of pins in `members`. It must hold if `hard`; `miss` is by how far it fails.
RELATION = _row("limit weight miss", "kind a b first middle end hard seen")
# One of the poses along the edge to which a part is confined.
SLOT = _row("x y toll", "stance")
MOVE = _row("x y toll", "part stance")
STATE = np.dtype(
    [("random", "u8"), ("stamp", "i8"), ("moved", "i8"), ("touched", "i8")]
    + [(name, "f8") for name in ("left", "top", "right", "bottom", "cell", "grid", "pressure", "comfort")],
    align=True,
)


class Tables(NamedTuple):
    parts: Table
    stances: Table
    rects: Table
    offsets: Table
    pins: Table
    nets: Table
    relations: Table
    slots: Table
    # Indices of pins, and of each part's relations.
    members: Table
    # Around each part and its halo, on the board: a column for each part.
    reach: Table
    # Which parts are within reach of the one being judged.
    beside: Table
    # Summed-area tables of the cells that are taken: [plane, row, column].
    blocked: Table
    # A column for each airwire, so that they are compared many at a time.
    wires: Table
    moves: Table
    # The nets that the move touches.
    touched: Table
    state: Table

    def copy(self) -> "Tables":
        return Tables(*(table if table is self.blocked else table.copy() for table in self))


def assemble(rows: Mapping[str, list[Row]], members: list[int], wires: int, blocked: Table) -> Tables:
    """From the rows of each table, by its name. Fields that a row leaves out are 0."""

    def table(name: str, kind: np.dtype[Any]) -> Table:
        fields = kind.names or ()
        return np.array([tuple(row.get(field, 0) for field in fields) for row in rows.get(name, [])], kind)

    kinds = (PART, STANCE, RECT, OFFSET, PIN, NET, RELATION, SLOT)
    parts, nets = len(rows["parts"]), len(rows.get("nets", []))
    return Tables._make(
        [
            *map(table, Tables._fields, kinds),
            *(np.array(members, np.int64), np.zeros((4, parts)), np.zeros(parts, bool)),
            *(blocked, np.zeros((6, wires), np.float32)),
            *(np.zeros(parts, MOVE), np.zeros(nets, np.int64), table("state", STATE)),
        ]
    )
