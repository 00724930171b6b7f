"""What is wrong with a bill of materials. Pure: the catalogue comes in as a function."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from kiwright.base.text import natural_key, some
from kiwright.design.bom import BomPart, field_kind, group_parts, is_lcsc_number, is_placeholder
from kiwright.design.parts.offers import Offer, number_key
from kiwright.design.parts.packages import package_of
from kiwright.design.parts.specs import needed, shortfalls

Severity = Literal["error", "warning", "info"]
_SEVERITIES = ("error", "warning", "info")
_MOST_TOLD = 5
_SYMBOL_NAMES = {f"{kind}{style}" for kind in "RCL" for style in ("", "_Small", "_US", "_Polarized")}
# What needs a catalogue.
NEEDS_CATALOGUE = "stock, and order numbers against values, ratings and packages"
# Holes, fiducials, test pads, net ties and solder jumpers are made with the board.
_NOT_BOUGHT = (
    "mountinghole",
    "fiducial",
    "testpoint_pad",
    "testpoint_thtpad",
    "nettie",
    "solderjumper",
    "symbol:",
)


class Problem(NamedTuple):
    rule: str
    severity: Severity
    refs: list[str]
    message: str


def bom_problems(
    parts: Sequence[BomPart],
    find: Callable[[BomPart], Offer | None] | None = None,
    approved: Collection[str] = (),
    boards: int = 1,
) -> list[Problem]:
    """The worst first. `find` gives a part's offer, and is None where there is no catalogue.

    `approved` holds manufacturers' part numbers; empty, it allows any.
    """
    lines = group_parts(parts_to_buy(parts))
    offers = [find(line[0]) if find else None for line in lines]
    found = [
        *_gaps(lines),
        *_contradictions(lines),
        *_spellings(lines),
        *_unapproved(lines, offers, approved),
    ]
    if find:
        found += _against_offers(lines, offers, boards)
    return sorted(found, key=lambda one: _SEVERITIES.index(one.severity))


def doubts_about_numbers(parts: Sequence[BomPart], find: Callable[[BomPart], Offer | None]) -> list[str]:
    """The order numbers that would buy another part, then those that nothing confirms."""

    def is_confirmed(part: BomPart) -> bool:
        # An entry that was found by its MPN says nothing of the LCSC number.
        offer = find(part)
        return bool(offer and (not part.lcsc or number_key(offer.number) == number_key(part.lcsc)))

    wrong = [one for one in bom_problems(parts, find) if one.rule.startswith(("wrong_", "number_reused"))]
    said = [f"Order number of {some(one.refs)}: {one.message}" for one in wrong[:_MOST_TOLD]]
    if rest := {ref for one in wrong[_MOST_TOLD:] for ref in one.refs}:
        refs = some(sorted(rest, key=natural_key))
        said.append(f"More order numbers do not fit their parts, as parts_check_bom lists: {refs}.")
    lines = group_parts(parts_to_buy(parts))
    if unconfirmed := _refs(line for line in lines if order_number(line[0]) and not is_confirmed(line[0])):
        said.append(f"No catalogue confirms their order numbers, so check them by hand: {some(unconfirmed)}.")
    return said


def parts_to_buy(parts: Iterable[BomPart]) -> list[BomPart]:
    def is_of_the_board(part: BomPart) -> bool:
        return not order_number(part) and any(name in part.footprint.casefold() for name in _NOT_BOUGHT)

    return [part for part in parts if not part.dnp and not is_of_the_board(part)]


def order_number(part: BomPart) -> str:
    return part.lcsc or part.mpn or part.supplier_number


def _refs(lines: Iterable[list[BomPart]]) -> list[str]:
    return sorted((part.ref for line in lines for part in line), key=natural_key)


def _gaps(lines: list[list[BomPart]]) -> Iterator[Problem]:
    def having(test: Callable[[BomPart], object]) -> list[str]:
        return _refs([part] for line in lines for part in line if test(part))

    def lacks_value(part: BomPart) -> bool:
        # A passive that was never given one still shows its symbol's name.
        return not order_number(part) and (is_placeholder(part.value) or part.value in _SYMBOL_NAMES)

    def bad_lcsc(part: BomPart) -> bool:
        texts = (text.strip() for name, text in part.fields.items() if field_kind(name) == "lcsc")
        return not part.lcsc and any(not (is_placeholder(text) or is_lcsc_number(text)) for text in texts)

    # A design that names no numbers at all leaves the buying to whoever builds it.
    numbered = sum(bool(order_number(line[0])) for line in lines) * 2 > len(lines)
    checks: list[tuple[str, Severity, Callable[[BomPart], object], str]] = [
        ("unannotated", "error", lambda part: part.ref.endswith("?"), "No reference number."),
        ("no_footprint", "warning", lambda part: part.on_board and not part.footprint, "No footprint."),
        ("no_value", "warning", lacks_value, "No value."),
        ("bad_number", "warning", bad_lcsc, "The LCSC field holds no LCSC number, such as C25804."),
        (
            "no_number",
            "warning" if numbered else "info",
            lambda part: not order_number(part),
            "No order number.",
        ),
    ]
    for rule, severity, test, message in checks:
        if refs := having(test):
            yield Problem(rule, severity, refs, message)


def _split(
    lines: list[list[BomPart]], same: Callable[[BomPart], Hashable], differs: Callable[[BomPart], Hashable]
) -> Iterator[list[list[BomPart]]]:
    """The lines that agree in one thing and not in another. What is empty is not compared."""
    groups: dict[Hashable, list[list[BomPart]]] = {}
    for line in lines:
        if (key := same(line[0])) and differs(line[0]):
            groups.setdefault(key, []).append(line)
    return (group for group in groups.values() if len({differs(line[0]) for line in group}) > 1)


def _size(part: BomPart) -> Hashable:
    spec = needed(part)
    return spec.unit and (spec.unit, f"{spec.value:.4g}")


def _contradictions(lines: list[list[BomPart]]) -> Iterator[Problem]:
    """A number that was copied with its symbol, and not changed with it."""
    aspects: list[tuple[str, Callable[[BomPart], Hashable], Callable[[BomPart], str]]] = [
        ("values", _size, lambda part: part.value),
        ("packages", lambda part: package_of(part.footprint), lambda part: part.package),
    ]
    told: set[tuple[str, ...]] = set()
    numbers: list[Callable[[BomPart], str]] = [lambda part: part.lcsc, lambda part: part.mpn]
    for number in numbers:
        for what, aspect, shown in aspects:
            for group in _split(lines, lambda part: number_key(number(part)), aspect):  # noqa: B023
                if (refs := tuple(_refs(group))) not in told:
                    told.add(refs)
                    said = " and ".join(dict.fromkeys(shown(line[0]) for line in group))
                    message = f"{number(group[0][0])} is given for different {what}: {said}."
                    yield Problem("number_reused", "error", list(refs), message)


def _spellings(lines: list[list[BomPart]]) -> Iterator[Problem]:
    def identity(part: BomPart) -> Hashable:
        return _size(part) and (needed(part), part.footprint)

    for group in _split(lines, identity, lambda part: part.value):
        said = " and ".join(dict.fromkeys(line[0].value for line in group))
        yield Problem("spelt_differently", "info", _refs(group), f"{said} are one value, on separate lines.")
    for group in _split(lines, identity, lambda part: number_key(order_number(part))):
        said = " and ".join(dict.fromkeys(order_number(line[0]) for line in group))
        yield Problem("could_merge", "info", _refs(group), f"{group[0][0].value} is ordered as {said}.")


def _unapproved(
    lines: list[list[BomPart]], offers: list[Offer | None], approved: Collection[str]
) -> Iterator[Problem]:
    allowed = set(map(number_key, approved))
    for line, offer in zip(lines, offers, strict=True):
        mpn = offer.mpn if offer else line[0].mpn
        if allowed and mpn and number_key(mpn) not in allowed:
            yield Problem("not_approved", "warning", _refs([line]), f"{mpn} is not an approved part.")


def _against_offers(lines: list[list[BomPart]], offers: list[Offer | None], boards: int) -> Iterator[Problem]:
    pairs = list(zip(lines, offers, strict=True))
    # A catalogue need not hold every part, so this is no fault of the design.
    if unknown := [line for line, offer in pairs if not offer and order_number(line[0])]:
        yield Problem("not_in_catalogue", "info", _refs(unknown), "Not in the catalogue, so not checked.")
    needs: Counter[Offer] = Counter()
    for line, offer in pairs:
        if offer is None:
            continue
        needs[offer] += len(line) * boards
        # Parts of one line may differ in fields such as Voltage.
        faults: dict[tuple[str, bool, str], list[str]] = {}
        for part in line:
            for fault in shortfalls(part, offer):
                faults.setdefault(fault, []).append(part.ref)
        for (aspect, certain, said), refs in faults.items():
            yield Problem(f"wrong_{aspect}", "error" if certain else "warning", refs, f"{offer.id} {said}.")
        ours, theirs = number_key(line[0].mpn), number_key(offer.mpn)
        # Suppliers add a reel's suffix.
        if ours and theirs and not (ours.startswith(theirs) or theirs.startswith(ours)):
            message = f"{offer.id} is {offer.mpn}, and the MPN field says {line[0].mpn}."
            yield Problem("wrong_mpn", "warning", _refs([line]), message)
    for offer, need in needs.items():
        if offer.stock is not None and offer.stock < need:
            message = f"{offer.id} had {offer.stock} in stock on {offer.date}, of {need} needed."
            yield Problem(
                "short_stock", "warning", _refs(line for line, one in pairs if one == offer), message
            )
