"""No-connect crosses and power flags, which tell ERC what is meant."""

from kiwright.base.errors import Conflict, NotFound
from kiwright.design.sch.editor import Bench, Mark, SheetEditor
from kiwright.design.sch.net_names import find_net
from kiwright.design.sch.rewire import prune
from kiwright.design.sch.targets import SheetTerminal
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import Island, Key, Tag, Terminal


def clear_no_connects(editor: SheetEditor, terminals: list[Terminal]) -> int:
    """Returns how many marks there were."""
    drawn, count = editor.drawn, 0
    for island in dict.fromkeys(drawn.island(one.at) for one in terminals):
        crosses = [tag for tag in island.tags if tag.kind == "no_connect"]
        if crosses:
            editor.remove(tag.node for tag in crosses)
            held = {one.at for one in island.terminals} | {*island.entries}
            held |= {tag.at for tag in island.tags if tag not in crosses}
            prune(editor, drawn, island, held, [tag.at for tag in crosses])
            count += len(crosses)
    return count


def clear_net_of_no_connects(bench: Bench, net: Key) -> None:
    """For a net that is about to gain a pin."""
    for sheet, island in list(trace(bench.draft.schematic, net)):
        if any(tag.kind == "no_connect" for tag in island.tags):
            clear_no_connects(bench.on(sheet), island.terminals)


def mark_unused(bench: Bench, pins: list[SheetTerminal], only_if_free: bool) -> None:
    """Put a no-connect mark on each. A connected pin is refused, or with `only_if_free` passed over."""
    for sheet, terminal in pins:
        editor = bench.on(sheet)
        island, pin = editor.drawn.island(terminal.at), terminal.pin
        is_wired = (
            len({one.at for one in island.terminals}) > 1 or len({one.owner for one in island.terminals}) > 1
        )
        if any(tag.kind == "no_connect" for tag in island.tags):
            continue
        if (
            is_wired
            or island.tags
            or island.entries
            or any(one.pin and one.pin.is_implicit_power for one in island.terminals)
        ):
            if not only_if_free:
                raise Conflict(f"{terminal} is connected.", "Free it with sch_disconnect_pins first.")
        elif not (only_if_free and pin and (pin.hidden or pin.type == "no_connect")):
            editor.remove(island.nodes)
            editor.add_no_connect(terminal.at)


def remove_flag(editor: SheetEditor, island: Island, flag: Tag) -> None:
    """With the wire and the power symbol that served only it."""
    if not flag.node.parent:
        return
    names = {(tag.kind, tag.text) for tag in island.names}
    stands_alone = not island.terminals and len(names) == 1 and island.names[0].kind != "hierarchical_label"
    stubs = editor.drawn.wires_at(flag.at)
    is_at_end = (
        len(stubs) == 1
        and [*(tag.at for tag in island.tags), *(one.at for one in island.terminals)].count(flag.at) == 1
    )
    is_bare = is_at_end and len(editor.drawn.points_on(stubs[0])) == 2
    editor.remove(
        island.nodes if stands_alone else [flag.node, *[stubs[0].node] * is_bare] if stubs else [flag.node]
    )
    if is_bare and not stands_alone:
        editor.settle([stubs[0].a, stubs[0].b])


def drop_spare_flags(bench: Bench, net: Key) -> None:
    """KiCad reports a second flag on a net, and any flag beside a power output."""
    found = list(trace(bench.draft.schematic, net))
    is_driven = any(
        one.pin and one.pin.type == "power_out" for _, island in found for one in island.terminals
    )
    flags = [(bench.on(sheet), one, tag) for sheet, one in found for tag in one.tags if tag.kind == "flag"]
    # In a reused sheet, the flag also serves the nets of the other uses.
    spare = [one for one in flags if len(one[0].uses) == 1]
    for editor, _, flag in spare if is_driven or len(spare) < len(flags) else spare[1:]:
        remove_flag(editor, editor.drawn.island(flag.at), flag)


def add_power_flag(bench: Bench, net: str) -> None:
    """Beside the net's likeliest source: a connector, or else its first pin."""
    key, exists = find_net(bench, net, [])
    found = list(trace(bench.draft.schematic, key)) if exists else []
    if not found:
        raise NotFound(f"There is no net {net[:60]!r} that is drawn on a sheet.", "sch_get_nets lists them.")
    if any(tag.kind == "flag" for _, island in found for tag in island.tags):
        return
    terminals = [one for _, island in found for one in island.terminals]
    if driver := next((one for one in terminals if one.pin and one.pin.type == "power_out"), None):
        raise Conflict(
            f"{driver} already drives {net}, and a flag would conflict with it.", "Leave the flag out."
        )
    sheet, island = min(
        found,
        key=lambda one: (
            len(bench.on(one[0]).uses) > 1,
            not any(pin.owner_name.startswith(("J", "P", "BT")) for pin in one[1].terminals),
            not one[1].terminals,
        ),
    )
    bench.on(sheet).attach(island.anchor, Mark("flag"))
