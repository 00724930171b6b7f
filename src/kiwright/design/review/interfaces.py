"""The buses and interfaces of a design, told by the names of its nets and pins."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.rails import leaf_name
from kiwright.design.review.circuit import ENDS
from kiwright.design.review.components import functions
from kiwright.design.review.pullups import pull_ups
from kiwright.design.review.signals import ROLES, Line, line_of, pin_role
from kiwright.design.review.study import Study
from kiwright.model.nets import UNNAMED


def _named(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(.*[_.-])?({'|'.join(words)})[0-9]?([_.-].*)?")


# The lines of each kind. The first two must be there.
_KINDS: dict[str, dict[str, re.Pattern[str]]] = {
    "usb": {"d+": ROLES["usb+"], "d-": ROLES["usb-"]},
    "i2c": {"sda": ROLES["sda"], "scl": ROLES["scl"]},
    "can": {"h": ROLES["can+"], "l": ROLES["can-"]},
    "swd": {"swdio": _named("SWD?IO", "SWD(?![_.-])"), "swclk": _named("SWD?CLK"), "swo": _named("SWO")},
    "jtag": {name.lower(): _named(f"J?{name}") for name in ("TCK", "TMS", "TDI", "TDO")},
    "i2s": {"bclk": _named("BCL?K", "I2S[0-9]?_S?CK"), "ws": _named("LRCL?K", "I2S[0-9]?_WS")},
    "sd": {
        "cmd": _named("(SD|SDIO|SDMMC|E?MMC)[0-9]?_?CMD"),
        "clk": _named("(SD|SDIO|SDMMC|E?MMC)[0-9]?_?CL?K"),
    },
    "spi": {
        "mosi": _named("MOSI", "COPI", "SDI", "DI", "Q?SPI_S?D0", "D?SPI_DOUT"),
        "sck": re.compile(r"(.*[_.-])?(SCK|SCLK|SPI[0-9]?_CLK)([_.-].*)?|CLK|QSPI_CLK"),
        "miso": _named("MISO", "CIPO", "SDO", "DO", "Q?SPI_S?D1", "Q?SPI_DIN"),
        "cs": _named("N?CS[NB]?", "N?SS"),
    },
    "uart": {"tx": _named("U?(S?ART[0-9]?_?)?TXD?"), "rx": _named("U?(S?ART[0-9]?_?)?RXD?")},
}
_PAIR_OR_CAN = re.compile(r".*(CAN.*|[-+]|_[PN])")
_PAIR = re.compile(r"(.+?)(_?P|\+)")
_BIT = re.compile(r"(.*[^0-9])([0-9]{1,3})")


def find_interfaces(study: Study) -> list[Json]:
    circuit = study.circuit
    nets = [
        net
        for net in circuit.connections.nets
        if len(circuit.pins(net)) > 1 and not study.supplies.is_fixed(net)
    ]
    names = {net: _names(study, net) for net in nets}
    taken: set[str] = set()
    found = [row for kind in _KINDS for row in _of_kind(study, kind, names, taken)]
    left = [net for net in nets if net not in taken and not net.startswith(UNNAMED)]
    return [*found, *_pairs_and_buses(study, left)]


def _names(study: Study, net: str) -> list[str]:
    """Its own, and those of its pins that have one job. A flash chip's DI/IO0 still has only one."""
    pins = study.circuit.pins(net, *ENDS)
    own = [] if net.startswith(UNNAMED) else [re.sub(r"[~{}]", "", leaf_name(net).upper())]
    fixed = (
        names[0]
        for pin in pins
        if (names := functions(pin.name))
        and (len(names) == 1 or re.fullmatch(r"IO[0-3]", names[-1]))
        and (pin_role(study, pin) or not any(ROLES[role].fullmatch(names[0]) for role in ("usb+", "usb-")))
    )
    return [*own, *fixed]


def _of_kind(study: Study, kind: str, names: dict[str, list[str]], taken: set[str]) -> Iterator[Json]:
    candidates: dict[str, list[Line]] = {}
    for role, pattern in _KINDS[kind].items():
        seen = set(taken)
        for net, spelt in names.items():
            is_other = kind == "uart" and any(map(_PAIR_OR_CAN.fullmatch, spelt[:1]))
            if net not in seen and not is_other and any(map(pattern.fullmatch, spelt)):
                candidates.setdefault(role, []).append(line := line_of(study, net))
                seen.update(line.nets)
    first, second, *_ = _KINDS[kind]
    for anchor in candidates.get(first, []):
        parts = _parts(study, anchor)
        lines = {first: anchor}
        for role in (one for one in candidates if one != first):
            free = (one for one in candidates[role] if taken.isdisjoint(one.nets) and one.nets != anchor.nets)
            near = [one for one in free if parts & _parts(study, one)]
            if near:
                lines[role] = max(
                    near, key=lambda one: (len(parts & _parts(study, one)), _likeness(anchor, one))
                )
        if second in lines:
            taken.update(net for line in lines.values() for net in line.nets)
            ups = [
                f"{one.part.ref} {one.part.value}" for line in lines.values() for one in pull_ups(study, line)
            ]
            row = {"kind": kind, "nets": {role: line.nets[0] for role, line in lines.items()}}
            yield row | {"parts": sorted(parts, key=natural_key)} | present(pullups=kind == "i2c" and ups)


def _parts(study: Study, line: Line) -> set[str]:
    return {pin.ref for pin in study.circuit.pins(line.nets, *ENDS)}


def _likeness(one: Line, other: Line) -> float:
    return SequenceMatcher(None, one.nets[0], other.nets[0]).ratio()


def _pairs_and_buses(study: Study, nets: list[str]) -> Iterator[Json]:
    left = dict.fromkeys(nets)

    def row(kind: str, name: str, members: list[str], width: int) -> Json:
        parts = sorted({pin.ref for pin in study.circuit.pins(members, *ENDS)}, key=natural_key)
        return {"kind": kind, "name": name} | present(width=width > 1 and width, parts=parts[:12])

    lanes: dict[str, list[str]] = {}
    for net in nets:
        found = _PAIR.fullmatch(net)
        other = found[1] + found[2].replace("P", "N").replace("+", "-") if found else ""
        if found and other in left and net in left:
            del left[net], left[other]
            lanes.setdefault(re.sub(r"[0-9]+$", "*", found[1]), []).extend([net, other])
    for name, members in lanes.items():
        yield row("pair", name if len(members) > 2 else " ".join(members), members, len(members) // 2)
    bits: dict[str, dict[int, str]] = {}
    for net in left:
        if (found := _BIT.fullmatch(net)) and leaf_name(found[1]):
            bits.setdefault(found[1], {})[int(found[2])] = net
    for stem, numbered in bits.items():
        if len(numbered) >= 4:
            yield row("bus", f"{stem}[{min(numbered)}..{max(numbered)}]", [*numbered.values()], len(numbered))
