"""What each wanted net is called on the sheet, and how that name reaches what is already there."""

import re
from typing import NamedTuple

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.design.layout.circuit import MarkKind
from kiwright.design.layout.request import Circuit, OldPin, WantedNet, hidden_power_names
from kiwright.design.rails import is_ground_name, is_supply_name
from kiwright.design.sch.guard import Guard
from kiwright.design.sch.sheet_writer import SheetWriter
from kiwright.design.sch.wiring import Key, name_key, sheet_map
from kiwright.model.nets import UNNAMED
from kiwright.model.sheets import Sheet

# These name a rail even where no power pin says so; VOUT or +IN may as well be a signal.
_PLAINLY_A_RAIL = re.compile(r"[+-]?\d.*|[+-](BAT|V).*|[ADP]?V(?!IN|OUT)[A-Z].*", re.IGNORECASE)
# The supplies of valve and high-voltage stages, whose pins are all passive.
_HIGH_TENSION = re.compile(r"(HT|HV|B\+)\d?\+?", re.IGNORECASE)


class Name(NamedTuple):
    text: str
    kind: MarkKind
    # False where it need not show.
    shown: bool = True
    # Another sheet on which it is a plain label so far.
    elsewhere: Sheet | None = None
    # It was in the design before.
    is_old: bool = False

    def key(self, sheet: Sheet) -> Key:
        return name_key(sheet if self.kind == "label" else None, self.text)


class Namer:
    def __init__(self, writer: SheetWriter, guard: Guard, circuit: Circuit) -> None:
        self._writer, self._guard, self._sheet = writer, guard, writer.sheet
        self._sheets = writer.draft.schematic.sheets
        self._asked = {net.name for net in circuit.nets if not net.is_private}
        self._globals: dict[str, MarkKind] = {}
        self._locals: dict[str, list[Sheet]] = {}
        for sheet in self._sheets:
            drawn = sheet_map(sheet)
            self._globals |= dict.fromkeys(
                hidden_power_names(one.pin for one in drawn.terminals if one.pin), "power"
            )
            for text, tags in drawn.named.items():
                if any(tag.kind == "power" and tag.is_global for tag in tags):
                    self._globals[text] = "power"
                elif any(tag.is_global for tag in tags):
                    self._globals.setdefault(text, "global_label")
                else:
                    self._locals.setdefault(text, []).append(sheet)
        self.taken = {text.casefold() for text in (*self._asked, *self._globals, *self._locals)}
        self.names = {net: self._name(net) for net in circuit.nets}
        self._check_distinct()

    def _name(self, net: WantedNet) -> Name:
        if net.is_private:
            self._adopt_unnamed(net)
        held = {
            key: old for old in net.old for key in self._guard.members(old.terminal.key) if not key.symbol
        }
        hidden = hidden_power_names(net.pins)
        if not net.is_private:
            name = self._public(net)
        elif held or hidden:
            text = min(held).text if held else hidden[0]
            home = next((one.name for one in self._sheets if held and one.path == min(held).path), "")
            name = self._public(WantedNet(home + text, False, net.new, net.old))
        else:
            hint = _hint(net)
            is_rail = hint == net.name and len(self._writer.uses) == 1 and hint[0] == "+" and not net.old
            text = unique_name(hint, self.taken)
            name = Name(text, "power" if is_rail else "label", is_rail or bool(net.old), is_old=bool(net.old))
        own = name_key(name.elsewhere, name.text) if name.elsewhere else name.key(self._sheet)
        for key, old in held.items():
            if key.text != name.text and not self._guard.together(key, own):
                raise Conflict(
                    f"{old.terminal} is on the net {key.text} already, not on {net.name}.",
                    f"Call the net {key.text} to join it, or disconnect the pin first.",
                )
        is_far = any(old.sheet.path != self._sheet.path for old in net.old)
        if name.kind == "label" and (is_far or hidden):
            return name._replace(kind="power" if hidden else "global_label", shown=True)
        return name

    def _adopt_unnamed(self, net: WantedNet) -> None:
        """A name such as Net-(U1-FB) may be KiCad's for a net that is there."""
        key = self._guard.old_nets.get(net.name)
        sheet = next((one for one in self._sheets if key and one.path == key.path), None)
        if key and sheet and (terminal := sheet_map(sheet).by_key.get(key)):
            net.old.append(OldPin(sheet, terminal))

    def _public(self, net: WantedNet) -> Name:
        homes = [
            sheet for sheet in self._sheets if net.name.startswith(sheet.name) and net.name != sheet.name
        ]
        home = max(homes, key=lambda sheet: len(sheet.name), default=None)
        text = self._spelt(net.name.removeprefix(home.name) if home else net.name)
        having = self._locals.get(text, [])
        if home and home.path != self._sheet.path and home in having:
            return Name(text, "global_label", elsewhere=self._only(text, [home]), is_old=True)
        if any(sheet.path == self._sheet.path for sheet in having):
            return Name(text, "label", is_old=True)
        if text in self._globals and (not home or text in sheet_map(self._sheet).named):
            return Name(text, self._globals[text], is_old=True)
        if having and not home:
            return Name(text, "global_label", elsewhere=self._only(text, having), is_old=True)
        return Name(text, "power" if not home and self._is_rail(text, net) else "label")

    def _spelt(self, text: str) -> str:
        """As the design spells it, where only the letter case differs."""
        known = [*self._globals, *self._locals]
        alike = {one for one in known if one.casefold() == text.casefold()} - self._asked
        return alike.pop() if len(alike) == 1 and text not in known else text

    def _only(self, text: str, having: list[Sheet]) -> Sheet:
        uses = [one for one in self._sheets if one.file == having[0].file]
        first = name_key(having[0], text)
        if not all(self._guard.together(first, name_key(one, text)) for one in (*having, *uses)):
            nets = ", ".join(dict.fromkeys(one.name + text for one in (*having, *uses)))
            raise InvalidArgument(
                f"{text} names several nets on other sheets: {nets}.",
                f"Give one in full (a reused sheet needs a sheet pin), or {self._sheet.name}{text} "
                "for a new net.",
            )
        return having[0]

    def _is_rail(self, text: str, net: WantedNet) -> bool:
        if _HIGH_TENSION.fullmatch(text):
            is_driven = any(pin.type not in ("passive", "input", "power_in", "power_out") for pin in net.pins)
            return len(net.pins) > 2 and not is_driven and len(self._writer.uses) == 1
        if "/" in text or not (is_ground_name(text) or is_supply_name(text)):
            return False
        if is_ground_name(text) or (text[0] in "+-" and _PLAINLY_A_RAIL.fullmatch(text)):
            return True
        # A power symbol would join every use of a reused sheet.
        has_power_pin = any(pin.type.startswith("power_") for pin in net.pins)
        is_plain = _PLAINLY_A_RAIL.fullmatch(text) is not None
        return is_plain or (has_power_pin and len(self._writer.uses) == 1)

    def _check_distinct(self) -> None:
        owners: dict[object, WantedNet] = {}
        for net, name in self.names.items():
            hidden = [text for text in hidden_power_names(net.pins) if text != name.text]
            for text in hidden:
                if text in self._globals and not self._guard.together(
                    name_key(None, text), name.key(self._sheet)
                ):
                    raise _hidden_clash(text, net.name, text)
            groups = [min(self._guard.members(old.terminal.key)) for old in net.old]
            for claim in (name.text, *hidden, *groups):
                if (other := owners.setdefault(claim, net)) is not net:
                    if isinstance(claim, str) and claim in (*hidden, *hidden_power_names(other.pins)):
                        raise _hidden_clash(claim, net.name, other.name)
                    raise InvalidArgument(
                        f"{other.name} and {net.name} would be one net.", "List their pins under one name."
                    )


def _hidden_clash(pin: str, one: str, other: str) -> InvalidArgument:
    return InvalidArgument(
        f"KiCad joins hidden power pins called {pin} to the net {pin}: that shorts {one} to {other}.",
        f"Put those pins in a net called {pin}, or use a symbol that shows its power pins.",
    )


def _hint(net: WantedNet) -> str:
    """A name for a net that was given none: after its most telling pin."""
    if not net.name.startswith(UNNAMED):
        return net.name
    pins = [(part.ref, pin) for part, number in net.new for pin in part.pins if pin.number == number]
    pins += [(old.terminal.owner_name, old.terminal.pin) for old in net.old if old.terminal.pin]
    ref, pin = max(
        pins, key=lambda one: (len(one[1].name) > 1 and not one[1].name.startswith("Pin_"), one[0][0])
    )
    return pin_label(ref, pin.name, pin.number)


def pin_label(ref: str, name: str, number: str) -> str:
    word = re.sub(r"[^\w+-]", "", name.split("/")[0])[:12]
    return f"{ref}_{word if word and not name.startswith('Pin_') else re.sub(r'[^0-9A-Za-z]', '', number)}"


def unique_name(hint: str, taken: set[str]) -> str:
    """`taken` holds case-folded names, and gains this one."""
    name, count = hint, 1
    while name.casefold() in taken:
        count += 1
        name = f"{hint}_{count}"
    taken.add(name.casefold())
    return name
