"""What the layout is given and what it gives back: plain data that knows no file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from kiwright.design.layout.grid import NORTH, SOUTH, Shape
from kiwright.design.rails import is_ground_name, is_supply_name, named_volts
from kiwright.design.sch.extents import TEXT_SIZE
from kiwright.design.sch.references import split_reference
from kiwright.geometry.plane import Box, Point
from kiwright.model.symbol_definition import Placement, SymbolPin

if TYPE_CHECKING:
    from kiwright.design.layout.looks import Look

# A hub with more pins than this is a large chip, with its capacitors in a row beside it.
SMALL_HUB = 10
MarkKind = Literal["power", "label", "global_label", "hierarchical_label"]
_CONNECTORS = {"J", "P", "CN", "CON", "CONN", "USB"}
_OUTPUTS = {"tri_state", "open_collector", "open_emitter"}
_SMALL_PARTS = {"D", "LED", "SW", "Q", "JP", "R", "RV"}


@dataclass(eq=False)
class Net:
    name: str
    # What carries its name on the sheet.
    kind: MarkKind = "label"
    # False where the name may be left off a net that is wired in one piece.
    named: bool = True
    # The room of its power symbol when that extends in a direction from the origin.
    symbol_boxes: Callable[[Point], list[Box]] | None = None
    terminals: list["Terminal"] = field(default_factory=list)
    # Of a global or hierarchical label.
    shape: str = "passive"
    # A rail whose source is known, so that no connector among these pieces is taken for it.
    is_fed: bool = False
    rooms: dict[int, Shape] = field(default_factory=dict)

    @cached_property
    def pole(self) -> int:
        """The way in which a rail points: up for a supply, down for a ground. 0 for a signal."""
        if is_ground_name(self.name):
            return SOUTH
        has_power_pin = any(
            one.types & {"power_in", "power_out"} for one in self.terminals if not one.piece.is_flag
        )
        capacitors = [one.piece for one in self.terminals if one.piece.prefix == "C"]
        to_ground = sum(is_ground_name(far.net.name) for piece in capacitors for far in piece.terminals)
        is_driven = any("output" in one.types for one in self.terminals)
        is_decoupled = len(capacitors) > 2 if has_power_pin else to_ground > 3 and not is_driven
        is_named = is_supply_name(self.name) or (to_ground > 2 and named_volts(self.name) is not None)
        if self.kind == "power" or (len(self.terminals) > 4 and (is_decoupled or is_named)):
            return SOUTH if self.name.startswith(("-", "VEE", "V-")) else NORTH
        return 0

    @property
    def is_supply(self) -> bool:
        return bool(self.pole) and not is_ground_name(self.name)


@dataclass(eq=False)
class Strand:
    """Terminals of one net that should be joined by wires. A net's name joins its strands."""

    net: Net
    terminals: list["Terminal"] = field(default_factory=list)

    @property
    def leads_on(self) -> bool:
        """Whether its wires may run from one block to another."""
        return self.net.kind == "label" and not self.net.pole

    def take(self, terminal: "Terminal") -> None:
        if terminal in terminal.strand.terminals:
            terminal.strand.terminals.remove(terminal)
        terminal.strand = self
        self.terminals.append(terminal)


class Terminal:
    """A pin that is on a net, or a stack of them."""

    def __init__(self, piece: "Piece", pins: list[SymbolPin], net: Net) -> None:
        self.piece, self.net = piece, net
        self.pin = next((pin for pin in pins if not pin.hidden), pins[0])
        self.types = {"output" if pin.type in _OUTPUTS else pin.type for pin in pins}
        self.drives = "power_out" in self.types and not piece.is_flag
        self.strand = Strand(net, [self])
        # Its rail's power flag is to stand here, so its wire is drawn longer.
        self.bears_flag = False
        piece.terminals.append(self)
        net.terminals.append(self)


class Text(NamedTuple):
    """A field that shows."""

    name: str
    text: str
    size: int = TEXT_SIZE


@dataclass(eq=False)
class Piece:
    """One unit of a part, unturned and at the origin."""

    ref: str
    unit: int
    value: str
    body: Box
    pins: list[SymbolPin]
    texts: list[Text]
    terminals: list[Terminal] = field(default_factory=list)
    shows_numbers: bool = True
    # Its pins' names stand along them, not inside the body.
    names_outside: bool = False
    # A PNP or P-channel transistor, whose emitter or source is its upper end.
    is_p_type: bool = False
    # A connector through which the power comes in.
    is_inlet: bool = False
    # For a note: the piece that it stands beside.
    beside: "Piece | None" = None
    # Worked out once, since a family is drawn several times over.
    looks: list["Look"] = field(default_factory=list)

    @cached_property
    def prefix(self) -> str:
        return split_reference(self.ref)[0].upper()

    @property
    def is_connector(self) -> bool:
        return self.prefix in _CONNECTORS

    @property
    def is_crystal(self) -> bool:
        return self.prefix in ("Y", "X", "XTAL") and all(pin.type != "output" for pin in self.pins)

    @property
    def is_filter(self) -> bool:
        """Whether it is of a kind through which a supply may pass."""
        return self.prefix in ("L", "FB", "F", "D")

    @cached_property
    def carries_power(self) -> bool:
        """Whether it is a fuse, a choke or a diode in the way of a supply."""
        supplies = [one for one in self.terminals if one.net.pole == NORTH]
        if not (self.is_filter and self.tips == 2 and supplies):
            return False
        before = [far.piece for one in self.terminals if one not in supplies for far in one.net.terminals]
        return self.prefix != "D" or all(one.is_connector or one.is_filter for one in before)

    @property
    def is_flag(self) -> bool:
        return self.prefix == "#FLG"

    @cached_property
    def tips(self) -> int:
        return len({pin.at for pin in self.pins if not pin.hidden})

    @cached_property
    def is_hub(self) -> bool:
        """Small parts are drawn around the hubs."""
        if self.is_crystal or self.prefix in _SMALL_PARTS:
            return self.tips > 4
        return self.tips > 3 or (self.tips > 1 and (self.is_connector or self.prefix in ("U", "IC")))

    @cached_property
    def is_stage(self) -> bool:
        """Whether it is a transistor, an amplifier or a gate: a signal passes through from left to right."""
        signals = [one for one in self.terminals if not one.net.pole]
        amplifies = len(signals) <= 3 and any("output" in one.types for one in signals)
        return self.tips > 1 and not self.is_connector and (amplifies or self.prefix == "Q")

    @cached_property
    def is_control(self) -> bool:
        """Whether it is a potentiometer amid other small parts, as in a tone control."""
        nets = {one.net for one in self.terminals}
        is_direct = any(net.pole or any(one.piece.is_hub for one in net.terminals) for net in nets)
        return self.prefix in ("RV", "VR", "POT") and self.tips == len(nets) == 3 and not is_direct

    @property
    def hangs(self) -> bool:
        """Whether it is a two-pin part with a pin on a rail."""
        return self.tips == 2 and not self.is_hub and any(terminal.net.pole for terminal in self.terminals)

    @property
    def strands(self) -> list[Strand]:
        return list(dict.fromkeys(terminal.strand for terminal in self.terminals))


class FieldPlace(NamedTuple):
    """Level text, relative to its symbol's position."""

    name: str
    at: Point
    across: str = ""


class Placed(NamedTuple):
    piece: Piece
    placement: Placement
    fields: tuple[FieldPlace, ...]


class Mark(NamedTuple):
    """A label or a power symbol."""

    net: Net
    at: Point
    direction: Point


@dataclass
class Drawing:
    pieces: list[Placed] = field(default_factory=list)
    wires: list[tuple[Net, Point, Point]] = field(default_factory=list)
    junctions: list[Point] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
