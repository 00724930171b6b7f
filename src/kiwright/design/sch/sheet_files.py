"""Names for the files of sheets, valid on every system."""

import posixpath
import re
from itertools import count

from kiwright.base.errors import Conflict, InvalidArgument
from kiwright.base.files import DEVICE_NAME
from kiwright.model.draft import Draft
from kiwright.model.sheets import SheetSymbol

SUFFIX = ".kicad_sch"
_UNPORTABLE = re.compile(rf'[\x00-\x1f<>:"|?*$]|(^|/){DEVICE_NAME}')


def with_suffix(parent_file: str, written: str) -> str:
    name = written.strip().replace("\\", "/").removesuffix(SUFFIX) + SUFFIX
    return posixpath.normpath(posixpath.join(posixpath.dirname(parent_file), name))


def new_file(draft: Draft, parent_file: str, written: str | None, name: str) -> str:
    """Beside the parent's file; named after the sheet unless the caller chose."""
    if written is None:
        stem = re.sub(r"[^\w.+-]+", "_", name.lower()).strip("_.") or "sheet"
        stem += "_sheet" * bool(_UNPORTABLE.search(f"{stem}."))
        return unused_file(draft, with_suffix(parent_file, stem).removesuffix(SUFFIX))
    file = with_suffix(parent_file, written)
    if (
        _UNPORTABLE.search(file)
        or file.startswith("/")
        or len(file) > 200
        or posixpath.basename(file) == SUFFIX
    ):
        raise InvalidArgument(
            f"{written[:60]!r} is not a file name that every system takes.",
            "Use a plain relative one, such as power.kicad_sch.",
        )
    if _is_taken(draft, file):
        raise Conflict(
            f"The file {file} exists.", "Choose another name. sch_reuse_sheet places a file that exists."
        )
    return file


def unused_file(draft: Draft, stem: str) -> str:
    names = (f"{stem}{SUFFIX}" if number == 1 else f"{stem}_{number}{SUFFIX}" for number in count(1))
    return next(name for name in names if not _is_taken(draft, name))


def _is_taken(draft: Draft, file: str) -> bool:
    """In any letter case, since Windows and macOS make no difference."""
    folder = draft.project.path(file).parent
    listed = [draft.project.file_at(path) for path in folder.glob(f"*{SUFFIX}")] + [
        one.file for one in draft.schematic.sheets
    ]
    return draft.exists(file) or file.casefold() in map(str.casefold, listed)


def set_file(box: SheetSymbol, holder: str, file: str) -> None:
    """`holder` is the file that the box is in."""
    if box.file_field:
        # Below a deep root, so that files above the project's folder are no special case.
        root = "/_" * 64
        box.file_field.set_atom(1, posixpath.relpath(f"{root}/{file}", posixpath.dirname(f"{root}/{holder}")))
