"""The netlist guard: a plan changes the connections that its steps asked for, and no others.

It starts from KiCad's netlist before the plan's first guarded step. Each step states what it means to
do, and at the end KiCad's netlist of the result must be the old one with those changes. A new pin is
expected to be on no net unless a step joined it to one.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from kiwright.base.errors import CheckFailed
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.sch.buses import bus_member_keys
from kiwright.design.sch.kicad_nets import (
    all_connections,
    drawn_pins,
    net_of_pins,
    split_net_name,
    traced_by_kicad,
)
from kiwright.design.sch.sheet_writer import stored_name
from kiwright.design.sch.tracing import trace
from kiwright.design.sch.wiring import Key, is_bus_name, name_key, sheet_map
from kiwright.kicad.app import KiCad
from kiwright.model.diff import diff_nets
from kiwright.model.draft import Draft
from kiwright.model.nets import UNCONNECTED, UNNAMED, Connections, Net
from kiwright.model.schematic import Schematic
from kiwright.model.sheets import Sheet

_SHOWN = 6


@dataclass(eq=False)
class _Group:
    """Pins and names that are meant to be one net."""

    keys: set[Key] = field(default_factory=set)
    # Raw drawing touched it, so it may have joined others that were touched.
    loose: bool = False
    # It took the name of a bus member, which KiCad may trace to a net elsewhere.
    on_bus: bool = False
    # The group that took it in.
    merged_into: "_Group | None" = None


class Guard:
    def __init__(self, kicad: KiCad, draft: Draft) -> None:
        """Make it before the first edit that it is to check."""
        self._kicad, self._draft = kicad, draft
        self._before = draft.frozen()
        # Set by steps that want the receipt to tell what became of the nets.
        self.reports = False
        self._groups: dict[Key, _Group] = {}
        self._removed: set[Key] = set()
        # Keys that may now stand for another pin than they did.
        self._renewed: set[Key] = set()
        # A pin or name of each old net, by KiCad's name for it.
        self.old_nets: dict[str, Key] = {}
        nets = traced_by_kicad(kicad, self._before)
        self._old_pins = {key for _, pins in nets for key in pins}
        for name, pins in nets:
            keys = [*pins]
            if not name.startswith(UNNAMED):
                keys.append(name_key(*split_net_name(self._before.schematic, name)))
            self.old_nets[name] = keys[0]
            self._groups |= {key: _Group({key}) for key in keys if key not in self._groups}
            self._merge(keys)
        self._origins = dict(self._groups)

    # What steps state

    def join(self, sheet: Sheet, keys: Iterable[Key]) -> None:
        """These pins, sheet pins and names of one sheet are one net, in each use of its file."""
        keys = list(keys)
        keys += [name_key(sheet, key.text) for key in keys if not key.path]
        for use, own in self._in_each_use(sheet, keys):
            names = (key for key in own if not key.symbol)
            unpinned = [key for key in names if not any(one.symbol for one in self._group(key).keys)]
            group = self._merge(own)
            if unpinned and bus_member_keys(use, self._draft) & {*unpinned}:
                group.on_bus = True

    def detach(self, sheet: Sheet, keys: Iterable[Key]) -> None:
        """These leave their nets, and stay with each other. The rest of each net stays whole."""
        for _, own in self._in_each_use(sheet, list(keys)):
            alone = _Group(set(own))
            for key in own:
                self._group(key).keys.discard(key)
                self._groups[key] = alone

    def remove(self, sheet: Sheet, pins: Iterable[Key]) -> None:
        """These pins no longer exist."""
        for _, own in self._in_each_use(sheet, list(pins)):
            self._forget(own)

    def remove_sheet(self, sheet: Sheet) -> None:
        """This use of a sheet no longer exists, nor do those below it."""
        self._forget([key for key in self._groups if key.path.startswith(sheet.path)])

    def replace(self, sheet: Sheet | None, successors: Mapping[Key, Key]) -> None:
        """Each takes the place of another on its net. With None for a sheet, in that one use only."""
        flat = [key for pair in successors.items() for key in pair]
        for own in [keys for _, keys in self._in_each_use(sheet, flat)] if sheet else [flat]:
            groups = [self._group(old) for old in own[::2]]
            self._forget(own[::2])
            for group, new in zip(groups, own[1::2], strict=True):
                self._group(new).keys.discard(new)
                self._removed.discard(new)
                group.keys.add(new)
                self._groups[new] = group

    def loosen(self, sheet: Sheet, keys: Iterable[Key], may_split: bool = False) -> None:
        """Raw drawing touched the nets of these, and states no intent for them."""
        keys = list(keys)
        if any(is_bus_name(key.text) for key in keys if not key.symbol):
            members = {
                key for one in self._draft.schematic.sheets for key in bus_member_keys(one, self._draft)
            }
            self._loosen(members, may_split)
        for _, own in self._in_each_use(sheet, keys):
            self._loosen(own, may_split)

    def as_drawn(self, sheet: Sheet) -> None:
        """A new use of a sheet has the connections that its file shows."""
        drawn = sheet_map(sheet)
        for island in drawn.islands():
            if not island.is_bus:
                self._merge(list(drawn.keys([island])))
        for key in bus_member_keys(sheet, self._draft):
            self._group(key).on_bus = True

    # What steps ask

    def together(self, one: Key, other: Key) -> bool:
        return self._group(one) is self._group(other)

    def members(self, key: Key) -> list[Key]:
        return sorted(self._group(key).keys)

    def pins(self, key: Key) -> list[Key]:
        return [one for one in self._group(key).keys if one.symbol]

    # The check

    def check(self) -> None:
        """Raises unless KiCad agrees."""
        design = self._draft.frozen()
        net_of = net_of_pins(traced_by_kicad(self._kicad, design))
        self._join_implied(design.schematic)
        spell = _Speller(design.schematic, self._before.schematic)
        faults = []
        if lost := self._old_pins - self._removed - net_of.keys():
            faults.append(f"{spell(lost)} would vanish")
        found: dict[_Group, dict[str, list[Key]]] = {}
        meant: dict[str, dict[_Group, list[Key]]] = {}
        for key, net in net_of.items():
            found.setdefault(self._group(key), {}).setdefault(net, []).append(key)
            meant.setdefault(net, {}).setdefault(self._group(key), []).append(key)
        for net, groups in meant.items():
            firm = [group for group in groups if not group.on_bus]
            if len(firm) > 1 and not all(group.loose for group in firm):
                sides = sorted(groups.values(), key=len)
                faults.append(f"{spell(sides[0])} would be joined to {spell(sides[-1])} on {net}")
        for group, places in found.items():
            sides = sorted(places.values(), key=len)
            net, names = next(iter(places)), {key.text for key in group.keys if not key.symbol}
            is_plain = not (group.loose or group.on_bus or len(meant[net]) > 1)
            if len(sides) > 1:
                faults.append(f"{spell(sides[0])} would not be connected to {spell(sides[-1])}")
            elif names and is_plain and not _is_named(design.schematic, group, net):
                faults.append(f"{spell(sides[0])} would be on {net}, not {min(names)}")
        if faults:
            more = f"; and {len(faults) - _SHOWN} more" if len(faults) > _SHOWN else ""
            raise CheckFailed(
                f"By KiCad's netlist, {'; '.join(faults[:_SHOWN])}{more}. That was not asked for, so nothing "
                "was written.",
                "Leave more room around those pins, or ask for that change with sch_connect_pins or "
                "sch_disconnect_pins.",
            )

    def renamed_nets(self) -> Iterator[tuple[Net, Net]]:
        """Each net, before and after, that has the same pins under another name, spelt as stored."""
        before, after = (
            {frozenset(map(str, net.pins)): net for net in side.nets.values()} for side in self._both_sides()
        )
        for pins, old in before.items():
            if (new := after.get(pins)) and new.name != old.name:
                sheet, leaf = split_net_name(self._draft.schematic, new.name)
                yield old, new._replace(name=(sheet.name if sheet else "") + stored_name(leaf))

    def outcome(self) -> Json:
        """What became of the nets, where steps drew by coordinates and so may not know."""
        if not self.reports:
            return {}
        changes = [one for one in diff_nets(*self._both_sides()) if not one.item.startswith(UNCONNECTED)]
        told = {one.item: "removed" if one.change == "removed" else one.detail for one in changes[:_SHOWN]}
        return {"nets_changed": told} | present(more_nets_changed=len(changes[_SHOWN:]) or None)

    def _both_sides(self) -> tuple[Connections, Connections]:
        return all_connections(self._kicad, self._before), all_connections(self._kicad, self._draft.frozen())

    def _join_implied(self, schematic: Schematic) -> None:
        """What KiCad joins in a new part without a wire: stacked, hidden and jumpered pins."""
        shared: dict[object, list[Key]] = {}
        for part_index, part in enumerate(schematic.parts):
            for unit in part.units:
                definition, symbol = unit.definition, unit.symbol.id
                jumpers = definition.jumpers if definition else []
                for pin in drawn_pins(unit):
                    key = Key(unit.sheet.path, symbol, pin.number)
                    shared.setdefault((part_index, pin.number), []).append(key)
                    if pin.type != "no_connect":
                        shared.setdefault((key[:2], pin.at), []).append(key)
                    for group in (group for group in jumpers if pin.number in group):
                        shared.setdefault((part_index, *group, ""), []).append(key)
                    if pin.is_implicit_power:
                        shared.setdefault(pin.name, [name_key(None, pin.name)]).append(key)
        for keys in shared.values():
            if len(keys) > 1 and any(
                key.symbol and (key not in self._old_pins or key in self._renewed) for key in keys
            ):
                # Two nets that meet this way are a short like any other.
                listed, groups = set(keys), dict.fromkeys(map(self._group, keys))
                if sum(_reaches_beyond(group, listed) for group in groups) < 2:
                    self._merge(keys)

    def _group(self, key: Key) -> _Group:
        if key not in self._groups:
            self._groups[key] = _Group({key})
            if not key.symbol:
                self._place_name(key)
        return self._groups[key]

    def _place_name(self, key: Key) -> None:
        """KiCad reports one name for each net. Any other is followed to a pin, in the old design."""
        names = {key}
        for sheet, island in trace(self._before.schematic, key):
            reached = list(sheet_map(sheet).keys([island]))
            names.update(one for one in reached if not one.symbol and one not in self._groups)
            if known := next((one for one in reached if one in self._origins), None):
                group = self._origins[known]
                while group.merged_into:
                    group = group.merged_into
                break
        else:
            group = self._groups[key]
        group.keys |= names
        self._groups |= dict.fromkeys(names, group)

    def _merge(self, keys: list[Key]) -> _Group:
        groups = list(dict.fromkeys(map(self._group, keys)))
        kept = max(groups, key=lambda group: len(group.keys), default=_Group())
        for group in groups:
            if group is not kept:
                kept.keys |= group.keys
                group.merged_into = kept
                kept.loose, kept.on_bus = kept.loose or group.loose, kept.on_bus or group.on_bus
                self._groups |= dict.fromkeys(group.keys, kept)
        return kept

    def _forget(self, keys: list[Key]) -> None:
        for key in keys:
            self._group(key).keys.discard(key)
            self._groups[key] = _Group({key})
        self._removed.update(keys)
        self._renewed.update(keys)

    def _loosen(self, keys: Iterable[Key], may_split: bool) -> None:
        for group in dict.fromkeys(map(self._group, keys)):
            group.loose = True
            if may_split:
                self._groups |= {key: _Group({key}, loose=True) for key in group.keys}
                group.keys = set()

    def _in_each_use(self, sheet: Sheet, keys: list[Key]) -> Iterator[tuple[Sheet, list[Key]]]:
        for use in self._draft.schematic.sheets:
            if use.file == sheet.file:
                yield use, [k._replace(path=k.path and use.path + k.path[len(sheet.path) :]) for k in keys]


def _reaches_beyond(group: _Group, keys: set[Key]) -> bool:
    """Whether it holds more than these and pins of the same symbols."""
    symbols = {key[:2] for key in keys if key.symbol}
    return any(key not in keys and key[:2] not in symbols for key in group.keys)


def _is_named(schematic: Schematic, group: _Group, net: str) -> bool:
    """Whether a net bears one of the group's names. Of several, KiCad reports only its favourite."""
    names = [key for key in group.keys if not key.symbol]
    if any(net == key.text or net.endswith(f"/{key.text}") or "${" in key.text for key in names):
        return True
    islands = (island for key in names for _, island in trace(schematic, key))
    pins = (one.key for island in islands for one in island.terminals if one.pin)
    return not net.startswith(UNNAMED) and not group.keys.isdisjoint(pins)


class _Speller:
    def __init__(self, *schematics: Schematic) -> None:
        self._schematics = schematics

    def __call__(self, keys: Iterable[Key]) -> str:
        units = (unit for schematic in reversed(self._schematics) for unit in schematic.units)
        refs = {(unit.sheet.path, unit.symbol.id): unit.ref for unit in units}
        pins = sorted({f"{refs.get(key[:2], '?')}.{key.text}" for key in keys}, key=natural_key)
        return ", ".join(pins[:4]) + (f" and {len(pins) - 4} more" if len(pins) > 4 else "")
