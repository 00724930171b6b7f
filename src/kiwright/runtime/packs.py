"""Tool packs: other packages' tools, imported only when a profile names them."""

from kiwright.base.errors import InvalidSettings, suggest
from kiwright.runtime.registry import TOOLS

GROUP = "kiwright.tools"
LOADED: dict[str, frozenset[str]] = {}


def load_pack(name: str) -> frozenset[str]:
    """The names of the pack's tools."""
    if (name := name.strip().lower()) not in LOADED:
        LOADED[name] = _load(name)
    return LOADED[name]


def _load(name: str) -> frozenset[str]:
    from importlib.metadata import entry_points

    installed = {entry.name.lower(): entry for entry in entry_points(group=GROUP)}
    if name not in installed:
        raise InvalidSettings(
            f"Unknown pack {name!r}.", suggest(name, installed, "Install it beside kiwright.")
        )
    known = set(TOOLS)
    try:
        installed[name].load()
    except Exception as error:
        raise InvalidSettings(f"The pack {name} failed to load: {error}.", "Upgrade or repair it.") from error
    return frozenset(TOOLS.keys() - known)
