"""Drawing, changing and removing tracks and vias."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator, WithJsonSchema

from kiwright.base.jsonio import Json
from kiwright.geometry.plane import Point
from kiwright.runtime.arguments import Names, Size, about, parse_point
from kiwright.runtime.context import Editor
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.routing.zones import Outline

DRAWING = {Category.ROUTING, Category.DRAWING}


def _place(value: Any) -> Point | str:
    return value if isinstance(value, str) else parse_point(value)


def _places(value: Any) -> list[Point | str]:
    is_many = isinstance(value, list) and value and isinstance(value[0], list | dict)
    return [*map(_place, value if is_many else [value])]


_POINT = {"type": "array", "items": {"type": "number"}, "maxItems": 2}
_PLACE = [_POINT, {"type": "string"}]
# [x, y] or a pad's REF.PIN from the caller.
Place = Annotated[Any, PlainValidator(_place), WithJsonSchema({"anyOf": _PLACE})]
Places = Annotated[
    Any, PlainValidator(_places), WithJsonSchema({"anyOf": [*_PLACE, {"type": "array", "items": _POINT}]})
]


@tool(
    tier=Tier.WRITE,
    categories=DRAWING,
    keywords="segment, manual route, by hand, coordinates, straight, run, waypoints",
)
def pcb_add_track(
    ctx: Editor,
    points: Annotated[list[Place], Field(min_length=2, max_length=2000, description="[x, y] or REF.PIN")],
    net: str | None = None,
    layer: str | None = None,
    width: Size | None = None,
    ignore_clearance: bool = False,
) -> Json:
    """Draw a track through points or pads. A short or a clearance violation is refused.

    Net and layer default to what its ends touch, and width to the net's rules.
    """
    from kiwright.design.copper.draw import add_track

    return add_track(ctx.draft, points, net, layer, width, ignore_clearance)


@tool(tier=Tier.WRITE, categories=DRAWING, keywords="rounded, bend, smooth")
def pcb_add_arc_track(
    ctx: Editor,
    start: Place,
    mid: Place,
    end: Place,
    net: str | None = None,
    layer: str | None = None,
    width: Size | None = None,
    ignore_clearance: bool = False,
) -> Json:
    """Draw a curved track through three points, checked like pcb_add_track."""
    from kiwright.design.copper.draw import add_track

    return add_track(ctx.draft, [start, mid, end], net, layer, width, ignore_clearance, is_arc=True)


@tool(
    tier=Tier.WRITE, categories=DRAWING, keywords="drop, place, microvia, layer change, single, coordinates"
)
def pcb_add_via(
    ctx: Editor,
    at: Annotated[Places, about("[x, y], REF.PIN or several points")],
    net: str | None = None,
    diameter: Size | None = None,
    drill: Size | None = None,
    layers: Annotated[Names, about("First and last, for a blind or buried via")] | None = None,
    micro: bool = False,
    ignore_clearance: bool = False,
) -> Json:
    """Add through, blind, buried or micro vias at points. A short or a clearance violation is refused."""
    from kiwright.design.copper.draw import add_vias

    return add_vias(ctx.draft, at, net, (diameter, drill), layers, micro, ignore_clearance)


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="delete tracks, delete routing, clear, start over, strip",
)
def pcb_rip_up(
    ctx: Editor,
    nets: Names | None = None,
    layers: Names | None = None,
    region: Outline | None = None,
    override_lock: bool = False,
) -> Json:
    """Remove the tracks and vias of nets, of layers or in a region. `nets: "*"` unroutes the board."""
    from kiwright.design.copper.rework import remove_copper, select

    board = ctx.board
    chosen = select(board, nets, None, layers, region, override_lock)
    remove_copper(board, [*chosen.tracks, *chosen.vias])
    return chosen.note()


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="widen, thicker, narrow, resize, fatten, power, beef up, neck down, make wider",
)
def pcb_set_track_width(
    ctx: Editor,
    nets: Names | None = None,
    ids: Names | None = None,
    width: Annotated[Size, about("Default: the net's rules")] | None = None,
    layers: Names | None = None,
    where_it_fits: bool = False,
    override_lock: bool = False,
) -> Json:
    """Change the width of existing tracks. Refused if one lacks room, unless `where_it_fits`."""
    from kiwright.design.copper.rework import select, set_width

    return set_width(
        ctx.draft, select(ctx.board, nets, ids, layers, None, override_lock), width, where_it_fits
    )


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="resize, larger, smaller, shrink, hole, annular ring",
)
def pcb_set_via_size(
    ctx: Editor,
    nets: Names | None = None,
    ids: Names | None = None,
    diameter: Size | None = None,
    drill: Size | None = None,
    where_it_fits: bool = False,
    override_lock: bool = False,
) -> Json:
    """Change the diameter or drill of existing vias; with neither, to their net's rules."""
    from kiwright.design.copper.rework import select, set_via_size

    chosen = select(ctx.board, nets, ids, override_lock=override_lock)
    return set_via_size(ctx.draft, chosen, diameter, drill, where_it_fits)


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="bottom, top, inner, other side, change layer, switch, routing, signal",
)
def pcb_set_track_layer(
    ctx: Editor, layer: str, nets: Names | None = None, ids: Names | None = None, override_lock: bool = False
) -> Json:
    """Move tracks to another copper layer, adding and removing vias so that they stay connected."""
    from kiwright.design.copper.draw import one_layer
    from kiwright.design.copper.layer_change import set_layer
    from kiwright.design.copper.rework import select

    board = ctx.board
    return set_layer(
        ctx.draft, select(board, nets, ids, override_lock=override_lock), one_layer(board, layer)
    )


@tool(
    tier=Tier.WRITE,
    categories={Category.ROUTING},
    keywords="stubs, unused vias, redundant, segments, leftover, simplify, antennas, gloss",
)
def pcb_clean_tracks(ctx: Editor, nets: Names | None = None, dangling: bool = True) -> Json:
    """Merge collinear tracks, and remove duplicate and dangling tracks and vias. No connection is lost."""
    from kiwright.design.copper.cleanup import clean
    from kiwright.design.pcb.selection import nets_named

    board = ctx.board
    return clean(board, nets_named(board, nets) if nets else board.net_names, dangling)
