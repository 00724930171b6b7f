"""Fab presets: as limits, as design rules, as prices, and as files that users edit."""

import pytest

from support.judge import tally
from support.releases import add_to_board, edit_json, ignore

THIN = '(segment (start 123 108) (end 123 110) (width 0.11) (layer "F.Cu") (net 0))'
NEAR = '(segment (start 123.3 108) (end 123.3 110) (width 0.25) (layer "F.Cu") (net 1))'


def track(x, y, net):
    return f'(segment (start {x:g} {y}) (end {x:g} {y + 2}) (width 0.25) (layer "F.Cu") (net {net}))'


def limits_passed(session, fab):
    found = session.call("release_validate_fab", fab=fab)["items"]
    return {one["limit"]: one for one in found if one["severity"] == "error"}


@pytest.mark.slow
def test_a_fabs_limits_hold_whatever_the_project_says(lab, judge):
    project, session = lab.copy("ecc83-pp"), lab.connect()
    assert limits_passed(session, "jlcpcb") == {}
    add_to_board(project, THIN + NEAR)

    def allow_anything(settings):
        settings["board"]["design_settings"]["rules"]["min_track_width"] = 0.0
        settings["net_settings"]["classes"][0] |= {"clearance": 0.05, "track_width": 0.1}

    edit_json(project, allow_anything)
    assert not tally(judge.drc(project)).keys() & {"track_width", "clearance"}
    assert limits_passed(session, "pcbway") == {}

    session.call("rules_apply_fab_preset", fab="jlcpcb")
    assert tally(judge.drc(project), "error").items() >= {"track_width": 1, "clearance": 1}.items()
    default = "board.GetDesignSettings().m_NetSettings.GetDefaultNetclass().GetTrackWidth()"
    assert judge.on_board(project, default) == 127_000

    ignore(project, drc=["track_width", "clearance"])
    between_tracks = "(condition \"A.Type == 'Track' && B.Type == 'Track'\")"
    rule = f"(version 1) (rule x (constraint clearance (min 0mm)) {between_tracks})"
    project.with_suffix(".kicad_dru").write_text(rule)
    passed = limits_passed(session, None)
    assert passed.keys() == {"min_track_width", "min_clearance"}
    assert passed["min_clearance"]["message"] == "1 under 0.127 mm, down to 0.12 mm"


def test_users_edit_presets_and_add_their_own(lab):
    project, session = lab.copy("ecc83-pp"), lab.connect()
    for folder in (lab.workspace, project.parent):
        (folder / "kiwright-fabs").mkdir()
    own = "\ufeffextends: OSH Park\r\ntitle: Local\r\nlimits: {2: {min_track_width: 8 mil}}\r\n"
    (lab.workspace / "kiwright-fabs" / "Local.YML").write_bytes(own.encode())
    override = project.parent / "kiwright-fabs" / "oshpark.yaml"
    override.write_text("prices: {date: 2027-03-01, source: A quote, boards: {2: {setup: 100}}}")

    shown = session.call("rules_show_fab_preset", fab="local")
    assert shown["limits"]["2"].items() >= {"min_track_width": 0.2032, "min_clearance": 0.1524}.items()
    assert len(shown["edited_in"]) == 2 and session.call("rules_list_fab_presets")["total"] == 5
    cost = session.call("release_estimate_cost", fab="local", quantity=4)
    square_inches = cost["size"][0] * cost["size"][1] / 25.4**2
    assert cost["quantity"] == 6 and cost["total"] == pytest.approx(100 + 2 * 5 * square_inches, abs=0.02)
    assert (cost["prices_date"], cost["prices_source"]) == ("2027-03-01", "A quote") and "estimate" in cost[
        "kind"
    ]
    assert (
        session.refused("release_estimate_cost", fab="local", assembled=True)["error_kind"] == "unsupported"
    )
    assert session.call("release_estimate_cost", fab="jlcpcb", assembled=True)["costs"]["assembly"] > 0

    for text, cause in (
        ("limits: {2: {min_trace: 1}}", "min_trace"),
        ("extends: local", "itself"),
        ("", "empty"),
    ):
        override.write_text(text)
        assert cause in session.refused("rules_show_fab_preset", fab="local")["message"]
    assert "jlcpcb" in session.refused("release_validate_fab", fab="jlpcb")["remedy"]


def test_a_named_preset_needs_no_project(lab):
    session = lab.connect()
    for name in "ab":
        session.call("project_create", name=name)
    (lab.workspace / "kiwright-fabs").mkdir()
    (lab.workspace / "kiwright-fabs" / "pcbway.yaml").write_text("title: Ours")
    session = lab.connect()
    assert session.call("rules_show_fab_preset", fab="pcbway")["title"] == "Ours"
    assert "`fab`" in session.refused("rules_show_fab_preset")["remedy"]


@pytest.mark.kicad
def test_only_what_is_too_close_for_the_fab_is_a_clearance_fault(lab):
    """Not a net tie, and not the many legal gaps that could fill KiCad's list before the one that is not."""
    project, session = lab.copy("ecc83-pp"), lab.connect()
    session.call("pcb_add_footprint", footprint="NetTie:NetTie-2_SMD_Pad0.5mm", ref="NT1", at=[20, 20])
    copper = ""
    for pad, x, net in ((1, 19.5, "GND"), (2, 20.5, "Net-(P3-P1)")):
        session.call("pcb_set_pad_net", pads=f"NT1.{pad}", net=net)
        copper += track(x, 20, pad)
    copper += "".join(track(30 + 0.4 * index, 20, 1 + index % 2) for index in range(600))
    add_to_board(project, copper + track(280, 20, 1) + track(280.3, 20, 2))
    found = limits_passed(session, "jlcpcb")
    assert found["min_clearance"]["message"] == "1 under 0.127 mm, down to 0.05 mm"
