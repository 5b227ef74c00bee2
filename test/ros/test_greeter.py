"""`examples/greeter.py` and its client class, with the real group and approach nodes."""

import math
import sys

import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.common.geometry import Pose
from socialscene_core.errors import InputError
from socialscene_ros.commander import Commander
from support.arena import Arena
from support.examples import ROOT

GREETER = ROOT / "examples" / "greeter.py"


def test_the_greeter_fits_on_a_page():
    assert len(GREETER.read_text().splitlines()) <= 60


def test_the_client_names_what_is_wrong_with_a_goal(ros, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(ros.domain))
    robot = Commander(args=[])
    with pytest.raises(InputError, match="exactly one"):
        robot.join(any_group=True, any_person=True)
    assert (robot.engaged, robot.take_events()) == ([], [])
    robot.close()


def test_it_greets_a_visitor_and_a_newcomer_and_then_goes_to_someone_else(ros):
    ros.start("group_node", use_sim_time=True)
    arena = Arena(ros, Pose(6.0, 5.0, 0.0), drive="cmd_vel")
    arena.silent.add("groups")
    arena.rows = [("ann", 7.0, 5.0, math.pi), ("cy", 2.0, 5.0, 0.0)]
    engagements = ros.listen("socialscene/msg/Engagements", "socialscene/engagement")
    arena.until(lambda: engagements)  # group_node has found the robot in TF.
    greeter = ros.spawn([sys.executable, GREETER, "--seconds", 7])

    arena.until(lambda: "Hello, ann!" in greeter.output)
    assert arena.distance_from((6.0, 5.0)) == 0
    arena.rows.append(("bo", 6.7, 5.8, -2.2))
    arena.until(lambda: "Hello, cy!" in greeter.output)
    assert arena.distance_from((2.0, 5.0)) < 1.5
    lines = greeter.output.splitlines()
    assert lines[:3] == ["Hello, ann!", "Welcome, bo!", "Goodbye!"]

    arena.until(lambda: arena.moving)  # It leaves again. Ctrl-C must stop the robot.
    assert greeter.stop() == 0
    arena.until(lambda: "CANCELED" in arena.process.output and not arena.moving)
