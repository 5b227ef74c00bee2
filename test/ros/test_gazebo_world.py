"""What can be checked of the Gazebo world without Gazebo."""

import sys
from types import ModuleType
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import length, rotate
from socialscene_core.errors import InputError
from socialscene_core.evaluation.approach import RunMetrics
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.sensors.laser import Legs
from socialscene_ros.nodes.gazebo_node import GazeboNode
from socialscene_ros.sim.gazebo import world
from socialscene_ros.sim.gazebo.human_models import HumanModels
from socialscene_ros.sim.gazebo.versions import newest_module
from tools.gazebo_scenario.joining import Attempt

HALL = ElementTree.parse(world.WORLD_FILE).find("world")


def numbers(element, path):
    return np.array(element.findtext(path).split(), float)


@pytest.mark.parametrize("kind", ["visual", "collision"])
def test_the_hall_at_the_lasers_height_is_the_room_that_gives_the_map(kind):
    room = reception_hall()
    points = np.random.default_rng(0).uniform(-0.09, (12.09, 9.09), (100_000, 2))
    solid = np.zeros(len(points), bool)
    for part in HALL.findall(f"model[@name='hall']/link/{kind}"):
        pose = numbers(part, "pose")
        assert not pose[3:].any()
        offsets = np.abs(
            np.column_stack([points, np.full(len(points), world.LASER_HEIGHT)]) - pose[:3]
        )
        cylinder = part.find("geometry/cylinder")
        if cylinder is None:
            solid |= (offsets < numbers(part, "geometry/box/size") / 2).all(axis=1)
        else:
            level = offsets[:, 2] < numbers(cylinder, "length") / 2
            solid |= level & (length(offsets) < numbers(cylinder, "radius"))
    assert np.array_equal(solid, room.clearance(points) < 0)


def test_the_constants_agree_with_the_world_file():
    base = HALL.find("model[@name='robot']/link[@name='base_link']")
    assert numbers(base, "sensor/pose").tolist() == [0, 0, world.LASER_HEIGHT, 0, 0, 0]
    assert numbers(base, "collision/geometry/cylinder/radius") == world.ROBOT_RADIUS
    assert numbers(HALL, "physics/max_step_size") == world.PHYSICS_STEP


def test_a_written_world_has_its_people_and_its_start_and_downloads_nothing(tmp_path):
    world.write_world(world.WorldSettings(guests=6, start=(3, 2, 1)), tmp_path / "world.sdf")
    written = ElementTree.parse(tmp_path / "world.sdf").find("world")
    assert len(written.findall("model[@name='crowd']/model")) == 6
    assert numbers(written, "model[@name='robot']/pose").tolist() == [3, 2, 0, 0, 0, 1]
    assert not written.findall(".//uri")


@pytest.mark.parametrize("start", [(6, 8.5, 0), (-3, 2, 0), (0.1, 1, 0), (1, 1)])
def test_a_start_that_the_robot_cannot_take_is_refused(start):
    with pytest.raises(InputError, match="start"):
        world.WorldSettings(start=start)


@pytest.mark.parametrize("scene", ["mingle", "tag"])
def test_the_joints_put_the_shins_where_the_gait_has_them_and_never_spin(scene):
    crowd = world.WorldSettings(scene=scene, seed=3).crowd(reception_hall(), "map")
    first = crowd.people
    legs = Legs(3)
    models = HumanModels(first, 3, world.LASER_HEIGHT)
    turned = 0.0
    legs.update(first)
    for _ in range(200):
        people = crowd.step(0.1)
        joints = models.joint_positions(people).reshape(len(people), -1)
        assert np.abs(joints[:, 2] - turned).max() < 1
        turned = joints[:, 2]
        for row, shins in enumerate(legs.update(people)[:, :2].reshape(-1, 2, 2)):
            swing, spread = joints[row, 3:].reshape(2, 2).T
            forward = 0.6 * np.tan(swing)
            sideways = 0.6 * np.tan(spread) / np.cos(swing) + (0.09, -0.09)
            placed = rotate(np.column_stack([forward, sideways]), first.yaw[row] + turned[row])
            placed += first.xy[row] + joints[row, :2]
            assert length(placed[:, None] - shins).min(axis=0).max() < 1e-6


GOOD = Attempt(
    ResultCode.JOINED, "", 1, 20.0, ["1", "2"], RunMetrics(0.5, 0.5, False, 0.28, ()), 0.4
)


@pytest.mark.parametrize(
    "change",
    [
        {"code": ResultCode.BLOCKED},
        {"member_ids": []},
        {"to_furniture": -0.01},
        {"metrics": GOOD.metrics._replace(missed=("aimed",))},
        {"metrics": GOOD.metrics._replace(closest_driven_at=0.4)},
        {"metrics": GOOD.metrics._replace(crossed=True)},
        {"metrics": GOOD.metrics._replace(fastest_near=0.35)},
    ],
)
def test_a_run_with_any_one_fault_does_not_count_as_joined(change):
    assert not GOOD.faults
    assert len(GOOD._replace(**change).faults) == 1


def test_gazebo_node_declares_that_its_parameters_are_set_only_at_the_start(ros):
    assert all(declaration.read_only for declaration in GazeboNode.declarations())
    ros.start("gazebo_node")
    assert "read-only" in ros.set_parameter("gazebo_node", "guests", 3).reason


@pytest.mark.parametrize(
    ("installed", "newest"),
    [
        (["msgs9", "msgs11", "msgs10"], "gz.msgs11"),
        (["msgs11", "msgs"], "gz.msgs"),
        (["msgs10", "msgs_tools", "transport14"], "gz.msgs10"),
    ],
)
def test_the_newest_of_gazebos_bindings_is_used(tmp_path, monkeypatch, installed, newest):
    for name in installed:
        (tmp_path / f"{name}.py").touch()
    package = ModuleType("gz")
    package.__path__ = [str(tmp_path)]
    monkeypatch.setitem(sys.modules, "gz", package)
    assert newest_module("msgs") == newest
