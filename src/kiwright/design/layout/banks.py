"""Which chip or regulator each decoupling capacitor stands at."""

import re
from collections import Counter
from dataclasses import dataclass

from kiwright.design.layout.circuit import SMALL_HUB, Net, Piece, Terminal

_FARADS = re.compile(r"(\d+)[.,]?(\d*)\s*([pnuµμm])(\d*)", re.IGNORECASE)
_SCALES = {"p": 1e-12, "n": 1e-9, "m": 1e-3}


@dataclass(eq=False)
class Bank:
    """Capacitors between the same two rails."""

    capacitors: list[Piece]
    serves: Piece | None


def share_out_capacitors(pieces: list[Piece]) -> list[Bank]:
    """A netlist does not say which pin a capacitor serves: the large ones go to the regulators."""
    by_rails: dict[tuple[Net, Net], list[Piece]] = {}
    for piece in pieces:
        if piece.prefix in ("C", "CP") and len(piece.terminals) == 2 and piece.tips == 2:
            supply, other = sorted((one.net for one in piece.terminals), key=lambda net: not net.is_supply)
            if supply.is_supply and other.pole and supply is not other:
                by_rails.setdefault((supply, other), []).append(piece)
    banks = []
    for (supply, _), capacitors in by_rails.items():
        left = sorted(capacitors, key=_farads)
        shares: dict[Terminal, list[Piece]] = {}
        regulators, loads = _served(supply)
        for terminal in regulators:
            if left:
                shares.setdefault(terminal, []).append(left.pop())
        wanted = Counter(terminal.piece for terminal in supply.terminals)
        for turn in range(max(wanted.values())):
            for terminal in loads:
                if left and turn < wanted[terminal.piece]:
                    shares.setdefault(terminal, []).append(left.pop(0))
        inlets = [one for one in supply.terminals if one.piece.is_inlet]
        rest = next(iter(regulators if len(left) < 3 and regulators else loads or regulators or inlets), None)
        if rest and left:
            shares.setdefault(rest, []).extend(left)
        elif left:
            banks.append(Bank(left, None))
        for terminal, share in shares.items():
            share.sort(key=pieces.index)
            is_beside = terminal.pin.direction.x != 0 or not terminal.piece.is_hub
            if (terminal.piece.tips <= SMALL_HUB and len(share) <= 4) if is_beside else len(share) == 1:
                for piece in share:
                    terminal.strand.take(next(one for one in piece.terminals if one.net is supply))
            else:
                banks.append(Bank(share, terminal.piece))
    return banks


def _farads(piece: Piece) -> float:
    found = _FARADS.search(piece.value)
    return float(f"{found[1]}.{found[2] or found[4]}") * _SCALES.get(found[3].lower(), 1e-6) if found else 0


def _served(supply: Net) -> tuple[list[Terminal], list[Terminal]]:
    """One terminal of each regulator or filter on a rail, and one of each load, the largest first."""
    regulators: dict[Piece, Terminal] = {}
    loads: dict[Piece, Terminal] = {}
    # Of an input and an enable pin on the same rail, the input.
    for terminal in sorted(supply.terminals, key=lambda one: not one.types & {"power_in", "power_out"}):
        piece = terminal.piece
        supplies = {one.net for one in piece.terminals if one.net.is_supply}
        if piece.is_hub and not piece.is_connector:
            converts = any(map(_gives_power, piece.terminals))
            if converts and piece.tips <= SMALL_HUB:
                regulators.setdefault(piece, terminal)
            elif terminal.types & {"power_in", "power_out", "passive"}:
                loads.setdefault(piece, terminal)
        elif piece.prefix == "L" or (piece.is_filter and len(supplies) == 2):
            is_output = len(supplies) == 1 or not any(one.drives for one in supply.terminals)
            if is_output and len(piece.terminals) == 2:
                regulators.setdefault(piece, terminal)
    return list(regulators.values()), sorted(loads.values(), key=lambda one: -one.piece.tips)


def _gives_power(terminal: Terminal) -> bool:
    is_output = terminal.pin.name in ("OUT", "VOUT", "VO") and terminal.net.is_supply
    return is_output or "power_out" in terminal.types or terminal.pin.name in ("SW", "LX")
