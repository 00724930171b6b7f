"""Small file-system helpers."""

import os
import secrets
from pathlib import Path

from kiwright.base.errors import NotPermitted

# A pattern for the names that Windows keeps for devices, whatever suffix follows.
DEVICE_NAME = r"(?i:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)"


def confine(path: Path, root: Path) -> Path:
    """The real path, refused unless it lies inside `root`, itself a real path."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        raise NotPermitted(
            f"{path.name} lies outside the workspace.",
            "Move it inside, or set KICAD_MCP_WORKSPACE_ROOT to a folder that holds it.",
        )
    return real


def write_whole(path: Path, data: bytes) -> None:
    """Write one of our own files so that no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
