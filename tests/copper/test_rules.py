"""Each rule is shown to work by KiCad's DRC objecting."""

import json
import re

import pytest

from support.client import step
from support.judge import tally
from support.small_boards import faults, make_board, point

PARTS = [
    point(f"{net[-1]}{n}", x, y, net) for net, y in (("/x/HV_A", 5), ("B", 6.5)) for n, x in ((1, 3), (2, 17))
]
CLASS_OF = "{str(n): net.GetNetClassName() for n, net in board.GetNetsByName().items() if str(n)}"


@pytest.fixture
def routed(lab, judge):
    project, session = make_board(lab, judge, PARTS, (20, 12)), lab.connect()
    session.call("kicad_invoke", steps=[step("pcb_add_track", points=[f"{net}1", f"{net}2"]) for net in "AB"])
    return project, session


def test_limits_classes_and_severities(routed, judge):
    project, session = routed
    assert faults(judge, project) == {}
    session.call("rules_set_limits", track_width="12mil", edge_clearance=0)
    assert session.call("rules_get_limits")["track_width"] == 0.3048
    assert session.refused("rules_set_limits", clearance=200)["error_kind"] == "invalid_argument"
    made = session.call("rules_set_net_class", name="HV", nets="hv_*", clearance=0.8, track_width=0.25)
    assert made["nets"] == 1 and made["outranked_by_limits"] == {"track_width": 0.3048}
    assert faults(judge, project) == {"track_width": 2, "clearance": 2}
    assert session.call("rules_resolve_net", net="B", other="HV_A")["clearance"] == 0.8
    assert session.rows("rules_get_net_classes", name="hv") == [{"net": "/x/HV_A"}]

    session.call("rules_set_severities", severities={"Clearance": "warning", "track_width": "ignore"})
    assert session.call("rules_get_severities")["ignore"] == ["track_width"]
    assert [one["severity"] for one in judge.drc(project)] == ["warning"] * 2
    assert "clearance" in session.refused("rules_set_severities", severities={"clearence": "error"})["remedy"]

    session.call("rules_assign_nets", nets="B", net_class="HV")
    session.call("rules_assign_nets", nets="HV_A", net_class="Default")
    assert judge.on_board(project, CLASS_OF) == {"/x/HV_A": "Default", "B": "HV"}
    assert "no copper" in session.refused("rules_set_net_class", name="HV", via_drill=0.7)["message"]
    session.call("rules_delete_net_class", name="HV")
    assert faults(judge, project) == {} and len(session.rows("rules_get_net_classes")) == 1


@pytest.mark.parametrize("version", [2, 3])
def test_classes_in_the_project_files_of_older_releases(version, routed, judge):
    project, session = routed
    settings = json.loads(project.read_bytes())
    settings["net_settings"]["meta"]["version"] = version
    del settings["net_settings"]["classes"][0]["priority"]
    project.write_text(json.dumps(settings))
    session.call("rules_set_net_class", name="HV", nets="HV_*", clearance=0.8)
    written = json.loads(project.read_bytes())["net_settings"]
    assert written["meta"]["version"] == version and "priority" not in str(written)
    assert ("netclass_patterns" in written) == (version == 3)
    assert faults(judge, project) == {"clearance": 2}


def test_a_custom_rule_is_kept_only_if_kicad_applies_it(routed, lab, judge):
    project, session = routed
    file = project.with_suffix(".kicad_dru")
    original = b"(version 1)\r\n# Mine (keep)\r\n(rule old (constraint via_count (max 9)))\r\n"
    file.write_bytes(original)
    for arguments in [
        {"condition": "A.NetNam == 'B'"},
        {"constraint": "clearence"},
        {"min": None, "max": 1},
        {"layer": "In1.Cu"},
        {"name": "old"},
    ]:
        session.refused(
            "rules_add_custom", **{"name": "new", "constraint": "clearance", "min": 1} | arguments
        )
    assert file.read_bytes() == original

    name = 'a "wide" gap\\'
    session.call("rules_add_custom", name=name, constraint="clearance", min=0.8, nets="HV_A", layer="outer")
    idle = session.call(
        "rules_add_custom", name="v", constraint="disallow", value="via", condition="A.NetName != 'HV_A'"
    )
    assert idle["matches_nothing"] == ["NetName 'HV_A'"]
    assert [one["name"] for one in session.rows("rules_list_custom")] == ["old", name, "v"]
    assert faults(judge, project) == {"clearance": 2}
    assert "forbids" in session.refused("pcb_add_via", at=[10, 9], net="B")["message"]
    session.call("rules_remove_custom", names=[name, "v"])
    assert file.read_bytes() == original

    assert session.call("rules_check_custom")["verdict"] == "pass"
    file.write_bytes(
        original + b"(rule bad (constraint clearance (min 1)))\n(rule good (constraint skew (max 1mm)))"
    )
    assert list(session.call("rules_check_custom")["faults"]) == ["bad"]

    # As Notepad saves a file that has no rule yet.
    file.write_bytes(b"\xef\xbb\xbf# Mine\r\n")
    session.call("rules_add_custom", name="new", constraint="clearance", min=0.8)
    assert file.read_bytes().startswith(b"(version 1)\r\n# Mine\r\n")


@pytest.mark.slow
@pytest.mark.parametrize("condition", ["A.NetName = 'B'", "A.Width > 1"])
def test_a_condition_that_kicad_cannot_read_is_refused(condition, routed):
    project, session = routed
    session.refused("rules_add_custom", name="new", constraint="clearance", min=1, condition=condition)
    assert not project.with_suffix(".kicad_dru").exists()


@pytest.mark.slow
def test_an_exclusion_is_one_that_kicad_honours(lab, judge):
    project = lab.copy("ecc83-pp")
    sheet, session = project.with_suffix(".kicad_sch"), lab.connect()
    sheet.write_bytes(re.sub(rb"\t\(wire\r?\n.*?\n\t\)\r?\n", b"", sheet.read_bytes(), count=3, flags=re.S))
    session.call("rules_set_limits", clearance=0.6)
    for check, kind, found in (("drc", "clearance", judge.drc), ("erc", "pin_not_connected", judge.erc)):
        first, *others = session.rows(f"run_{check}", type=kind)
        session.call("rules_add_exclusion", findings=first["id"], reason="It is meant.", check=check)
        report = [one for one in found(project) if one["type"] == kind]
        assert [one["comment"] for one in report if one.get("excluded")] == ["It is meant."]
        assert len(report) == len(others) + 1
    listed = session.rows("rules_list_exclusions")
    assert [(one["check"], one["reason"]) for one in listed] == [
        ("drc", "It is meant."),
        ("erc", "It is meant."),
    ]
    session.call("rules_remove_exclusion", ids=[one["id"] for one in listed])
    assert not tally(one for one in judge.drc(project) if one.get("excluded"))
