import re
from pathlib import Path

import pytest
import yaml

pytest.importorskip("socialscene.msg")

from socialscene_ros.common.process import node_class
from socialscene_ros.nodes.bringup import NODES

ROOT = Path(__file__).parents[2]
PARAMETERS = ROOT / "config" / "socialscene.yaml"


@pytest.mark.parametrize("name", NODES)
def test_the_reference_and_the_parameter_file_are_up_to_date(name):
    """If not, run scripts/write_reference.py."""
    declared = {d.name: d for d in node_class(name).declarations() if d.name != "lossless"}
    section = (ROOT / "docs" / "reference.md").read_text().split(f"## {name}\n")[1].split("## ")[0]
    documented = dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", section, re.M))
    assert documented.keys() == declared.keys()
    stored = (
        yaml.safe_load(PARAMETERS.read_text()).get(f"/**/{name}", {}).get("ros__parameters", {})
    )
    for key, value in [*stored.items(), *((k, yaml.safe_load(v)) for k, v in documented.items())]:
        assert declared[key].checked(value) == declared[key].default, key


def test_the_nodes_start_on_the_parameter_file(ros):
    nodes = ["laser_node", "tracker_node", "group_node", "play_node", "approach_node"]
    ros.start("bringup", "--params-file", PARAMETERS, nodes=nodes)
    assert ros.wait_for_diagnostic("no publisher on /scan").name == "/laser_node"
