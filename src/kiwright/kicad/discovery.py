"""Finding kicad-cli, KiCad's Python, its stock libraries and the user's KiCad settings."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kiwright.base.process import find_program
from kiwright.base.text import natural_key

FLATPAK_ID = "org.kicad.KiCad"
_STOCK_FLATPAKS = {"symbols": "Symbols", "footprints": "Footprints", "template": "Templates"}


@dataclass(frozen=True)
class Machine:
    """What the search looks at, so that it can be tried on another system's layout."""

    platform: str = sys.platform
    root: Path = Path("/")
    home: Path = field(default_factory=Path.home)
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)

    def folder(self, variable: str, fallback: Path) -> Path:
        return Path(self.environ.get(variable) or fallback)

    @property
    def flatpak_roots(self) -> list[Path]:
        data = self.folder("XDG_DATA_HOME", self.home / ".local/share")
        return [data / "flatpak", self.root / "var/lib/flatpak"]


@dataclass(frozen=True)
class Installation:
    machine: Machine
    # The program itself, or for Flatpak the folder of the installed application.
    location: Path
    packaging: str = "native"

    def command(self, program: str, scratch: Path, env: Mapping[str, str]) -> list[str]:
        """How to start kicad-cli, or KiCad's Python, so that it sees the scratch folder."""
        if self.packaging == "flatpak":
            settings = [f"--env={name}={value}" for name, value in env.items()]
            return [
                "flatpak",
                "run",
                f"--command={program}",
                f"--filesystem={scratch}",
                *settings,
                FLATPAK_ID,
            ]
        return [str(self.location) if program == "kicad-cli" else program]

    def editor_command(self) -> list[str]:
        """How to start the PCB editor."""
        if self.packaging == "flatpak":
            return ["flatpak", "run", "--command=pcbnew", FLATPAK_ID]
        if self.machine.platform == "darwin":
            return [
                str(self.location.resolve().parent.parent / "Applications/pcbnew.app/Contents/MacOS/pcbnew")
            ]
        program = self.location if self.packaging == "snap" else self.location.resolve()
        return [str(program.with_name(program.name.replace("kicad-cli", "pcbnew")))]

    @property
    def is_launcher(self) -> bool:
        """Whether it only starts a KiCad that is kept elsewhere."""
        if self.packaging != "native":
            return True
        with self.location.open("rb") as program:
            return program.read(2) == b"#!"

    def pythons(self) -> list[str]:
        """The interpreters that may have KiCad's pcbnew module."""
        if self.packaging != "native":
            return ["python3"] if self.packaging == "flatpak" else []
        beside = self.location.resolve().parent
        bundled = beside.parent / "Frameworks/Python.framework/Versions/Current/bin/python3"
        places = [beside / "python.exe", bundled, beside / "python3", self.machine.root / "usr/bin/python3"]
        return list(dict.fromkeys(str(place) for place in places if place.is_file()))

    @property
    def scratch_root(self) -> Path | None:
        """A folder that its sandbox can see; None when the system's temporary folder will do."""
        sandboxed = {"snap": "snap/kicad/common/kiwright", "flatpak": f".var/app/{FLATPAK_ID}/cache/kiwright"}
        return self.machine.home / sandboxed[self.packaging] if self.packaging in sandboxed else None

    def stock_folder(self, name: str) -> Path | None:
        """Where its own `symbols`, `footprints` or `template` are."""
        places = [*self._stock_places(name)]
        return next((place for place in places if place.is_dir()), None)

    def _stock_places(self, name: str) -> Iterator[Path]:
        if self.packaging == "flatpak":
            for root in self.machine.flatpak_roots:
                library = f"runtime/{FLATPAK_ID}.Library.{_STOCK_FLATPAKS.get(name, 'Packages3D')}"
                yield from root.glob(f"{library}/*/*/active/files/{name}")
            yield self.location / "current/active/files/share/kicad" / name
        elif self.packaging == "snap":
            yield self.machine.root / "snap/kicad/current/usr/share/kicad" / name
        else:
            prefix = self.location.resolve().parent.parent
            data = "kicad-nightly" if "nightly" in self.location.name else "kicad"
            yield from (prefix / "share" / data / name, prefix / "SharedSupport" / name)
            yield from (self.machine.root / share / data / name for share in ("usr/share", "usr/local/share"))

    def settings_folder(self, major: int) -> Path:
        """The user's own KiCad settings and global library tables."""
        machine = self.machine
        if self.packaging == "flatpak":
            usual = machine.home / ".var/app" / FLATPAK_ID / "config/kicad"
        elif self.packaging == "snap":
            usual = machine.home / "snap/kicad/current/.config/kicad"
        elif machine.platform == "win32":
            usual = machine.folder("APPDATA", machine.home / "AppData/Roaming") / "kicad"
        elif machine.platform == "darwin":
            usual = machine.home / "Library/Preferences/kicad"
        else:
            usual = machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "kicad"
        return machine.folder("KICAD_CONFIG_HOME", usual) / f"{major}.0"

    def documents_folder(self, major: int) -> Path:
        """Where the Plugin and Content Manager keeps `3rdparty`."""
        machine = self.machine
        if self.packaging == "flatpak":
            return machine.home / ".var/app" / FLATPAK_ID / f"data/kicad/{major}.0"
        if machine.platform in ("win32", "darwin"):
            return machine.folder("KICAD_DOCUMENTS_HOME", machine.home / "Documents") / f"KiCad/{major}.0"
        data = machine.folder("XDG_DATA_HOME", machine.home / ".local/share")
        return machine.folder("KICAD_DOCUMENTS_HOME", data) / f"kicad/{major}.0"


def installation_at(machine: Machine, program: str | Path) -> Installation:
    location = Path(shutil.which(program, path=machine.environ.get("PATH", "")) or program).absolute()
    return Installation(
        machine, location, "snap" if location.parent.parts[-2:] == ("snap", "bin") else "native"
    )


def search_places(machine: Machine) -> list[tuple[Path, str]]:
    """Folders, and the pattern of kicad-cli below each, besides the PATH."""
    if machine.platform == "win32":
        programs = [
            machine.folder(name, machine.root / "Program Files") for name in ("ProgramFiles", "ProgramW6432")
        ]
        programs.append(machine.folder("LOCALAPPDATA", machine.home / "AppData/Local") / "Programs")
        places = [(folder, "KiCad/*/bin/kicad-cli.exe") for folder in dict.fromkeys(programs)]
        places.append((machine.home, "scoop/apps/kicad/current/bin/kicad-cli.exe"))
        return places + [(folder, "bin/kicad-cli.exe") for folder in _registered_folders()]
    if machine.platform == "darwin":
        folders = (machine.root / "Applications", machine.home / "Applications")
        bundles = ("KiCad*/KiCad.app", "KiCad*.app")
        return [(folder, f"{bundle}/Contents/MacOS/kicad-cli") for folder in folders for bundle in bundles]
    patterns = ("usr/bin/kicad-cli", "usr/local/bin/kicad-cli", "opt/kicad*/bin/kicad-cli")
    places = [(machine.root, pattern) for pattern in (*patterns, "snap/bin/kicad.kicad-cli")]
    return places + [(root, f"app/{FLATPAK_ID}") for root in machine.flatpak_roots]


def candidates(machine: Machine) -> Iterator[Installation]:
    """The one on the PATH first; then, in each place, the newest first."""
    if on_path := find_program("kicad-cli", machine.environ.get("PATH", "")):
        yield installation_at(machine, on_path)
    for folder, pattern in search_places(machine):
        for found in sorted(folder.glob(pattern), key=lambda path: natural_key(str(path)), reverse=True):
            flatpak = found.name == FLATPAK_ID
            yield Installation(machine, found, "flatpak") if flatpak else installation_at(machine, found)


def parse_version(printed: str) -> str | None:
    found = re.search(r"^\s*(\d+\.\d+\.\d+)", printed, re.MULTILINE)
    return found[1] if found else None


def _registered_folders() -> Iterator[Path]:
    """Where Windows says that KiCad's installer put it, which covers other drives."""
    if sys.platform == "win32":
        import contextlib
        import winreg

        for hive in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            for major in range(12, 8, -1):
                name = rf"SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall\KiCad {major}.0"
                with contextlib.suppress(OSError), winreg.OpenKey(hive, name) as key:
                    yield Path(winreg.QueryValueEx(key, "InstallLocation")[0])
    yield from ()
