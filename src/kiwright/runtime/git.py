"""Reading from git, with commands that run no hook or filter and change nothing."""

import os
import subprocess
from pathlib import Path, PurePosixPath

from kiwright.base.errors import NotFound, Unsupported
from kiwright.base.process import find_program
from kiwright.model.blobs import Blob
from kiwright.model.project import Design, Project
from kiwright.runtime.workspace import OUTPUT_FOLDER


def git_output(folder: Path, *arguments: str) -> bytes | None:
    """None when git is missing or says no."""
    if (program := find_program("git")) is None:
        return None
    env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
    command = [program, "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        finished = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return finished.stdout if finished.returncode == 0 else None


def resolve_commit(folder: Path, name: str = "HEAD") -> str | None:
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    found = git_output(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return found.decode().strip() if found else None


def is_dirty(design: Design) -> bool:
    """Whether the work tree, exports aside, or this design differs from the last commit. True if in doubt."""
    folder = design.project.folder
    # Comparing files would run the repository's filters, which are programs of its own choice.
    keys = git_output(folder, "config", "--null", "--name-only", "--get-regexp", r"^filter\.") or b""
    filters = [key for key in keys.decode(errors="replace").split("\0") if key]
    if design.unsaved or any("=" in key for key in filters):
        return True
    off = [word for key in filters for word in ("-c", f"{key}=")]
    paths = [":/", f":(top,exclude,glob)**/{OUTPUT_FOLDER}/**"]
    options = ["--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"]
    return git_output(folder, *off, "status", *options, "--", *paths) != b""


def design_at_commit(project: Project, name: str) -> Design:
    commit = resolve_commit(project.folder, name)
    if commit is None:
        raise NotFound(f"git knows no commit {name[:60]!r} for this project.", "Give a hash, a tag or HEAD.")

    def read(file: str) -> Blob | None:
        project.path(file)
        data = git_output(project.folder, "cat-file", "blob", f"{commit}:./{file}")
        if data and data.startswith(b"version https://git-lfs"):
            raise Unsupported(
                f"{file} is kept in Git LFS.", "Compare with a revision or a checkpoint instead."
            )
        return None if data is None else Blob(data, PurePosixPath(file).name)

    return Design(project, read)
