"""Runs of kicad-cli that make files. They go side by side, each on its own scratch copy."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from kiwright.base.archives import pack, unpack
from kiwright.base.errors import CheckFailedToRun, Unsupported
from kiwright.base.jsonio import fingerprint
from kiwright.kicad.app import KiCad
from kiwright.kicad.scratch import Inputs
from kiwright.model.blobs import Blob
from kiwright.model.project import Design

Files = dict[str, bytes]


@dataclass(frozen=True)
class Job:
    # What follows "kicad-cli", without the output and the input.
    words: tuple[str, ...]
    # The one file that it makes; empty when it fills a folder.
    file: str = ""
    # Further files that it reads, by their paths from the project's folder.
    reads: Mapping[str, Blob] = field(default_factory=dict)
    # False when it also reads what no key covers, such as KiCad's own 3D models.
    repeatable: bool = True
    # Checks, renames or corrects what KiCad made.
    then: Callable[[Files], Files] = lambda files: files

    @property
    def reads_board(self) -> bool:
        return self.words[0] == "pcb"

    def command(self, design: Design) -> list[str]:
        """As one would type it in the project's folder."""
        source = design.project.board_file if self.reads_board else design.project.schematic_file
        return ["kicad-cli", *self.words, "--output", self.file or ".", source]


def job(command: str, *options: str | bool | None, file: str = "") -> Job:
    """Options that are not text are left out, so that `wanted and "--flag"` can stand among them."""
    return Job((*command.split(), *(one for one in options if isinstance(one, str) and one)), file)


def require_version(kicad: KiCad, major: int, what: str, otherwise: str) -> None:
    if kicad.major < major:
        raise Unsupported(
            f"{what} needs KiCad {major}; this is KiCad {kicad.version}.",
            f"{otherwise}, or use KiCad {major}.",
        )


def run_job(kicad: KiCad, design: Design, one: Job) -> Files:
    inputs = Inputs(kicad, design, schematic=not one.reads_board, board=one.reads_board)

    def run() -> Files:
        with inputs.scratch({name: blob.data for name, blob in one.reads.items()}) as scratch:
            (out := scratch.root / "out").mkdir()
            source = scratch.board if one.reads_board else scratch.schematic
            printed = scratch.cli(*one.words, "--output", out / one.file if one.file else f"{out}/", source)
            made = files_in(out)
        if not made or not all(made.values()):
            raise CheckFailedToRun(
                f"kicad-cli {' '.join(one.words[:3])} made no file: {' '.join(printed.split())[-300:]}",
                "Open the design in KiCad to see what it rejects.",
            )
        if one.words[2:3] == ("netlist",):
            made = {name: _at_home(data, scratch.folder, design) for name, data in made.items()}
        # KiCad 9 takes the name of a multi-page PDF for that of a folder.
        return {one.file: made.popitem()[1]} if one.file and len(made) == 1 else made

    if not one.repeatable:
        return one.then(run())
    read = fingerprint({name: blob.digest for name, blob in one.reads.items()})
    # A design's text may show the date.
    key = inputs.key("export", one.words, one.file, read, str(date.today()))
    return one.then(unpack(kicad.cache.get(key, lambda: pack(run(), level=0))))


def side_by_side() -> ThreadPoolExecutor:
    """A pool for runs of KiCad, which itself lets no more of them go at once than there are cores."""
    return ThreadPoolExecutor(12)


def files_in(folder: Path) -> Files:
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def _at_home(netlist: bytes, copy: Path, design: Design) -> bytes:
    """A netlist names its sources and models by their full paths."""
    for spell in (str, Path.as_posix, lambda path: str(path).replace("\\", "\\\\")):
        netlist = netlist.replace(spell(copy).encode(), spell(design.project.folder).encode())
    return netlist
