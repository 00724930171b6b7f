"""Plans that go from an empty workspace to a routed board."""

import os
from pathlib import Path

import yaml

from support.judge import tally

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PLANS = {
    "usb-ldo": Path(os.environ.get("KIWRIGHT_TEST_DATA", ""), "usb-ldo.plan.json"),
    "stm32": EXAMPLES / "stm32.plan.yaml",
    "power-supply": EXAMPLES / "power-supply.plan.yaml",
}


def steps_of(name):
    return yaml.safe_load(PLANS[name].read_bytes())["steps"]


def findings(judge, project):
    """What plain KiCad finds, warnings too, with the zones filled as the file has them."""
    return tally([*judge.erc(project), *judge.drc(project, parity=True, fill=False)])
