"""Setting the fields of many parts from a table, such as a bill of materials that was filled in."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from kiwright.base.errors import InvalidArgument, InvalidFile, KiwrightError, LimitExceeded, NotFound, choose
from kiwright.base.jsonio import Json, present
from kiwright.base.text import natural_key
from kiwright.design.sch.fields import field_name, set_field
from kiwright.design.sch.symbols import set_switches
from kiwright.model.project import Project
from kiwright.model.schematic import Part, Schematic, Unit
from kiwright.sexpr import Node

MAX_CHARACTERS = 10_000_000
_DNP = "DNP"
_REFERENCE_TITLE = re.compile(r"(ref|reference|designator|refdes|referencedesignator|partreference)s?")
# They describe a row or a part, and are no fields.
_OTHER_TITLE = re.compile(r"|qty|qnty|quantity|count|item|line|row|sheet|symbol|excludef?romb?o(m|ard)")
_RANGE = re.compile(r"(\D+)(\d{1,6})[-\u2013](?:\1)?(\d{1,6})")
_SWITCH_WORDS = dict.fromkeys(("dnp", "yes", "y", "true", "1", "x"), True)
_SWITCH_WORDS |= dict.fromkeys(("no", "n", "false", "0"), False)


class _Row(NamedTuple):
    line: int
    cells: list[str]


def table_text(project: Project, file: str) -> str:
    blob = project.read(file)
    if blob is None:
        raise NotFound(f"There is no file {file}.", "Give its path from the project's folder.")
    try:
        return blob.data.decode("utf-8")
    except UnicodeDecodeError:
        raise InvalidFile(f"{file} is not UTF-8 text.", "Save it as CSV UTF-8.") from None


def import_fields(schematic: Schematic, text: str, wanted: list[str] | None) -> Json:
    header, rows = _read(text)
    key = next(index for index, title in enumerate(header) if _is_reference_title(title))
    columns = _columns(schematic, header, key, wanted)
    # What each symbol's field is to be, and the line and part that say so.
    said: dict[tuple[Node, str], tuple[str, int, str]] = {}
    edits: list[tuple[Unit, str, str]] = []
    listed: set[str] = set()
    for line, cells in rows:
        try:
            for part in _parts(schematic, cells[key]):
                listed.add(part.ref)
                texts = {name: _meant(part, name, cells[at]) for at, name in columns.items() if cells[at]}
                for unit in schematic.sharing_units([part]):
                    for name, new in texts.items():
                        first = said.setdefault((unit.symbol.node, name), (new, line, part.ref))
                        _check_agreement(first, new, part.ref, name)
                        edits.append((unit, name, new))
        except KiwrightError as error:
            raise type(error)(f"Line {line}: {error.message}", error.remedy) from None
    due = [(unit, name, new) for unit, name, new in edits if _now(unit, name) != new]
    for unit, name, new in due:
        if name == _DNP:
            set_switches([unit], {"dnp": bool(new)})
        else:
            set_field(unit, name, new)
    changed = {unit.ref for unit, _, _ in due}
    return {"parts": len(listed), "changed": len(changed), "columns": list(columns.values())} | present(
        shared_with=sorted(changed - listed, key=natural_key)
    )


def _read(text: str) -> tuple[list[str], list[_Row]]:
    """The header is the first row with a column of references, whichever separator shows one."""
    if len(text) > MAX_CHARACTERS:
        raise LimitExceeded(f"The table passes {MAX_CHARACTERS:,} characters.", "Split it.")
    for separator in ",;\t|":
        rows = _rows(text.removeprefix("\ufeff"), separator, strict=False)
        header = next(
            (r for r in rows if sum(map(bool, r.cells)) > 1 and any(map(_is_reference_title, r.cells))), None
        )
        if header:
            width = max(index for index, title in enumerate(header.cells) if title) + 1
            after = (
                row
                for row in _rows(text.removeprefix("\ufeff"), separator, strict=True)
                if row.line > header.line
            )
            return header.cells[:width], [_fitted(row, width) for row in after if row.cells != header.cells]
    raise InvalidArgument(
        "The table has no header with a Reference column and a field.", "Start it like: Reference,Value,MPN"
    )


def _rows(text: str, separator: str, strict: bool) -> Iterator[_Row]:
    if (
        strict
        and text.count('"') % 2
        and re.search(rf'(^|{re.escape(separator)})\s*"[^"]*\Z', text, re.MULTILINE)
    ):
        raise InvalidArgument("The table ends inside a quoted cell.", "Close the quote.")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t"
    )
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("# "):
                yield _Row(reader.line_num, cells)
    except csv.Error as error:
        raise InvalidArgument(f"Line {reader.line_num} is not CSV: {error}.", "Check its quotes.") from None


def _fitted(row: _Row, width: int) -> _Row:
    if any(row.cells[width:]):
        raise InvalidArgument(
            f"Line {row.line} has more cells than the header.",
            "Put quotes around a cell that holds a separator.",
        )
    return _Row(row.line, row.cells + [""] * (width - len(row.cells)))


def _bare(title: str) -> str:
    return re.sub(r"[\W_]", "", title).casefold()


def _is_reference_title(title: str) -> bool:
    return _REFERENCE_TITLE.fullmatch(_bare(title)) is not None


def _columns(schematic: Schematic, header: list[str], key: int, wanted: list[str] | None) -> dict[int, str]:
    """The field that each column sets."""
    titles = {index: title for index, title in enumerate(header) if index != key and title}
    if wanted:
        chosen = {choose("column", name, titles.values()) for name in wanted}
        titles = {index: title for index, title in titles.items() if title in chosen}
    else:
        titles = {index: title for index, title in titles.items() if not _OTHER_TITLE.fullmatch(_bare(title))}
    known = list({name: None for unit in schematic.part_units for name in unit.symbol.fields})
    columns = {
        index: _DNP if _bare(title) == "dnp" else field_name(title, known) for index, title in titles.items()
    }
    names = [name.casefold() for name in ("Reference", *columns.values())]
    if twice := next((name for name in columns.values() if names.count(name.casefold()) > 1), None):
        raise InvalidArgument(
            f"Two columns are called {twice}.", "Keep one, or name those to use in `columns`."
        )
    if not columns:
        raise InvalidArgument("The table has no column that is a field.", "Add one, such as Value or MPN.")
    return columns


def _parts(schematic: Schematic, cell: str) -> Iterator[Part]:
    """Of a cell such as `R1, R2 R5-R8`."""
    words = re.findall(r"[^\s,;]+", re.sub(r"(?<=\d) ?([-\u2013]) ?", r"\1", cell))
    if not words:
        raise InvalidArgument("The row names no part.", "Give its reference, or delete the row.")
    for word in words:
        span = _RANGE.fullmatch(word) if word not in schematic.parts_by_ref else None
        numbers = range(int(span[2]), int(span[3]) + 1) if span else None
        for ref in (f"{span[1]}{number}" for number in numbers) if span and numbers else [word]:
            yield schematic.part(ref)


def _meant(part: Part, name: str, cell: str) -> str:
    """The field's text, where a bill of materials spells it otherwise."""
    now = part.fields.get(name, "")
    if name == _DNP:
        return _DNP * _SWITCH_WORDS[choose("DNP value", cell, _SWITCH_WORDS)]
    # An apostrophe keeps a spreadsheet from reading a formula, and ~ is KiCad's empty field.
    if cell in (now.strip(), f"'{now}", "~") or (name == "Footprint" and cell == now.partition(":")[2]):
        return now
    if name == "Footprint" and ":" not in cell:
        raise InvalidArgument(
            f"The footprint {cell[:60]} names no library.",
            "Write Library:Name, or choose the other `columns`.",
        )
    return cell


def _now(unit: Unit, name: str) -> str:
    return _DNP * unit.flag("dnp", False) if name == _DNP else unit.fields.get(name, "")


def _check_agreement(first: tuple[str, int, str], text: str, ref: str, name: str) -> None:
    earlier, line, other = first
    if earlier != text:
        why = f"{other}, which shares its symbol through a reused sheet," if other != ref else "it"
        raise InvalidArgument(
            f"{ref} gets the {name} {text[:40]!r}, but line {line} gives {why} {earlier[:40]!r}.",
            "Make them agree. sch_duplicate_sheet makes a sheet whose parts can differ.",
        )
