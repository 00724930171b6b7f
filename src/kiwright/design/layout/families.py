"""Which hub or stage each small part serves."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kiwright.design.layout.circuit import SMALL_HUB, Piece, Strand
from kiwright.design.layout.frames import Frame, find_frames


@dataclass(eq=False)
class Family:
    """A piece and the small parts that are drawn around it."""

    head: Piece
    members: list[Piece] = field(default_factory=list)
    # The figure that begins with the head.
    frame: Frame | None = None

    @property
    def pattern(self) -> tuple[tuple[str, int], ...]:
        return pattern(self.pieces)

    @property
    def pieces(self) -> list[Piece]:
        return [*(self.frame.pieces if self.frame else [self.head]), *self.members]

    @property
    def strands(self) -> set[Strand]:
        return {strand for piece in self.pieces for strand in piece.strands}

    def is_optional(self, offered: set[Strand]) -> bool:
        """Whether it is a branch that names can join to these strands."""
        return self.is_branch and all(one.net.named for one in self.strands & offered)

    @property
    def is_branch(self) -> bool:
        """Whether it is small parts alone, which serve the pin of a hub."""
        head = self.head
        return not (head.is_hub or head.is_crystal or head.is_stage or _stands_alone(head))


def pattern(pieces: list[Piece]) -> tuple[tuple[str, int], ...]:
    """The same for each copy of a circuit."""
    return tuple(sorted((piece.prefix, piece.tips) for piece in pieces if not piece.is_flag))


def is_pair(strand: Strand) -> bool:
    """Whether it runs between two parts, with nothing else on it but parts that hang to a rail."""
    pieces = {terminal.piece for terminal in strand.terminals}
    return sum(piece.tips > 1 and not piece.hangs for piece in pieces) <= 2 or any(
        one.is_crystal for one in pieces
    )


def families(pieces: list[Piece]) -> list[Family]:
    """Each small part goes to the nearest hub. Those that reach none gather around one of their own."""
    homes = {piece: Family(piece) for piece in pieces if piece.is_hub}
    free = dict.fromkeys(piece for piece in pieces if not piece.is_hub)
    for crystal in [piece for piece in free if piece.is_crystal]:
        if len(loads := _load_parts(crystal, free)) >= 2:
            homes[crystal] = Family(crystal, loads)
            for piece in (crystal, *loads):
                del free[piece]
    framed = []
    for frame in find_frames([*free]):
        framed += frame.pieces
        homes |= dict.fromkeys(frame.pieces, Family(frame.pieces[0], frame=frame))
    free = {piece: None for piece in free if piece not in homes}
    # A transistor is a stage of its own, with its resistors around it.
    stages = [*filter(_stands_alone, free)]
    for piece in stages:
        homes[piece] = Family(piece)
        del free[piece]
    found, hubs = (
        list(dict.fromkeys(homes.values())),
        [*framed, *stages, *(piece for piece in homes if piece.is_hub)],
    )
    # A connector keeps only what hangs from its pins, unless nothing else wants the rest.
    _gather(homes, hubs, free, lambda head, piece: not head.is_connector or _is_beside(head, piece))
    _gather(homes, [piece for piece in homes if not homes[piece].head.is_crystal], free)
    for head in sorted(free, key=_as_head):
        if head in free:
            del free[head]
            found.append(homes.setdefault(head, Family(head)))
            _gather(homes, [head], free)
    order = {piece: index for index, piece in enumerate(pieces)}
    for family in found:
        family.members.sort(key=order.__getitem__)
    return sorted(found, key=lambda family: order[family.head])


def _stands_alone(piece: Piece) -> bool:
    return (piece.prefix in ("Q", "D", "LED") and piece.tips > 2) or piece.is_control


def _load_parts(crystal: Piece, free: dict[Piece, None]) -> list[Piece]:
    """Its capacitors, and any resistor across it."""
    own = {strand for strand in crystal.strands if not strand.net.pole}
    near = dict.fromkeys(one.piece for strand in crystal.strands if strand in own for one in strand.terminals)
    return [
        piece
        for piece in near
        if piece in free
        and piece.prefix in ("C", "R")
        and all(one in own or one.net.pole for one in piece.strands)
    ]


def _is_beside(connector: Piece, piece: Piece) -> bool:
    shared = [
        one.piece for strand in piece.strands if strand in connector.strands for one in strand.terminals
    ]
    # A resistor to a rail has more room at the small stage that the line feeds.
    others = [one for one in shared if one is not connector and one.tips > 1 and not one.hangs]
    has_other_home = connector.tips > 4 and others and all(one.tips <= SMALL_HUB for one in others)
    return piece.tips < 3 and bool(shared) and not (piece.prefix == "R" and piece.hangs and has_other_home)


def _as_head(piece: Piece) -> tuple[bool, ...]:
    poles = [terminal.net for terminal in piece.terminals if terminal.net.pole]
    is_filter = len(poles) == 2 and all(net.is_supply for net in poles)
    return (
        piece.tips < 3 and not piece.is_crystal,
        not is_filter,
        not any(net.is_supply for net in poles),
        bool(poles),
    )


def _drives(head: Piece, offers: dict[Family, set[Strand]]) -> bool:
    """Whether a part is in this stage's feedback, or on the way from this transistor to a connector."""
    if head.prefix == "Q":
        base = {one.strand for one in head.terminals if "input" in one.types}
        return any(family.head.is_connector for family in offers) and all(
            map(base.isdisjoint, offers.values())
        )
    outputs = {one.strand for one in head.terminals if "output" in one.types}
    return head.is_stage and all(strands <= outputs for strands in offers.values())


def _gather(
    homes: dict[Piece, Family],
    front: list[Piece],
    free: dict[Piece, None],
    takes: Callable[[Piece, Piece], bool] = lambda head, piece: True,
) -> None:
    while front:
        votes: dict[Piece, dict[Family, set[Strand]]] = {}
        for piece in front:
            for strand in piece.strands:
                for other in (terminal.piece for terminal in strand.terminals if terminal.piece in free):
                    if takes(homes[piece].head, other):
                        votes.setdefault(other, {}).setdefault(homes[piece], set()).add(strand)
        for piece, offers in votes.items():
            # On a tie it goes with what drives it, or else with the smaller hub, which has more room.
            homes[piece] = max(
                offers,
                key=lambda family: (
                    len(offers[family]),
                    _drives(family.head, offers),
                    -family.head.tips,
                ),
            )
            homes[piece].members.append(piece)
            del free[piece]
        front = list(votes)
