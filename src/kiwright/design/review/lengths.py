"""The skew of pairs, and the lengths that the design intent limits."""

from itertools import combinations

from kiwright.design.pcb.measure import net_length, path_length
from kiwright.design.review.circuit import ENDS
from kiwright.design.review.components import Kind
from kiwright.design.review.issues import Examined, Results, Rule, Unchecked, step
from kiwright.design.review.signals import passages
from kiwright.design.review.study import Study
from kiwright.model.nets import Pin

SKEW = Rule(
    "pair_skew", "heuristic", "USB 2.0 allows 1.25 mm in a pair, faster links less (TI SPRAAR7)", True
)
TOO_LONG = Rule("net_too_long", "calculated", "The longest length that the design intent states", True)

# In mm. A designer may be making up for lengths inside a package, and USB may be only full speed.
_LIMITS = {"stated": 1.25, "fast": 3.0, "usb": 5.0, "": 10.0}


def audit(study: Study) -> Results:
    for pair, kind in study.layout.pairs.items():
        if not all(net in study.layout.tracks for net in pair):
            continue
        totals = [net_length(study.board, net) for net in pair]
        lengths = [one["length"] + one.get("via_length", 0) for one in totals]
        # With no stubs, the nets' whole lengths will do, which saves tracing most pairs.
        is_plain = all(len(study.circuit.pins(net)) == 2 for net in pair)
        is_even = is_plain and abs(lengths[0] - lengths[1]) < 1
        traced = (lengths[0], lengths[1], ()) if is_even else _least_skewed(study, pair)
        if traced is None:
            yield Unchecked("skew not measured: found no two parts to measure both tracks between", pair[0])
            continue
        yield Examined()
        plus, minus, refs = traced
        if (skew := abs(plus - minus)) > _LIMITS[kind]:
            can_tune = is_plain and study.layout.rules.pair_partner(pair[0]) == pair[1]
            is_split = any(next(passages(study, net), None) for net in pair)
            yield SKEW(
                "warning" if kind and (not is_split or skew > 2 * _LIMITS[kind]) else "info",
                f"{pair[0]} and {pair[1]} differ by {skew:.1f} mm between {' and '.join(refs)}.",
                "Lengthen the shorter, or route them together.",
                refs=refs,
                nets=pair,
                subject=pair,
                steps=[step("pcb_tune_skew", pairs=[pair[0]])] if can_tune else [],
                lengths=[round(plus, 2), round(minus, 2)],
                limit=_LIMITS[kind],
            )
    for net, said in study.intent.critical_nets.items():
        if said.impedance:
            yield Unchecked("stated impedance: compare it with calc_impedance", net)
        if said.max_length and net in study.layout.tracks:
            yield Examined()
            if (length := net_length(study.board, net)["length"]) > said.max_length:
                message = f"{net} is {length:.1f} mm long, over the stated {said.max_length:g} mm."
                yield TOO_LONG(
                    "error", message, "Move its ends closer, or route it more directly.", nets=[net]
                )


def _least_skewed(study: Study, pair: tuple[str, str]) -> tuple[float, float, tuple[str, ...]] | None:
    """Between the two parts that are farthest apart. Of a plug's two sets of pins, the better counts."""
    sides: list[dict[str, list[Pin]]] = [{}, {}]
    for side, net in zip(sides, pair, strict=True):
        for pin in study.circuit.pins(net):
            if study.pads(pin) and all(pad.net == net for pad in study.pads(pin)):
                side.setdefault(pin.ref, []).append(pin)
    # Each end is one part on both nets, or else one series part on each.
    ends = [(ref, ref) for ref in sides[0] if ref in sides[1]]
    ends.sort(key=lambda end: study.circuit.parts[end[0]].kind not in ENDS)
    series = [[ref for ref in side if (ref, ref) not in ends and _is_series(study, ref)] for side in sides]
    ends = ends[:3] + ([(series[0][0], series[1][0])] if len(series[0]) == len(series[1]) == 1 else [])
    best: list[tuple[float, float, tuple[str, ...]]] = []
    for start, end in combinations(ends, 2):
        plus, minus = (
            [
                length
                for one in side[start[n]][:2]
                for other in side[end[n]][:2]
                if (length := path_length(study.board, study.pads(one), study.pads(other))["length"])
            ]
            for n, side in enumerate(sides)
        )
        if plus and minus:
            _, first, second = min((abs(a - b), a, b) for a in plus for b in minus)
            best.append((first, second, (start[0], end[0])))
    return max(best, key=lambda one: one[0] + one[1], default=None)


def _is_series(study: Study, ref: str) -> bool:
    part = study.circuit.parts[ref]
    is_passive = part.kind in (Kind.RESISTOR, Kind.CAPACITOR, Kind.INDUCTOR)
    return is_passive and not any(map(study.supplies.is_fixed, part.nets))
