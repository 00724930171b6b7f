"""The parts of KiCad's netlist, and the footprints that stand for them."""

import re
from collections import Counter
from typing import NamedTuple

from kiwright.base.errors import InvalidArgument
from kiwright.kicad.netlist import Netlist
from kiwright.model.board import Board
from kiwright.model.footprint import Footprint
from kiwright.model.items import field_atom
from kiwright.model.schematic import Schematic
from kiwright.sexpr import Node
from kiwright.sexpr.atoms import ATOM

_FIELD = re.compile(rb"\(field\s+\(name\s+(%s)\)\s*(%s)?" % (ATOM.pattern, ATOM.pattern))


class Link(NamedTuple):
    """What a pin gives its pads. The net is spelt as files store it."""

    net: str
    function: str
    type: str


class Component(NamedTuple):
    node: Node
    links: dict[str, Link]

    @property
    def ref(self) -> str:
        return self.node.value("ref")

    @property
    def footprint(self) -> str:
        return self.node.value("footprint").strip()

    @property
    def fields(self) -> dict[str, str]:
        fields = {"Reference": self.ref, "Value": self.node.value("value")} | netlist_fields(self.node)
        return {name: text for name, text in fields.items() if name not in ("Footprint", "Component Class")}

    @property
    def paths(self) -> list[str]:
        """One for each unit."""
        sheet = (self.node.child("sheetpath") or self.node).value("tstamps", "/")
        return [f"{sheet}{unit}" for unit in self.node.values("tstamps")]

    def stated(self, name: str) -> str | None:
        """One of its properties, which a part can have by the dozen. A flag's is empty."""
        text = name.encode()
        held = (one for one in self.node.children("property") if one.may_hold(text))
        named = (one for one in held if one.value("name") == name) if self.node.may_hold(text) else iter(())
        return next((one.value("value") for one in named), None)

    def has_flag(self, name: str) -> bool:
        return self.stated(name) is not None


def netlist_fields(owner: Node) -> dict[str, str]:
    """There can be dozens, so they are read from the bytes."""
    fields = owner.child("fields")
    found = _FIELD.findall(fields.to_bytes()) if fields else []
    return {field_atom(name): field_atom(text or b'""') for name, text in found}


def components_of(netlist: Netlist) -> list[Component]:
    links: dict[str, dict[str, Link]] = {}
    for net in (netlist.document.child("nets") or netlist.document).children("net"):
        name = net.value("name")
        for pin in net.children("node"):
            link = Link(name, pin.value("pinfunction"), pin.value("pintype"))
            links.setdefault(pin.value("ref"), {}).setdefault(pin.value("pin"), link)
    listed = (netlist.document.child("components") or netlist.document).children("comp")
    found = (Component(one, links.get(one.value("ref"), {})) for one in listed)
    return [one for one in found if not one.has_flag("exclude_from_board")]


def require_annotation(schematic: Schematic) -> None:
    counts = Counter(part.ref for part in schematic.parts if part.on_board)
    if unclear := [ref for ref, count in counts.items() if count > 1 or ref.endswith("?")]:
        raise InvalidArgument(
            f"These references have no number or are used twice: {', '.join(unclear[:12])}.",
            "Run sch_annotate first.",
        )


def match_footprints(
    board: Board, components: list[Component], schematic: Schematic
) -> tuple[dict[str, Footprint], list[Footprint]]:
    """The footprint of each component that has one, by its reference, and the footprints left over.

    They match by symbol path. One that is tied to no symbol matches by reference instead.
    """
    by_path = {path.lower(): one.ref for one in components for path in one.paths}
    root = schematic.root.path.lower()
    matched: dict[str, Footprint] = {}
    rivals: dict[str, list[Footprint]] = {}
    loose: list[Footprint] = []
    for footprint in board.footprints:
        path = footprint.symbol_path.lower()
        ref = by_path.get(path) or by_path.get(path.removeprefix(root))
        (rivals.setdefault(ref, []) if ref else loose).append(footprint)
    # A footprint that was copied in KiCad keeps the path of its original.
    for ref, alike in rivals.items():
        matched[ref] = min(alike, key=lambda one: ("board_only" in one.attributes, one.ref != ref))
        loose += [one for one in alike if one is not matched[ref]]
    unmatched, left = {one.ref for one in components} - matched.keys(), []
    for footprint in loose:
        if footprint.ref in unmatched and "board_only" not in footprint.attributes:
            unmatched.remove(footprint.ref)
            matched[footprint.ref] = footprint
        else:
            left.append(footprint)
    return matched, left
