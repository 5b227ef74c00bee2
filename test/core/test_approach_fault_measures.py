"""The measures of the fault benchmark, on motions whose result is known."""

import numpy as np

from benchmarks.approach_faults.bodies import LETHAL, UNKNOWN, Bodies
from benchmarks.approach_faults.environment import FaultyEnvironment
from benchmarks.approach_faults.measures import ContactKind, ContactLog, is_with_group
from benchmarks.approach_faults.scenario import Scenario
from socialscene_core.common.geometry import Pose
from socialscene_core.common.named_arrays import concatenate

RADIUS = 0.2
PAIR = [Pose(6.0, 0.0, np.pi / 2), Pose(6.0, 1.2, -np.pi / 2)]


def test_a_straight_drive_has_the_contacts_of_all_that_is_in_its_way():
    objects = concatenate(
        Bodies.one("wall", (-2, -2), size=(0.2, 0.2), map_value=LETHAL),
        Bodies.one("box", (1, 0), size=(0.4, 0.4)),
        Bodies.one("near miss", (2, RADIUS + 0.11), radius=0.1),
        Bodies.one("unmapped glass", (3, 0), size=(0.05, 2), reflects=False),
        Bodies.one("hazard", (4, 0), size=(1, 2), reflects=False, map_value=UNKNOWN),
    )
    scenario = Scenario(frozenset(), RADIUS, Pose(0, 0, 0), objects, [PAIR], [], [])
    environment = FaultyEnvironment(0, scenario)
    for x in np.arange(0, 6, 0.1):
        environment(Pose(x, 0.0, 0.0))
    assert [(contact.body, contact.kind) for contact in environment.log.contacts] == [
        ("box", ContactKind.SHOWN),
        ("unmapped glass", ContactKind.NOT_SHOWN),
        ("hazard", ContactKind.UNKNOWN_CELLS),
        ("person", ContactKind.SHOWN),
    ]


def test_only_motion_towards_a_body_makes_a_contact():
    touching = Bodies.one("person", (0.4, 0), radius=0.25)
    for step, contacts in [(0.0, 0), (-0.01, 0), (0.01, 1)]:
        log = ContactLog(RADIUS)
        log.update(0.0, np.zeros(2), np.array([step, 0]), touching, np.array([True]))
        assert len(log.contacts) == contacts


def test_a_robot_is_with_a_group_only_if_it_is_near_and_faces_it():
    members_xy = np.array(PAIR)[:, :2]
    assert is_with_group(Pose(5.0, 0.6, 0.0), RADIUS, members_xy)
    assert not is_with_group(Pose(5.0, 0.6, np.pi / 2), RADIUS, members_xy)
    assert not is_with_group(Pose(3.0, 0.6, 0.0), RADIUS, members_xy)
