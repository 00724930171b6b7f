"""The bill of materials. Without a catalogue these say what they could not do."""

from typing import Annotated

from pydantic import Field

from kiwright.base.errors import InvalidArgument
from kiwright.base.jsonio import Json, present
from kiwright.runtime.arguments import Names, about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.plan.history import Version, design_of

PARTS = {Category.PARTS}
Boards = Annotated[int, Field(ge=1, le=10**7)]


@tool(tier=Tier.READ, categories=PARTS, keywords="quantities, grouped, unique parts, line items, buy")
def parts_get_bom(
    ctx: Reader,
    variant: str | None = None,
    include_dnp: bool = False,
    fields: Annotated[Names, about("Further fields to show")] | None = None,
) -> Listing[Json]:
    """The bill of materials (BOM): like parts grouped, with quantities and order numbers. Writes no file."""
    from kiwright.design.bom import bom_parts, group_parts
    from kiwright.design.parts.listing import line_row

    every = bom_parts(ctx.design, variant)
    lines = group_parts((part for part in every if include_dnp or not part.dnp), fields or ())
    unfitted = sum(part.dnp for part in every)
    counts = {"fitted": len(every) - unfitted} | present(dnp=unfitted or None)
    return Listing(lines, lambda line: line_row(line, fields or ()), counts)


@tool(
    tier=Tier.READ,
    categories=PARTS,
    keywords="bom cost, total, most expensive, per board, cost drivers, spend",
)
def parts_price_bom(ctx: Reader, boards: Boards = 1, variant: str | None = None) -> Listing[Json]:
    """What the parts of the BOM cost for a number of boards, by the local catalogue's dated prices."""
    from kiwright.design.bom import bom_parts
    from kiwright.design.parts.listing import priced

    with ctx.host.catalogues() as catalogues:
        rows, summary = priced(bom_parts(ctx.design, variant), catalogues.find, boards)
    return Listing(rows, extra=summary | catalogues.lacks)


@tool(
    tier=Tier.READ,
    categories=PARTS,
    keywords="health, audit, sourcing, availability, in stock, LCSC, lack, ready to order, orderable, "
    "complete, everything",
)
def parts_check_bom(ctx: Reader, boards: Boards = 1, variant: str | None = None) -> Listing[Json]:
    """Check the BOM: missing or reused order numbers, numbers that do not fit the value or footprint, short
    stock, unapproved parts.

    Use it before ordering; no waiver changes it. review_bom gives the same findings, to be waived.
    """
    from kiwright.design.bom import bom_parts
    from kiwright.design.parts.health import NEEDS_CATALOGUE, Problem, bom_problems
    from kiwright.model.intent import read_intent

    def row(problem: Problem) -> Json:
        more = len(problem.refs) - 30
        return problem._asdict() | {"refs": problem.refs[:30] + [f"…{more} more"] * (more > 0)}

    parts, approved = bom_parts(ctx.design, variant), read_intent(ctx.design).approved_parts
    with ctx.host.catalogues() as catalogues:
        problems = bom_problems(parts, catalogues.find if catalogues.all else None, approved, boards)
    unchecked = catalogues.lacks and {"not_checked": NEEDS_CATALOGUE} | catalogues.lacks
    return Listing(problems, row, unchecked)


@tool(
    tier=Tier.READ,
    categories=PARTS,
    keywords="compare, changed since, git commit, reorder, parts added, delta",
)
def parts_diff_bom(
    ctx: Reader,
    old: Version | None = None,
    new: Version | None = None,
    old_variant: str | None = None,
    new_variant: str | None = None,
) -> Listing[Json]:
    """How the BOM differs between two revisions or variants; each defaults to the present design."""
    from kiwright.design.bom import bom_parts
    from kiwright.design.parts.listing import differences, quantity_changes

    if not (old or new or old_variant or new_variant):
        raise InvalidArgument(
            "There is nothing to compare with.", "Give `old`, such as git:HEAD, or a variant."
        )
    before, after = (
        bom_parts(design_of(ctx, version) if version else ctx.design, variant)
        for version, variant in ((old, old_variant), (new, new_variant))
    )
    return Listing([*differences(before, after)], extra=present(to_buy=quantity_changes(before, after)))


@tool(
    tier=Tier.WRITE,
    categories=PARTS,
    keywords="set LCSC, JLCPCB, supplier, choose, use, link, attach, digikey",
)
def parts_assign_number(
    ctx: Editor,
    ref: Names,
    number: Annotated[str, about("The supplier's, such as C25804")] = "",
    mpn: str = "",
    manufacturer: str = "",
    force: bool = False,
) -> Json:
    """Give parts an order number. The catalogue fills in MPN, manufacturer and datasheet, and a part of
    another value or size is refused."""
    from kiwright.design.parts.assigning import assign
    from kiwright.design.parts.offers import Offer

    with ctx.host.catalogues() as catalogues:
        given = Offer(number.strip(), mpn.strip(), manufacturer.strip())
        return assign(ctx.draft, catalogues, ref, given, force)
