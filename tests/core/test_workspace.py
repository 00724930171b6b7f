"""Finding KiCad and the projects, and staying inside the workspace."""

import sys
from pathlib import Path

import pytest

from kiwright.base.errors import InvalidSettings
from kiwright.kicad.discovery import Machine, candidates
from kiwright.runtime.settings import load_settings
from kiwright.runtime.workspace import Workspace
from support.designs import copy_project, corpus

links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")


def test_projects_go_by_id(lab):
    lab.copy("ecc83-pp", "a/amp")
    lab.copy("ecc83-pp", "b/amp")
    lab.copy("ecc83-pp", "a/amp-backups")
    lab.copy("complex_hierarchy").unlink()
    (lab.workspace / "complex_hierarchy/complex_hierarchy.kicad_pcb").unlink()
    session = lab.connect()
    rows = {row["id"]: (row["schematic"], row["board"]) for row in session.rows("project_list")}
    assert rows == {
        "complex_hierarchy": (True, False),
        "ecc83-pp@a+amp": (True, True),
        "ecc83-pp@b+amp": (True, True),
    }
    assert "ecc83-pp@a+amp" in session.refused("project_summary")["remedy"]
    assert session.call("project_summary", project="Complex_Hierarchy")["board"] is None
    assert lab.connect(project_dir="b/amp").call("project_summary")["project"] == "ecc83-pp"
    for path in ("..", "../x", "a/amp", str(lab.workspace / "a/amp"), "C:\\x"):
        assert session.refused("project_summary", project=path)["error_kind"] == "not_permitted"
    for name in ("../x", "a/b", "", "CON", "x."):
        assert session.refused("project_create", name=name)["error_kind"] == "invalid_argument"


def test_a_board_alone_is_a_project(lab):
    project = lab.copy("ecc83-pp")
    project.with_suffix(".kicad_sch").unlink()
    project.unlink()
    session = lab.connect()
    assert session.call("graph_query", ref="R*", nets="GND")["total"] == 3
    assert session.call("run_drc")["parity"] is None


@links
def test_links_out_of_the_workspace_are_refused(lab):
    outside = copy_project(corpus()["ecc83-pp"], lab.folder / "outside")
    (lab.workspace / "linked").symlink_to(outside.parent)
    session = lab.connect()
    assert session.call("project_list")["total"] == 0
    board = lab.copy("ecc83-pp").with_suffix(".kicad_pcb")
    board.unlink()
    board.symlink_to(outside.with_suffix(".kicad_pcb"))
    assert session.refused("pcb_get_footprints")["error_kind"] == "not_permitted"
    assert session.refused("pcb_move_footprint", ref="R1", x=1)["error_kind"] == "not_permitted"


def test_a_sheet_outside_the_workspace_is_refused(lab):
    project = lab.copy("complex_hierarchy")
    project.with_name("ampli_ht.kicad_sch").rename(lab.folder / "out.kicad_sch")
    root = project.with_suffix(".kicad_sch")
    root.write_bytes(root.read_bytes().replace(b"ampli_ht.kicad_sch", b"../../out.kicad_sch"))
    assert lab.connect().refused("sch_get_components")["error_kind"] == "not_permitted"


def test_the_home_folder_is_no_workspace(monkeypatch, tmp_path):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidSettings, match="No workspace"):
        Workspace(load_settings(environ={})).projects()


def test_the_state_folder_may_not_lie_in_a_project(lab):
    folder = lab.copy("ecc83-pp").parent
    assert lab.connect(state_dir=folder / "s").refused("project_summary")["error_kind"] == "invalid_settings"


FLATPAK = "home/.local/share/flatpak"
INSTALLS = {
    "windows": (
        "win32",
        ["Program Files/KiCad/10.0/bin/kicad-cli.exe", "Program Files/KiCad/9.0/bin/kicad-cli.exe"],
        "Program Files/KiCad/10.0/share/kicad/symbols",
        "home/AppData/Roaming/kicad/10.0",
    ),
    "windows, one user": (
        "win32",
        ["home/AppData/Local/Programs/KiCad/10.0/bin/kicad-cli.exe"],
        "home/AppData/Local/Programs/KiCad/10.0/share/kicad/symbols",
        "home/AppData/Roaming/kicad/10.0",
    ),
    "macOS": (
        "darwin",
        ["Applications/KiCad/KiCad.app/Contents/MacOS/kicad-cli"],
        "Applications/KiCad/KiCad.app/Contents/SharedSupport/symbols",
        "home/Library/Preferences/kicad/10.0",
    ),
    "flatpak": (
        "linux",
        [f"{FLATPAK}/app/org.kicad.KiCad"],
        f"{FLATPAK}/runtime/org.kicad.KiCad.Library.Symbols/x86_64/stable/active/files/symbols",
        "home/.var/app/org.kicad.KiCad/config/kicad/10.0",
    ),
    "snap": (
        "linux",
        ["snap/bin/kicad.kicad-cli"],
        "snap/kicad/current/usr/share/kicad/symbols",
        "home/snap/kicad/current/.config/kicad/10.0",
    ),
}


@pytest.mark.parametrize("kind", INSTALLS)
def test_kicad_is_found_off_the_path(kind, tmp_path):
    platform, programs, symbols, settings = INSTALLS[kind]
    machine = Machine(platform, tmp_path, tmp_path / "home", {})
    assert not [one for one in candidates(machine) if one.location.is_relative_to(tmp_path)]
    for program in programs:
        (tmp_path / program).parent.mkdir(parents=True)
        (tmp_path / program).touch()
    (tmp_path / symbols).mkdir(parents=True)
    found = next(candidates(machine))
    assert (found.location, found.stock_folder("symbols")) == (tmp_path / programs[0], tmp_path / symbols)
    assert found.settings_folder(10) == tmp_path / settings
    assert (found.scratch_root is not None) == (kind in ("flatpak", "snap"))


def test_a_kicad_cli_in_the_working_folder_is_never_run(tmp_path, monkeypatch):
    for name in ("kicad-cli", "kicad-cli.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)

    def found(path):
        machine = Machine("linux", tmp_path / "root", tmp_path / "home", {"PATH": path})
        return [one.location.parent for one in candidates(machine)]

    assert found(".") == []
    assert sys.platform == "win32" or found(str(tmp_path)) == [tmp_path]
