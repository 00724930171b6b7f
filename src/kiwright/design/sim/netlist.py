"""KiCad's SPICE netlist of a design."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kiwright.base.errors import CheckFailedToRun
from kiwright.design.sch.fields import set_field
from kiwright.design.sim.cards import Card, ModelFiles
from kiwright.kicad.app import KiCad
from kiwright.kicad.scratch import Inputs
from kiwright.model.draft import Draft
from kiwright.model.project import Design
from kiwright.model.schematic import Unit

_LIBRARY_FIELDS = ("Sim.Library", "Spice_Lib_File")
_INCLUDE = re.compile(r'^\.include "(.*)"\s*$', re.MULTILINE)
_NESTED_BRACES = re.compile(r"(\{[^{}]*)\{([^{}]*)\}")


def spice_cards(kicad: KiCad, design: Design, files: ModelFiles, left_out: set[str]) -> Iterator[Card]:
    """KiCad is shown only an outline of each model file, so it follows no path and trips on no dialect."""
    design, folder = design.frozen(), design.project.folder
    names, outlines = dict[Path, str](), dict[str, bytes]()
    # What KiCad is to read in place of each path that a field holds.
    stand_ins: dict[str, str] = {}
    for unit in design.schematic.units:
        for field in () if unit.ref in left_out else _library_fields(unit):
            if (path := files.path(unit.fields[field], folder)) not in names:
                is_ibis = path.suffix.lower() == ".ibs"
                names[path] = f"kiwright-model-{len(names)}{'.ibs' if is_ibis else '.lib'}"
                outlines[names[path]] = files.read(path) if is_ibis else outline(files.cards_in(path))
            stand_ins[unit.fields[field]] = names[path]

    def export() -> bytes:
        inputs = Inputs(kicad, _as_shown(design, left_out, stand_ins), schematic=True)
        return json.dumps(_export(inputs, outlines)).encode()

    contents = {name: data.decode("latin-1") for name, data in outlines.items()}
    key = Inputs(kicad, design, schematic=True).key("spice", contents, stand_ins, sorted(left_out))
    text = json.loads(kicad.cache.get(key, export))
    originals = {name: path for path, name in names.items()}
    for index, piece in enumerate(_INCLUDE.split(text)):
        if index % 2 == 0:
            yield from files.cards(piece, folder)
        else:
            yield from files.cards_in(originals.get(piece) or files.path(piece, folder))


def _library_fields(unit: Unit) -> list[str]:
    """Those that name a file, of a symbol that is simulated."""
    fields = unit.symbol.fields
    named = [
        name for name in _LIBRARY_FIELDS if fields.get(name) and not fields[name].startswith("kicad-embed://")
    ]
    return [] if named and unit.symbol.node.flag("exclude_from_sim") else named


def _as_shown(design: Design, left_out: set[str], stand_ins: dict[str, str]) -> Design:
    draft = Draft(design, seed="spice")
    units = draft.schematic.units
    needed = {unit.symbol.node for unit in units if unit.ref not in left_out}
    for unit in {unit.symbol.node: unit for unit in units}.values():
        if unit.symbol.node not in needed:
            unit.symbol.node.set("exclude_from_sim", True, after=["unit"])
        for field in _library_fields(unit):
            set_field(unit, field, stand_ins[unit.fields[field]])
    return draft


def outline(cards: Iterable[Card]) -> bytes:
    """A library's models, and its subcircuits without their insides."""
    lines, depth = [], 0
    for card in cards:
        if depth == 0 and card.head in (".model", ".subckt"):
            text, count = card.text, 1
            while count:
                text, count = _NESTED_BRACES.subn(r"\1(\2)", text)
            lines += [text, *[".ends"] * (card.head == ".subckt")]
        depth = max(0, depth + (card.head == ".subckt") - (card.head == ".ends"))
    return "\n".join(["* Models", *lines, ""]).encode()


def _export(inputs: Inputs, outlines: dict[str, bytes]) -> str:
    kicad = inputs.kicad
    with inputs.scratch(outlines) as scratch:
        # KiCad writes what it makes of IBIS models and embedded files there.
        made, output = scratch.root / "cache", scratch.root / "netlist.cir"
        (made / "kicad" / f"{kicad.major}.0" / "ibis").mkdir(parents=True)
        words = [
            "sch",
            "export",
            "netlist",
            "--format",
            "spice",
            "--output",
            str(output),
            str(scratch.schematic),
        ]
        finished = kicad.run("kicad-cli", words, scratch.root, KICAD_CACHE_HOME=str(made))
        said = list(
            dict.fromkeys(filter(None, finished.output.replace(str(scratch.folder), "").splitlines()))
        )
        if finished.code or not output.is_file() or any("rror" in line for line in said):
            raise CheckFailedToRun(
                f"KiCad could not make a SPICE netlist: {' '.join(said[:4])[:600]}",
                "Correct those parts with sim_assign_model, or name them in `exclude`.",
            )

        def at_home(found: re.Match[str]) -> str:
            path = Path(found[1].replace("\\", "/"))
            if path.resolve().is_relative_to(made) and path.is_file():
                return path.read_text("utf-8", "replace")
            name = path.relative_to(scratch.folder) if path.is_relative_to(scratch.folder) else path
            return f'.include "{name.as_posix()}"'

        return _INCLUDE.sub(at_home, output.read_text("utf-8", "replace"))
