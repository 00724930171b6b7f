"""Having KiCad rewrite a design in its own format: an older one of its own, or another program's board."""

import json
from pathlib import Path

from kiwright.base.errors import CheckFailed, InvalidFile, Unsupported
from kiwright.base.jsonio import Json
from kiwright.kicad.app import KiCad
from kiwright.kicad.netlist import read_netlist
from kiwright.kicad.scratch import Inputs, Scratch
from kiwright.kicad.scripting import run_script
from kiwright.model.blobs import Blob
from kiwright.model.dialect import STAMPS, stamp
from kiwright.model.nets import Connections
from kiwright.model.project import Design

_NO_LAYER = b'(layer "UNDEFINED")'
_RESAVE = """
if not pcbnew.SaveBoard(sys.argv[1], pcbnew.LoadBoard(sys.argv[1]), True):
    sys.exit("KiCad could not save the board")
"""
_IMPORT = """
manager = pcbnew.PCB_IO_MGR
board = manager.Load(manager.FindPluginTypeFromBoardPath(sys.argv[1]), sys.argv[1])
if board is None:
    sys.exit("the format is not one that KiCad knows")
manager.Save(manager.KICAD_SEXP, sys.argv[2], board)
"""


def upgraded_files(kicad: KiCad, design: Design) -> tuple[dict[str, bytes], list[str]]:
    """The files as this KiCad saves them, and those that it cannot upgrade. The nets must stay the same."""
    inputs = Inputs(kicad, design, schematic=design.has_schematic, board=design.has_board)
    design, project = inputs.design, design.project

    def is_old(file: str) -> bool:
        document = design.document(file)
        return stamp(document) < STAMPS[document.head].get(kicad.major, 1 << 40)

    sheets = [*filter(is_old, design.sheet_files())]
    board = [project.board_file] if design.has_board and is_old(project.board_file) else []
    # KiCad 9 has no command for schematics.
    wanted = [*board, *(design.sheet_files() if sheets and kicad.major >= 10 else [])]
    with inputs.scratch() as scratch:
        if board and kicad.major >= 10:
            scratch.cli("pcb", "upgrade", "--force", scratch.board)
        elif board:
            _run_python(scratch, _RESAVE, scratch.board)
        if sheets and kicad.major >= 10:
            scratch.cli("sch", "upgrade", "--force", scratch.schematic)
        made = {file: (scratch.folder / file).read_bytes() for file in wanted}
    made = {file: data for file, data in made.items() if data != inputs.files[file].data}
    after = design.with_files({file: Blob(data, Path(file).name) for file, data in made.items()})
    if board:
        _check_same_nets("board", design.board.connections, after.board.connections)
    if made.keys() - set(board):
        _check_same_nets("schematic", read_netlist(kicad, design), read_netlist(kicad, after))
    return made, [file for file in sheets if file not in made]


def imported_board(kicad: KiCad, source: Blob) -> tuple[bytes, list[str]]:
    """The board, and what KiCad said of it."""
    if source.name.lower().endswith(".kicad_pcb"):
        raise Unsupported(f"{source.name} is KiCad's already.", "It is a project as it is: see project_list.")
    with kicad.scratch_folder() as root:
        kicad.prepare_settings(root)
        scratch, foreign, report = (
            Scratch(kicad, root, root, "imported"),
            root / source.name,
            root / "report.json",
        )
        foreign.write_bytes(source.data)
        if kicad.major >= 10:
            options: list[str | Path] = ["--report-format", "json", "--report-file", report]
            scratch.cli("pcb", "import", *options, "--output", scratch.board, foreign, makes=scratch.board)
        else:
            _run_python(scratch, _IMPORT, foreign, scratch.board)
        said: Json = json.loads(report.read_bytes()) if report.is_file() else {}
        warnings = [*map(str, [*said.get("errors", []), *said.get("warnings", [])])]
        # What lay on a layer with no counterpart is saved in a way that KiCad itself refuses.
        board = scratch.board.read_bytes()
        if count := board.count(_NO_LAYER):
            scratch.board.write_bytes(board := board.replace(_NO_LAYER, b'(layer "Cmts.User")'))
            warnings.append(f"{count} items had no KiCad layer, and are on User.Comments.")
        # Proof that it opens.
        scratch.cli("pcb", "export", "pos", "--output", root / "places", scratch.board)
        return board, warnings


def _run_python(scratch: Scratch, script: str, *paths: Path) -> None:
    if failure := run_script(scratch.kicad, scratch.root, script, *paths):
        raise InvalidFile(
            f"KiCad {scratch.kicad.version} could not read {paths[0].name}: {failure}.",
            "Try it in KiCad's board editor.",
        )


def _check_same_nets(what: str, before: Connections, after: Connections) -> None:
    old, new = (
        {frozenset(map(str, net.pins)) for net in side.nets.values() if net.pins} for side in (before, after)
    )
    if differing := old ^ new:
        pins = ", ".join(sorted(min(differing, key=sorted))[:6])
        raise CheckFailed(
            f"KiCad's upgrade would change the {what}'s connections, at {pins}. Nothing was written.",
            "Open and save the project in KiCad instead.",
        )
