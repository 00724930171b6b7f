"""Setting a design up for simulation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from kiwright.base.errors import KiwrightError, choose
from kiwright.base.jsonio import Json, present
from kiwright.base.text import matcher
from kiwright.runtime.arguments import Names, Pattern, about
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.replies import Listing
from kiwright.runtime.tiers import Category, Tier
from kiwright.tools.sim.analyses import Trial, model_files, open_circuit

if TYPE_CHECKING:
    from kiwright.design.sim.cards import Card

_SIM = {Category.SIM}
File = Annotated[str | None, about("From the project's folder; default: KiCad's own models")]


def _library(ctx: Reader, file: str | None) -> "tuple[str, Iterator[Card]]":
    """As a part's field names it, and its cards."""
    files = model_files(ctx, anywhere=False)
    written = file or f"${{KICAD{ctx.kicad.major}_SYMBOL_DIR}}/Simulation_SPICE.sp"
    path = files.path(written, ctx.project.folder)
    is_own = path.is_relative_to(ctx.project.workspace)
    return ctx.project.file_at(path) if is_own else written, files.cards_in(path)


@tool(
    tier=Tier.READ,
    categories=_SIM,
    keywords="spice, ready, missing models, why fails, error, not run, converge",
)
def sim_check_setup(ctx: Reader, setup: Trial = None) -> Json:
    """Whether the design can be simulated: parts without a model, ground, sources and saved analyses."""
    from kiwright.design.sim import ngspice, runs
    from kiwright.design.sim.analyses import Analysis, saved_analyses
    from kiwright.design.sim.signals import named_nodes

    facts: Json = {}
    try:
        circuit = open_circuit(ctx, setup)
        facts = circuit.notes() | present(
            no_model=circuit.lacking_models,
            sources=circuit.sources,
            analyses=list(dict.fromkeys(one.card for one in saved_analyses(circuit))),
            nets=named_nodes(circuit)[:30],
        )
        program = ngspice.find(ctx.host.settings.ngspice)
        facts["ngspice"] = ngspice.version(program)
        done = runs.run(ctx.kicad.cache, program, circuit, Analysis("op", ".op"), None, 60)
    except KiwrightError as error:
        if error.kind == "cancelled":
            raise
        return {"ready": False, "problem": error.message, "remedy": error.remedy} | facts
    return {"ready": True} | facts | present(warnings=done.warnings)


@tool(tier=Tier.READ, categories=_SIM, keywords="library, subckt, vendor, pin order, opamp, contains, inside")
def sim_list_models(ctx: Reader, file: File = None, name: Pattern | None = None) -> Listing[Json]:
    """The models and subcircuits in a SPICE file, with their pins."""
    from kiwright.design.sim.models import models_in

    fits = matcher(name)
    return Listing([one._asdict() for one in models_in(_library(ctx, file)[1]) if fits(one.name)])


@tool(
    tier=Tier.WRITE,
    categories=_SIM,
    keywords="attach, link, subcircuit, subckt, lib file, diode, transistor, opamp, vendor, use, simulation",
)
def sim_assign_model(
    ctx: Editor,
    refs: Names,
    model: Annotated[str, about("In the file, or generic: R C L POT D NPN PNP NMOS PMOS NJFET PJFET")],
    file: File = None,
    pins: Annotated[dict[str, str] | None, about("Symbol's to model's; default: by name")] = None,
    params: dict[str, str] | None = None,
) -> Json:
    """Give parts a SPICE model."""
    from kiwright.design.sim import models

    if not file and model.strip().upper() in models.GENERIC:
        written, chosen = "", models.generic_model(model.strip().upper())
    else:
        written, cards = _library(ctx, file)
        found = {one.name: one for one in models.models_in(cards)}
        chosen = found[choose("model", model, found, "sim_list_models lists them.")]
    schematic, mapped, others = ctx.schematic, {}, list[str]()
    for part in map(schematic.part, refs):
        mapped[part.ref] = models.pin_map(part, chosen, pins)
        others += models.assign(schematic, part, chosen, written, mapped[part.ref], params or {})
    return {"pins": mapped} | present(also_changed=[ref for ref in others if ref not in mapped])


@tool(
    tier=Tier.WRITE,
    categories=_SIM,
    keywords="spice, stimulus, supply, signal generator, sine, pulse, square wave, dc, input, drive, "
    "amplitude, voltage source, pwl",
)
def sim_set_source(
    ctx: Editor,
    ref: str,
    waveform: Annotated[str, about('5, "AC 1", "SIN(0 1 1k)", "PULSE(0 5 0 1n 1n 1m 2m)"')],
    kind: Literal["voltage", "current"] | None = None,
    pins: Annotated[Names | None, about("Plus, then minus; default: 1 and 2")] = None,
) -> Json:
    """Make a source symbol, battery or connector give a waveform in simulations."""
    from kiwright.design.sim.models import make_source

    return present(also_changed=make_source(ctx.schematic, ctx.schematic.part(ref), kind, waveform, pins))
