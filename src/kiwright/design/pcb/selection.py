"""Board items by reference, pattern, group name or id, and where they lie."""

from collections.abc import Iterable

from kiwright.base.errors import InvalidArgument, unknown
from kiwright.base.text import is_pattern, matcher, natural_key
from kiwright.design.pcb.transform import refuse_locked
from kiwright.geometry.plane import Box, Pose
from kiwright.model.board import Board
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.items import Item, read_point
from kiwright.model.nets import choose_pin_numbers, net_matcher, split_pin
from kiwright.model.shapes import BOARD_SHAPES, polygon_points, shape_points
from kiwright.sexpr import Node, memoized

GROUPS = ("group", "generated")
_KINDS = {"segment": "track", "arc": "track", "gr_text": "text", "gr_text_box": "text", "generated": "tuning"}


def kind_of(held: Node) -> str:
    return _KINDS.get(held.head, "graphic" if held.head in BOARD_SHAPES else held.head)


def name_of(item: Item) -> str:
    if item.node.head == "pad":
        pad = Pad(item.node)
        return f"{pad.footprint.ref}.{pad.number}".removesuffix(".")
    return Footprint(item.node).ref if item.node.head == "footprint" else f"{kind_of(item.node)} {item.id}"


def footprints_named(board: Board, refs: Iterable[str]) -> list[Footprint]:
    """In the order given. A pattern gives its matches in order of reference."""
    footprints = board.footprints
    found: dict[Node, Footprint] = {}
    by_ref: dict[str, list[Footprint]] = {}
    for one in footprints:
        by_ref.setdefault(one.ref, []).append(one)
    for ref in refs:
        if len(alike := by_ref.get(ref, [])) != 1:
            if is_pattern(ref) and not alike:
                matches = matcher(ref)
                alike = sorted(
                    (one for one in footprints if matches(one.ref)), key=lambda f: natural_key(f.ref)
                )
            alike = alike if is_pattern(ref) and alike and ref not in by_ref else [board.footprint(ref)]
        found |= {one.node: one for one in alike}
    return list(found.values())


def items_named(board: Board, names: Iterable[str]) -> list[Item]:
    """By id, reference, pattern of references, or a group's name."""
    names, groups = list(names), board.node.children("group")
    by_name = {group.atom(): Item(group) for group in groups if group.atom()}
    refs = {one.ref for one in board.footprints}
    ids = [name for name in names if is_id(name) and name not in refs]
    parts = [name for name in names if name in refs or not (is_id(name) or name in by_name)]
    found = [*footprints_named(board, parts), *(board.find_items(ids) if ids else [])]
    found += [by_name[name] for name in names if name in by_name and name not in refs]
    return list({one.node: one for one in found}.values())


def is_id(name: str) -> bool:
    digits = name.strip().lower().replace("-", "")
    return len(digits) >= 8 and not digits.strip("0123456789abcdef")


def of_kind(board: Board, ids: list[str], heads: Iterable[str], what: str) -> list[Item]:
    items = board.find_items(ids)
    if wrong := [one for one in items if one.node.head not in heads]:
        raise InvalidArgument(f"{name_of(wrong[0])} is not {what}.", "Check the id.")
    return items


@memoized
def grouped_items(board: Board) -> dict[str, Item]:
    """The members of all groups, by id."""
    ids = {one for group in board.node.children(*GROUPS) for one in group.values("members")}
    found = board.items_by_id({one.lower() for one in ids})
    return {one: Item(found[one.lower()][0]) for one in ids if one.lower() in found}


def with_members(board: Board, items: list[Item]) -> list[Item]:
    """These and all that the groups among them hold."""
    found = {one.node: one for one in items}
    pending = [one for one in items if one.node.head in GROUPS]
    by_id = grouped_items(board) if pending else {}
    for group in pending:
        inside = (by_id[one] for one in group.node.values("members") if one in by_id)
        for member in (one for one in inside if one.node not in found):
            found[member.node] = member
            pending += [member] * (member.node.head in GROUPS)
    return list(found.values())


def refuse_any_locked(items: Iterable[Item], override: bool) -> None:
    for item in items:
        if item.locked:
            refuse_locked(item, name_of(item), override)


def pads_named(board: Board, text: str) -> list[Pad]:
    """The pads that REF.PIN means, or all of a part's for a bare REF."""
    ref, pin = split_pin(text, (one.ref for one in board.footprints))
    pads = board.footprint(ref).pads
    if not pin:
        return pads
    if not pads:
        raise unknown("pad", text, [], f"{ref} has none.")
    names = [(one.number, one.node.value("pinfunction").removesuffix(f"_{one.number}")) for one in pads]
    numbers = choose_pin_numbers(ref, pin, names)
    return [one for one in pads if one.number in numbers]


def pads_among(board: Board, names: Iterable[str]) -> list[Pad]:
    """Of parts, patterns and REF.PIN."""
    things = (one.node for name in names for one in things_named(board, name))
    pads = (pad for held in things for pad in ([held] if held.head == "pad" else held.children("pad")))
    return [*map(Pad, dict.fromkeys(pads))]


def things_named(board: Board, name: str) -> list[Item]:
    """What `items_named` takes, REF.PIN, or the id of something inside a footprint."""
    if is_id(name):
        wanted = name.strip().lower()
        owners = (one for one in board.node.children("footprint") if one.may_hold(wanted.encode()))
        if inside := [
            Item(held)
            for one in owners
            for held in one.children()
            if held.value("uuid") == wanted or held.value("tstamp") == wanted
        ]:
            return [Pad(one.node) if one.node.head == "pad" else one for one in inside]
    is_named = name in {one.ref for one in board.footprints} | {
        one.atom() for one in board.node.children("group")
    }
    return list(pads_named(board, name)) if "." in name and not is_named else items_named(board, [name])


def nets_named(board: Board, names: Iterable[str]) -> list[str]:
    """In the order given. A pattern that matches nothing is refused."""
    found = []
    for name in names:
        found += list(filter(net_matcher(name, board.net_names), board.net_names)) or [board.net(name)]
    return list(dict.fromkeys(found))


def item_box(held: Node) -> Box | None:
    """Around its courtyard, or else its centre lines. None for a group."""
    if held.head == "footprint":
        return Footprint(held).box
    if held.head in ("segment", "arc", *BOARD_SHAPES):
        points = shape_points(held)
    elif held.head == "zone":
        points = polygon_points(held.find("polygon", "pts"))
    elif held.head == "via":
        return Box.around([Item(held).pose.at]).grown(Item(held).length("size") // 2)
    elif held.head == "gr_text":
        from kiwright.design.copper.shapes import text_shape

        shape = text_shape(held, Pose())
        return Box(*map(round, shape.core.bounds)) if shape else Box.around([Item(held).pose.at])
    else:
        points = [read_point(one) for one in held.walk("xy", "start", "end", "at") if one.atoms]
    return Box.around(points) if points else None


def box_around(items: Iterable[Item]) -> Box:
    boxes = [box for one in items if (box := item_box(one.node))]
    if not boxes:
        raise InvalidArgument("The group is empty.", "Name other items.")
    return Box.around(corner for box in boxes for corner in box.corners)
