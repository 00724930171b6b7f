"""The models in a file, and giving one to a part in the fields that KiCad reads."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kiwright.base.errors import InvalidArgument, choose
from kiwright.design.sch.fields import set_fields
from kiwright.design.sim.cards import Card, statements
from kiwright.design.sim.netlist import outline
from kiwright.design.sim.sources import source_text
from kiwright.design.sim.vetting import without_parameters
from kiwright.model.nets import choose_pin_numbers
from kiwright.model.schematic import Part, Schematic

_PINS = (
    dict.fromkeys("RCL", "+ -") | {"D": "A K", "POT": "r0 wiper r1"} | dict.fromkeys(("NPN", "PNP"), "C B E")
)
_PINS |= dict.fromkeys(("NMOS", "PMOS", "NJFET", "PJFET"), "D G S")
GENERIC = tuple(_PINS)
_TYPES = {"POT": "POT", "NPN": "GUMMELPOON", "PNP": "GUMMELPOON", "NMOS": "VDMOS", "PMOS": "VDMOS"}
_TYPES |= dict.fromkeys(("NJFET", "PJFET"), "SHICHMANHODGES")
_DEVICES = {"NJF": "NJFET", "PJF": "PJFET", "RES": "R", "CAP": "C", "IND": "L"}
# What symbols call the pins of KiCad's own op-amp, and of most vendors'.
_ALSO_CALLED = {"in+": ("+",), "in-": ("-",), "vcc": ("v+",), "vee": ("v-",), "out": ("", "~")}


class Model(NamedTuple):
    name: str
    # KiCad's name for its kind.
    device: str
    pins: list[str]


def models_in(cards: Iterable[Card]) -> list[Model]:
    found = []
    for text in statements(outline(cards).decode()):
        head, *words = without_parameters(text.replace("(", " ").replace(")", " "))
        if head.lower() == ".subckt" and words:
            found.append(Model(words[0], "SUBCKT", words[1:]))
        elif head.lower() == ".model" and len(words) > 1:
            kind = _DEVICES.get(words[1].upper(), words[1].upper())
            if kind == "VDMOS":
                kind = "PMOS" if re.search(r"\bpchan\b", text, re.IGNORECASE) else "NMOS"
            has_bulk = words[1].upper() in ("NMOS", "PMOS")
            found.append(Model(words[0], kind, _PINS.get(kind, "").split() + ["B"] * has_bulk))
    return found


def generic_model(device: str) -> Model:
    return Model("", device, _PINS[device].split())


def pin_map(part: Part, model: Model, given: Mapping[str, str] | None) -> dict[str, str]:
    """From the symbol's pin numbers to the model's pins: as given, or else by name where that is certain."""
    if not model.pins:
        raise InvalidArgument(f"KiCad cannot put a {model.device} model on a part.", "Wrap it in a .subckt.")
    own, mapped = _own_pins(part), dict[str, str]()
    if given:
        for pin, target in given.items():
            numbers = choose_pin_numbers(part.ref, pin, own)
            mapped |= dict.fromkeys(numbers[:1], choose("model pin", target, model.pins))
    elif model.device in ("R", "C", "L", "POT") and len(own) == len(model.pins):
        mapped = dict(zip(sorted(number for number, _ in own), model.pins, strict=True))
    else:
        for target in model.pins:
            names = (target.casefold(), *_ALSO_CALLED.get(target.casefold(), ()))
            if len(numbers := [number for number, name in own if name.casefold() in names]) == 1:
                mapped[numbers[0]] = target
    needed = [one for one in model.pins if one != "B" or model.device not in ("NMOS", "PMOS")]
    if len(set(mapped.values())) < len(mapped) or not set(needed) <= set(mapped.values()):
        listed = ", ".join(f"{number} ({name})" if name else number for number, name in own)
        raise InvalidArgument(
            f"Each of the model's pins needs one pin of {part.ref}. The model has {', '.join(model.pins)}; "
            f"the part has {listed}.",
            "Give `pins`. The model file's comments say which pin is which.",
        )
    return mapped


def assign(
    schematic: Schematic,
    part: Part,
    model: Model,
    file: str,
    pins: Mapping[str, str],
    params: Mapping[str, str],
) -> list[str]:
    """Returns the other parts that share its symbol."""
    for name, value in params.items():
        if not re.fullmatch(r"\w+", name) or not re.fullmatch(r"[\w.+\-{}*/]+", value.strip()):
            raise InvalidArgument(
                f"{name[:40]}={value[:40]} is no model parameter.", "Give a name and a number."
            )
    fields = {"Sim.Library": file, "Sim.Name": model.name, "Sim.Device": model.device.replace("POT", "R")}
    fields["Sim.Type"] = "" if file else _TYPES.get(model.device, "")
    fields["Sim.Params"] = " ".join(f"{name}={value.strip()}" for name, value in params.items())
    return _store(schematic, part, fields | {"Sim.Pins": " ".join(f"{pin}={to}" for pin, to in pins.items())})


def make_source(
    schematic: Schematic, part: Part, kind: str | None, waveform: str, pins: list[str] | None
) -> list[str]:
    """Without `kind` and `pins`, a part that is a source already keeps its own."""
    own, fields = _own_pins(part), part.fields
    was_current = fields.get("Sim.Device") == "I" or 'type="I"' in fields.get("Sim.Params", "")
    letter = "I" if kind == "current" or (kind is None and was_current) else "V"
    stored = {to: pin for pin, _, to in (one.partition("=") for one in fields.get("Sim.Pins", "").split())}
    named = {name: number for number, name in own}
    known = (
        [table.get(one) for one in ends] for table, ends in ((stored, "+-"), (stored, "12"), (named, "+-"))
    )
    pins = pins or next(
        ([str(one) for one in pair] for pair in known if all(pair)), ["1", "2"] * (len(own) == 2)
    )
    numbers = [choose_pin_numbers(part.ref, one, own)[0] for one in pins]
    if len(numbers) != 2 or numbers[0] == numbers[1]:
        raise InvalidArgument(f"A source needs two pins of {part.ref}.", "Give `pins`: plus, then minus.")
    plus, minus = numbers
    params = f'type="{letter}" model="{source_text(waveform)}" lib=""'
    return _store(
        schematic, part, {"Sim.Device": "SPICE", "Sim.Params": params, "Sim.Pins": f"{plus}=1 {minus}=2"}
    )


def _own_pins(part: Part) -> list[tuple[str, str]]:
    definition = part.units[0].definition
    return list(
        dict.fromkeys((pin.number, pin.name) for pin in (definition.pins(None) if definition else []))
    )


def _store(schematic: Schematic, part: Part, fields: Mapping[str, str]) -> list[str]:
    kept = {name: text for name, text in fields.items() if text}
    stale = [name for name in part.fields if name.startswith(("Sim.", "Spice_")) and name not in kept]
    for unit in part.units:
        if unit.symbol.node.flag("exclude_from_sim"):
            unit.symbol.node.set("exclude_from_sim", False)
    return set_fields(schematic, [part], kept, stale)
