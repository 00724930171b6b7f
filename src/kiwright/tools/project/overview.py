"""Which projects there are, what one holds, and what it needs next."""

from typing import NotRequired

from typing_extensions import TypedDict

from kiwright.base.jsonio import Json, present
from kiwright.base.units import mm
from kiwright.model.dialect import NEWEST_RELEASE, release
from kiwright.model.project import Design, Project
from kiwright.runtime.context import Context, Editor, Reader
from kiwright.runtime.executor import open_design
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.runtime.transactions import open_transactions


class ProjectRow(TypedDict):
    id: str
    folder: str
    schematic: bool
    board: bool


class Created(TypedDict):
    project: str


class Advice(TypedDict):
    reason: str
    tool: NotRequired[str]
    args: NotRequired[Json]
    not_permitted: NotRequired[str]


@tool(
    tier=Tier.READ,
    categories={Category.PROJECT},
    keywords="designs, boards, available, open project, folder, which",
)
def project_list(ctx: Context) -> Listing[ProjectRow]:
    """The KiCad projects in the workspace, with the ids that other tools take as `project`."""

    def row(project: Project) -> ProjectRow:
        return {
            "id": project.id,
            "folder": project.folder.relative_to(project.workspace).as_posix(),
            "schematic": (project.folder / project.schematic_file).is_file(),
            "board": (project.folder / project.board_file).is_file(),
        }

    for project in ctx.host.workspace.half_made() if ctx.host.policy.can_edit else ():
        open_design(ctx.host, ctx.caller, project)
    return Listing(list(ctx.host.workspace.projects().values()), row)


@tool(
    tier=Tier.WRITE,
    categories={Category.PROJECT},
    keywords="new project, blank, start, new design, new board, fresh, from scratch, begin, initialize, "
    "set up, called, named",
    creates_project=True,
)
def project_create(ctx: Editor, name: str) -> Created:
    """Create an empty project. Later steps of the same call use it."""
    from kiwright.design.new_project import create_project

    create_project(ctx.draft, min(ctx.kicad.major, NEWEST_RELEASE))
    return {"project": ctx.project.id}


@tool(
    tier=Tier.READ,
    categories={Category.PROJECT},
    keywords="status, info, design, tell about, describe, big picture, glance, state, what is this",
)
def project_summary(ctx: Reader) -> Json:
    """A project's revision, and counts of its sheets, parts and board items."""
    design = ctx.design
    summary: Json = {"project": ctx.project.id, "schematic": None, "board": None}
    if design.has_schematic:
        summary["schematic"] = dict(design.derive_from_sheets(_schematic_counts))
    if design.has_board:
        board = design.board
        summary["board"] = {
            "kicad_format": release(board.node),
            "size": (box := board.box) and [mm(box.width, 3), mm(box.height, 3)],
            "copper_layers": len(board.copper_layers),
            "footprints": len(board.footprints),
            "tracks": len(board.tracks),
            "vias": len(board.vias),
            "zones": len(board.zones),
        }
    transactions = [one.id for one in open_transactions(ctx.history, ctx.caller.owner).values()]
    return summary | {"revision": ctx.revision} | present(open_transactions=transactions)


def _schematic_counts(design: Design) -> Json:
    schematic = design.schematic
    parts = schematic.parts
    return {
        "kicad_format": release(schematic.root.document),
        "sheets": len(schematic.sheets),
        "parts": len(parts),
    } | present(
        dnp=sum(part.dnp for part in parts) or None,
        no_footprint=sum(part.on_board and not part.footprint for part in parts) or None,
        unannotated=sum(not part.annotated for part in parts) or None,
    )


@tool(
    tier=Tier.READ,
    categories={Category.SERVER, Category.PROJECT},
    keywords="todo, next step, advice, stuck, left to do, remaining, where to start, recommend, proceed",
)
def project_next_action(ctx: Reader) -> Advice:
    """The first thing that the design still needs, and the tool for it. Runs ERC and DRC."""
    reason, name, args = _first_need(ctx)
    advice: Advice = {"reason": reason}
    if name in ctx.host.policy.callable:
        advice["tool"], advice["args"] = name, args
    else:
        advice["not_permitted"] = "The tool for this needs another profile or mode: tell the user."
    return advice


def _first_need(ctx: Reader) -> tuple[str, str, Json]:
    from kiwright.kicad.checks import run_drc, run_erc

    design = ctx.design
    if design.has_schematic:
        parts = design.schematic.parts
        if not parts and not (design.has_board and design.board.footprints):
            return "The schematic has no parts.", "sch_build_circuit", {}
        if count := sum(not part.annotated for part in parts):
            return f"{count} parts have no reference number.", "sch_annotate", {}
        if count := run_erc(ctx.kicad, design).counts()["errors"]:
            return f"ERC finds {count} errors.", "run_erc", {"severity": "error"}
        if bare := [part.ref for part in parts if part.on_board and not part.footprint]:
            return f"{len(bare)} parts have no footprint.", "sch_set_fields", {"ref": bare[0]}
        if not design.has_board or not design.board.footprints:
            return "The schematic's parts are not on a board yet.", "pcb_sync_from_schematic", {}
    box = design.board.box
    if box is None:
        return "The board has no outline.", "pcb_set_outline", {}
    verdict = run_drc(ctx.kicad, design)
    counts = verdict.counts()
    if count := sum(one.blocks and one.section == "parity" for one in verdict.findings):
        return f"Board and schematic differ in {count} places.", "pcb_sync_from_schematic", {}
    if outside := [one.ref for one in design.board.footprints if one.pads and one.box.gap(box)]:
        return f"{len(outside)} footprints lie outside the outline.", "pcb_place", {"refs": outside[:50]}
    if counts["unconnected"]:
        return f"{counts['unconnected']} connections are not routed.", "pcb_route", {}
    if counts["errors"]:
        return f"DRC finds {counts['errors']} errors.", "run_drc", {"severity": "error"}
    releasing = "export_release_candidate" in ctx.host.policy.callable
    return "KiCad's checks pass.", "export_release_candidate" if releasing else "review_design", {}
