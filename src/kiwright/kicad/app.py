"""The KiCad that this server uses."""

import json
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kiwright.base.errors import CheckFailedToRun, KiwrightError
from kiwright.base.jsonio import fingerprint
from kiwright.base.process import Finished, run_program
from kiwright.kicad import discovery
from kiwright.kicad.cache import ResultCache
from kiwright.kicad.discovery import Installation, Machine
from kiwright.kicad.fence import Fence
from kiwright.kicad.turns import Turns
from kiwright.model.blobs import FILES

OLDEST_SUPPORTED = 9
_INSTALL = "Install KiCad 9 or later, or set KICAD_MCP_KICAD_CLI to its kicad-cli."
_STOCK_VARIABLES = {
    "SYMBOL": "symbols",
    "FOOTPRINT": "footprints",
    "TEMPLATE": "template",
    "3DMODEL": "3dmodels",
}
_VERSIONS: dict[str, bytes] = {}


class KiCad:
    """Found on first use, so that the server starts, and reads files, without it."""

    def __init__(
        self,
        cache: ResultCache,
        cli: str | None = None,
        data_dir: Path | None = None,
        timeout: float = 600,
        machine: Machine | None = None,
        turns: Turns | None = None,
        fence: Fence | None = None,
    ) -> None:
        self.fence = fence
        self.cache = cache
        self.timeout = timeout
        self._cli, self._data_dir = cli, data_dir
        self._machine = machine or Machine()
        self._turns = turns or Turns()
        self._known: tuple[Installation, str] | None = None
        self._finding = threading.Lock()

    @property
    def installation(self) -> Installation:
        return self._found[0]

    @property
    def version(self) -> str:
        return self._found[1]

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def _found(self) -> tuple[Installation, str]:
        with self._finding:
            self._known = self._known or self._find()
        return self._known

    def _find(self) -> tuple[Installation, str]:
        machine = self._machine
        if self._cli:
            named = discovery.installation_at(machine, self._cli)
            if not named.location.is_file():
                raise CheckFailedToRun(f"kicad-cli was not found at {self._cli}.", _INSTALL)
            return named, self._version_of(named)
        failure = None
        for candidate in discovery.candidates(machine):
            try:
                return candidate, self._version_of(candidate)
            except KiwrightError as error:
                failure = failure or error
        places = ", ".join(str(folder / pattern) for folder, pattern in discovery.search_places(machine))
        raise failure or CheckFailedToRun(f"kicad-cli was not found on the PATH or at {places}.", _INSTALL)

    def _version_of(self, installation: Installation) -> str:
        def ask() -> bytes:
            with self.scratch_folder(installation) as folder:
                env = _private_environment(folder)
                command = [*installation.command("kicad-cli", folder, env), "version"]
                finished = run_program(command, timeout=min(self.timeout, 30), cwd=folder, env=env)
            version = discovery.parse_version(finished.output)
            if finished.code or not version:
                printed = finished.output.strip()[-300:]
                raise CheckFailedToRun(f"kicad-cli at {location} gave no version: {printed}", _INSTALL)
            return version.encode()

        location = installation.location
        # A launcher stays the same when the KiCad behind it is upgraded, so each process asks it.
        status = location.stat()
        key = fingerprint([str(location), status.st_mtime_ns, status.st_size])
        if key not in _VERSIONS:
            _VERSIONS[key] = ask() if installation.is_launcher else self.cache.get(f"version-{key}", ask)
        version = _VERSIONS[key].decode()
        if int(version.partition(".")[0]) < OLDEST_SUPPORTED:
            raise CheckFailedToRun(f"The kicad-cli at {location} is version {version}.", _INSTALL)
        return version

    def stock_folder(self, name: str) -> Path | None:
        return self._data_dir / name if self._data_dir else self.installation.stock_folder(name)

    @property
    def settings_folder(self) -> Path:
        return self.installation.settings_folder(self.major)

    def path_variables(self) -> dict[str, str]:
        """KiCad's own, then those of the user's KiCad settings; the environment outranks both."""
        prefix = f"KICAD{self.major}"
        stock = {f"{prefix}_{kind}_DIR": self.stock_folder(name) for kind, name in _STOCK_VARIABLES.items()}
        found = {name: str(folder) for name, folder in stock.items() if folder}
        variables = {f"{prefix}_3RD_PARTY": str(self.installation.documents_folder(self.major) / "3rdparty")}
        common = FILES.read(self.settings_folder / "kicad_common.json")
        saved = ((common.json.get("environment") or {}).get("vars") or {}) if common else {}
        environ = dict(self._machine.environ)
        if self.fence:
            # A principal's library table would show any other, the server's secrets included.
            tables = (FILES.read(self.settings_folder / f"{kind}-lib-table") for kind in ("sym", "fp"))
            used = b"".join(table.data for table in tables if table).decode(errors="replace")
            environ = {
                name: value
                for name, value in environ.items()
                if name in saved or f"${{{name}}}" in used or re.match(r"KICAD\d+_", name)
            }
        variables |= found | {name: str(value) for name, value in saved.items()} | environ
        return variables | found if self._data_dir else variables

    @contextmanager
    def scratch_folder(self, installation: Installation | None = None) -> Iterator[Path]:
        parent = (installation or self.installation).scratch_root
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="kiwright-", dir=parent)).resolve()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def prepare_settings(self, scratch: Path) -> Path:
        """Private settings inside a scratch folder: the user's path variables, and English output."""
        folder = scratch / "settings" / f"{self.major}.0"
        folder.mkdir(parents=True)
        own = {name: value for name, value in self.path_variables().items() if name not in os.environ}
        common = {"environment": {"vars": own}, "system": {"language": "English"}}
        (folder / "kicad_common.json").write_text(json.dumps(common), "utf-8")
        (folder / "design-block-lib-table").write_bytes(b"(design_block_lib_table (version 7))\n")
        return folder

    def run(self, program: str, arguments: Sequence[str | Path], scratch: Path, **variables: str) -> Finished:
        env = _private_environment(scratch) | variables
        command = [*self.installation.command(program, scratch, env), *map(str, arguments)]
        with self._turns.take():
            return run_program(command, timeout=self.timeout, cwd=scratch, env=env)


def _private_environment(scratch: Path) -> dict[str, str]:
    # With its own documents folder KiCad loads none of the user's plugins.
    folders = {"KICAD_CONFIG_HOME": "settings", "KICAD_DOCUMENTS_HOME": "documents"}
    return {name: str(scratch / folder) for name, folder in folders.items()} | {
        "LANGUAGE": "en",
        "LC_ALL": "C.UTF-8",
    }
