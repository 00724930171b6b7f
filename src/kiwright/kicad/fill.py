"""Zone fill by KiCad. KiCad 9's kicad-cli cannot fill, so there its Python module does."""

from kiwright.base.errors import CheckFailedToRun
from kiwright.kicad.scratch import Inputs, Scratch
from kiwright.kicad.scripting import run_script
from kiwright.model.board import Board
from kiwright.sexpr import parse

_FILL = """
board = pcbnew.LoadBoard(sys.argv[1])
if board is None:
    sys.exit("KiCad could not load the board")
pcbnew.ZONE_FILLER(board).Fill(board.Zones())
if not pcbnew.SaveBoard(sys.argv[1], board, True):
    sys.exit("KiCad could not save the board")
"""


def fill_with_python(scratch: Scratch) -> None:
    """Refill the scratch board in place. It is saved in this KiCad's own format."""
    kicad = scratch.kicad
    if failure := run_script(kicad, scratch.root, _FILL, scratch.board):
        raise CheckFailedToRun(
            f"KiCad {kicad.version} could not fill the zones: {failure}.",
            "Check that the board opens in KiCad. KiCad 9 needs its Python scripting support; 10 does not.",
        )


class FillCache:
    """What is known about the fill of one board under one set of rules."""

    def __init__(self, inputs: Inputs) -> None:
        self._cache = inputs.kicad.cache
        self._key = Inputs(inputs.kicad, inputs.design, board=True).key("fill")

    @property
    def is_current(self) -> bool:
        """Whether the board already holds the fill that KiCad would compute."""
        return self._cache.find(f"{self._key}-current") is not None

    def mark_current(self) -> None:
        self._cache.put(f"{self._key}-current", b"yes")

    def find(self) -> bytes | None:
        """The pours as KiCad saved them after filling, inside one list."""
        return self._cache.find(self._key)

    def keep(self, scratch: Scratch) -> bytes:
        """Takes the pours from a scratch board that KiCad has filled and saved."""
        pours = Board(parse(scratch.board.read_bytes(), scratch.board.name)).pours
        kept = b"\n".join([b"(zones", *(zone.node.to_bytes() for zone in pours), b")"])
        self._cache.put(self._key, kept)
        return kept
