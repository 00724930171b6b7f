"""Client configurations, prompts and tool packs."""

import json
import tomllib

import pytest
from fastmcp.client.transports import StdioTransport
from hypothesis import given
from hypothesis import strategies as st

from kiwright.base import jsonc
from kiwright.runtime.registry import TOOLS
from kiwright.server import cli
from kiwright.server.clients import CLIENTS
from kiwright.server.prompts import PROMPTS
from support.lab import SOURCE

COMMENTED = """{
\t// Mine.
\t"theme": "a // b", /* kept */
\t"%s": {
\t\t"other": {"command": "x",}, // too
\t\t"kiwright": {"env": {"MINE": "1"}, "command": "old"},
\t},
}
""".replace("\n", "\r\n")
TOML = '# Mine.\nmodel = "m"\n\n[mcp_servers.other] # too\ncommand = "x"\n'
PACK = '''
from kiwright.runtime.context import Editor, Reader
from kiwright.runtime.registry import tool
from kiwright.runtime.tiers import Category, Tier

@tool(tier=Tier.READ, categories={Category.PCB_READ})
def acme_count_pads(ctx: Reader) -> dict:
    """Count the pads."""
    return {"pads": sum(len(one.pads) for one in ctx.board.footprints)}

@tool(tier=Tier.WRITE, categories={Category.PCB_EDIT})
def acme_remove_tracks(ctx: Editor) -> None:
    """Remove all tracks."""
    ctx.board.node.remove("segment")
'''


def setup(lab, client, *flags):
    settings = ["--profile", "build", "--mode", "write", "--workspace", lab.workspace]
    return cli.main(["setup", client, *map(str, [*settings, *flags])])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_configuration_is_printed_or_merged(client, lab, capsys):
    section, is_toml = CLIENTS[client].section, client == "codex"
    load = tomllib.loads if is_toml else jsonc.load
    assert setup(lab, client) == 0 and not lab.files()
    entry = load(capsys.readouterr().out)[section]["kiwright"]
    assert entry["env"]["KICAD_MCP_OPERATING_MODE"] == "write" and entry["args"][-1] == "serve"
    file = lab.folder / ("c.toml" if is_toml else "c.json")
    file.write_bytes((TOML if is_toml else COMMENTED % section).encode())
    assert setup(lab, client, "--write", "--file", file) == 0
    text = file.read_bytes().decode()
    assert "Mine." in text and "too" in text and load(text)[section]["other"] == {"command": "x"}
    assert load(text)[section]["kiwright"] == entry | {
        "env": entry["env"] | ({} if is_toml else {"MINE": "1"})
    }
    assert setup(lab, client, "--write", "--file", file) == 0 and file.read_bytes().decode() == text
    file.write_text("{broken")
    assert setup(lab, client, "--write", "--file", file) == 2 and file.read_text() == "{broken"


def test_the_written_configuration_starts_the_server(lab):
    lab.copy("ecc83-pp")
    assert setup(lab, "Claude Code", "--write", "--state-dir", lab.state) == 0
    entry = json.loads((lab.workspace / ".mcp.json").read_bytes())["mcpServers"]["kiwright"]
    env = entry["env"] | {"PYTHONPATH": str(SOURCE)}
    session = lab.session(StdioTransport(entry["command"], entry["args"], env, keep_alive=False))
    assert session.call("sch_set_fields", ref="R1", fields={"Value": "1k"})["diff"]
    assert list(lab.state.glob("projects/*"))


texts = st.text('a"/*\\,}', max_size=4)
values = st.recursive(
    st.none() | st.integers() | texts, lambda v: st.lists(v) | st.dictionaries(texts, v), max_leaves=6
)


@given(st.dictionaries(texts, values), texts, values, st.sampled_from([None, 2]))
def test_setting_one_json_value_leaves_the_others(content, key, value, indent):
    text = f'// a, }} "\n{json.dumps(content, indent=indent)} /* }} */'
    assert jsonc.load(jsonc.with_value(text, [key], value)) == content | {key: value}


def test_completion_knows_the_callable_tools(lab):
    script = lab.run("completion", "bash", profile="default").stdout
    assert "run_drc" in script and "--workspace" in script and "sch_set_fields" not in script


def test_prompts_are_offered_where_their_tools_are_callable(lab):
    assert {name for prompt in PROMPTS.values() for name in prompt.tools} <= TOOLS.keys()

    def offered(session):
        return {one.name for one in session.portal.call(session.client.list_prompts)}

    narrow, wide = lab.connect(profile="default"), lab.connect()
    assert (offered(narrow), offered(wide)) == ({"review_design"}, PROMPTS.keys())
    rendered = wide.portal.call(wide.client.get_prompt, "auto_design", {"objective": "a {blinker}"})
    assert "a {blinker}" in rendered.messages[0].content.text
    with pytest.raises(Exception, match=r"Unknown|not found"):
        narrow.portal.call(narrow.client.get_prompt, "fix_drc")


def test_a_pack_is_loaded_only_when_a_profile_names_it(lab, monkeypatch):
    lab.copy("ecc83-pp")
    site = lab.folder / "site"
    (site / "acme-1.dist-info").mkdir(parents=True)
    (site / "acme-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    (site / "acme-1.dist-info/entry_points.txt").write_text("[kiwright.tools]\nacme = acme_tools\n")
    (site / "acme_tools.py").write_text(PACK)
    (profile := lab.folder / "mine.yaml").write_text("extends: default\npacks: [acme]\n")
    monkeypatch.chdir(site)
    assert json.loads(lab.run("call", "acme_count_pads").stdout)["error_kind"] == "not_found"
    session = lab.spawn(profile=profile, mode="readonly")
    assert session.call("acme_count_pads")["pads"] > 30
    assert session.refused("acme_remove_tracks")["error_kind"] == "not_permitted"
    assert json.loads(lab.run("call", "acme_remove_tracks", profile=profile).stdout)["diff"]["removed"][
        "track"
    ]
