"""What differs between two versions of a board or a sheet, as a picture."""

import io
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

from kiwright.base.jsonio import Json
from kiwright.base.units import nm
from kiwright.design.export.exporter import with_fresh_fills
from kiwright.design.pcb import plot
from kiwright.design.pcb.describe import box_corners
from kiwright.design.pcb.picture import PIXELS, with_rulers
from kiwright.geometry.plane import Box, Point
from kiwright.kicad.app import KiCad
from kiwright.kicad.jobs import side_by_side
from kiwright.kicad.pictures import sheet_svg, svg_page, svg_to_png
from kiwright.model.blobs import same_content
from kiwright.model.board import HEADER
from kiwright.model.diff import unshared
from kiwright.model.project import Design
from kiwright.model.sheets import Sheet

# Returns the PNG, or None when both look alike, and facts about it.
Drawing = Callable[[], tuple[bytes | None, Json]]
_REMOVED, _ADDED = (220, 30, 40), (0, 160, 70)
# Of 255: smoothing differs by less where the same shapes are drawn in another order.
_NOISE = 32
_SEARCH_PIXELS = 1000


def board_changes(
    kicad: KiCad, old: Design, new: Design, layers: list[str] | None, zoom: bool
) -> tuple[bytes | None, Json]:
    boards = [one.board for one in (old, new) if one.has_board]
    usual = ("Cu", "SilkS", "Mask", "Cuts")
    wanted = layers or [name for one in boards for name in one.layer_names if name.endswith(usual)]

    shows_copper = any(layer.endswith(".Cu") for layer in wanted)
    always_empty = set.intersection(
        *({zone.id for zone in one.pours if not zone.is_filled} for one in boards)
    )

    def plots(design: Design) -> dict[str, str]:
        if not design.has_board:
            return {}
        # An edit drops the fills that it makes stale, which is no change to the design.
        if shows_copper and {zone.id for zone in design.board.pours if not zone.is_filled} - always_empty:
            design = with_fresh_fills(kicad, design)
        names = dict.fromkeys([*wanted, "Edge.Cuts"])
        found = plot.layer_plots(kicad, design, [one for one in names if one in design.board.layer_names])
        return found | {"holes": plot.hole_plot(design.board)}

    with side_by_side() as pool:
        before, after = pool.map(plots, (old.frozen(), new.frozen()))
    # What changed may lie far off the board.
    lists = (one.board.node.children() if one.has_board else [] for one in (old, new))
    changes = [one for side in unshared(*lists) for one in side if one.head not in HEADER]
    whole = plot.whole_box(boards[-1], wanted, changes)
    corners = whole.corners if whole else []
    page = Box.around(corners or plot.PAGE.corners)
    pairs = {
        layer: (plot.svg_document(before.get(layer, ""), page), plot.svg_document(after.get(layer, ""), page))
        for layer in {**before, **after}
        if layer == "Edge.Cuts" or before.get(layer) != after.get(layer)
    }
    png, facts, changed = _compared(pairs, page, zoom)
    return png, facts | {"layers": changed}


def changed_sheets(kicad: KiCad, old: Design, new: Design, zoom: bool) -> Iterator[tuple[str, Drawing]]:
    """Each use of a sheet whose file differs, by name."""
    before, after = (
        {one.path_below_root: one for one in design.schematic.sheets} if design.has_schematic else {}
        for design in (old, new)
    )

    def drawing(one: Sheet | None, other: Sheet | None) -> Drawing:
        def draw() -> tuple[bytes | None, Json]:
            svgs = [sheet and sheet_svg(kicad, design, sheet) for design, sheet in ((old, one), (new, other))]
            page = Box.around(corner for svg in svgs if svg for corner in svg_page(svg).corners)
            first, second = (svg or plot.svg_document("", page) for svg in svgs)
            return _compared({"": (first, second)}, page, zoom)[:2]

        return draw

    for path, sheet in {**before, **after}.items():
        one, other = before.get(path), after.get(path)
        if not (one and other and same_content(old.blob(one.file), new.blob(other.file))):
            yield sheet.name, drawing(one, other)


def _compared(
    pairs: dict[str, tuple[str, str]], page: Box, zoom: bool
) -> tuple[bytes | None, Json, list[str]]:
    """Also returns the names of the pairs that differ."""
    inks = {name: [_ink(svg, page, _SEARCH_PIXELS) for svg in pair] for name, pair in pairs.items()}
    differences = {name: abs(after - before) > _NOISE for name, (before, after) in inks.items()}
    changed = [name for name, where in differences.items() if where.any()]
    if not changed:
        return None, {}, []
    anywhere = np.any([differences[name] for name in changed], axis=0)
    drawn = np.any([ink > _NOISE for pair in inks.values() for ink in pair], axis=0)
    rows, columns = np.nonzero(anywhere if zoom else drawn | anywhere)
    scale = page.width / anywhere.shape[1]
    ends = ((columns.min(), rows.min()), (columns.max() + 1, rows.max() + 1))
    box = plot.framed(
        (Point(page.left + int(x * scale), page.top + int(y * scale)) for x, y in ends), nm(8), 0.05
    )
    before, after = (np.array([_ink(pair[i], box, PIXELS) for pair in pairs.values()]) for i in (0, 1))
    kept = np.minimum(before, after)
    colors = np.repeat((255 - 0.2 * kept.max(axis=0) - 0.2 * kept.mean(axis=0))[..., None], 3, axis=2)
    for color, gained in ((_REMOVED, before - after), (_ADDED, after - before)):
        most = gained.max(axis=0)
        share = np.where(most > _NOISE, np.minimum(most / 180, 1), 0)[..., None]
        colors = colors * (1 - share) + share * color
    Image.fromarray(colors.astype(np.uint8)).save(saved := io.BytesIO(), "PNG", compress_level=0)
    return with_rulers(saved.getvalue(), box), {"region": box_corners(box, 2)}, changed


def _ink(svg: str, box: Box, pixels: int) -> np.ndarray:
    """How far each pixel is from white. The pale fill of a symbol's body counts for little."""
    with Image.open(io.BytesIO(svg_to_png(svg, box, pixels))) as picture:
        return 255 - np.asarray(picture.convert("L"), dtype=np.int16)
