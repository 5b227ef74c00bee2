import math

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.converters import (
    HRI_IDS_TYPE,
    PEOPLE_TYPE,
    Converter,
    ConverterSettings,
    converters_by_type,
)
from socialscene_core.io.sources.sources import ReceiveTime, Sources
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People
from support.bags import people_entry

TIMES = (100 + np.arange(40) / 10).tolist()


class Rig:
    """`Sources` with a tracker, its outputs, and the problems that it reported."""

    def __init__(self, fixed_frame=""):
        self.out = []
        self.problems = []
        self.tf = TransformBuffer()
        converters = converters_by_type(ConverterSettings())
        self.sources = Sources(Tracker(), self.tf, fixed_frame, converters, self._report)

    def detect(self, t, frame, xy=(2.0, 0.0), source="a", arrival=None, name="ann"):
        _, _, message = people_entry(source, People.of(t, [name], xy))
        message.header.frame_id = frame
        arrival = t if arrival is None else arrival
        self.sources.add(source, PEOPLE_TYPE, message, ReceiveTime(arrival, arrival))
        self.process(arrival)

    def list_ids(self, topic, ids):
        message = make_message(HRI_IDS_TYPE, ids=ids)
        self.sources.add(topic, HRI_IDS_TYPE, message, ReceiveTime(0.0, 0.0))

    def name_part(self, topic, part_id):
        message = make_message("std_msgs/msg/String", data=part_id)
        self.sources.add(topic, message.__msgtype__, message, ReceiveTime(0.0, 0.0))

    def link(self, parent, child, pose=(0, 0, 0), t=None):
        self.tf.add(parent, child, t, Transform.of_pose(Pose(*pose)))

    def process(self, now):
        self.out += [output.people for output in self.sources.process(ReceiveTime(now, now))]

    @property
    def frames(self):
        return [people.frame_id for people in self.out]

    def _report(self, source, text):
        self.problems.append(f"{source}: {text}")


def test_someone_who_stands_is_still_while_the_robot_moves_and_its_tf_comes_late():
    rig = Rig()
    rig.link("base_link", "/laser", (0.2, 0, 0))
    for step, t in enumerate(TIMES):
        robot = Pose(0.05 * step, 0.0, 0.1 * step)
        laser = Transform.of_pose(robot) @ Transform((0.2, 0, 0))
        rig.detect(
            t, "/laser" if step % 2 else "laser", laser.inverse().points(np.array([3.0, 1.0]))
        )
        assert len(rig.out) == step
        rig.link("odom", "base_link", robot, t)
        rig.process(t + 0.02)
    assert (rig.frames, rig.problems) == (["odom"] * len(TIMES), [])
    assert np.vstack([people.xy for people in rig.out]) == pytest.approx(np.tile([3, 1], (40, 1)))


def test_a_frame_with_no_transform_gives_nobody_and_delays_no_other_source():
    rig = Rig()
    rig.link("odom", "laser")
    for step, t in enumerate(TIMES):
        rig.detect(t, "camera", (9, 9), source="b")
        rig.detect(t, "laser")
        assert len(rig.out) == step + 1
    assert all(people.xy.tolist() == [[2, 0]] for people in rig.out)
    assert all("'camera' to 'odom'" in text for text in rig.problems)
    assert len(rig.problems) > 30


def test_a_transform_that_has_stopped_is_not_extrapolated():
    rig = Rig()
    rig.link("odom", "laser", t=TIMES[0])
    for t in TIMES:
        rig.detect(t, "laser")
    assert len(rig.out) == 1
    assert "too old" in rig.problems[0]


def test_with_no_tf_it_tracks_in_the_sensors_frame_loses_nothing_and_says_so():
    rig = Rig()
    for t in TIMES:
        rig.detect(t, "/laser")
    assert rig.frames == ["laser"] * len(TIMES)
    assert "tracked in 'laser'" in rig.sources.fixed_frame.warning
    rig.detect(105.0, "moved")
    assert rig.frames[-1] == "moved"


def test_it_does_not_start_in_the_sensors_frame_while_tf_is_arriving():
    rig = Rig()
    for step, t in enumerate(TIMES):
        rig.detect(t, "laser")
        if step == 4:
            rig.link("base_link", "laser")
        if step >= 12:
            rig.link("odom", "base_link", t=t + 0.1)
    assert set(rig.frames) == {"odom"}
    assert rig.sources.fixed_frame.warning is None


@pytest.mark.parametrize("odom", ["odom", "robot1/odom", "odom_combined"])
def test_odometry_that_comes_much_later_takes_over_once(odom):
    rig = Rig()
    for step, t in enumerate(TIMES):
        if step == 30:
            rig.link("map", odom)
            rig.link(odom, "laser")
        rig.detect(t, "laser")
    assert rig.frames == ["laser"] * 30 + [odom] * 10


def test_a_frame_that_the_user_named_is_never_replaced():
    rig = Rig("/map")
    for t in TIMES:
        rig.detect(t, "laser")
    assert not rig.out
    assert "'laser' to 'map'" in rig.problems[0]


def test_an_optical_frame_with_no_tf_is_assumed_to_be_level():
    rig = Rig()
    rig.detect(100.0, "camera_optical_frame", (1.0, 0.7))
    rig.process(103.0)
    assert rig.frames == ["camera_optical_frame_level"]
    assert rig.out[0].xy[0] == pytest.approx([0, -1])


def test_ids_survive_a_second_source_that_is_130_ms_late():
    rig = Rig()
    for t in TIMES:
        rig.detect(t, "odom", (t - 100, 0), name="")
        rig.detect(t - 0.13, "odom", (t - 100.13, 0), source="b", arrival=t, name="")
    assert len({people.ids for people in rig.out[10:]}) == len(rig.out[-1]) == 1
    assert (np.diff([people.t for people in rig.out]) >= 0).all()


@pytest.mark.parametrize("offset", [-5.0, 1e6])
def test_a_source_on_another_clock_is_named_and_restarts_nothing(offset):
    rig = Rig()
    for t in TIMES:
        rig.detect(t, "odom")
        rig.detect(t + offset, "odom", source="b", arrival=t)
    assert [people.t for people in rig.out] == pytest.approx(TIMES)
    assert all(text.startswith("b:") and "clock" in text for text in rig.problems)


def test_two_sources_continue_at_once_when_a_bag_loops():
    rig = Rig()
    for step, t in enumerate(TIMES * 2):
        for source in "ab":
            rig.detect(t, "odom", source=source, arrival=step / 10)
    assert (len(rig.out), rig.problems) == (4 * len(TIMES), [])


def test_a_source_that_sets_no_stamps_is_timed_by_its_arrival():
    rig = Rig()
    for t in TIMES:
        rig.link("odom", "laser", (1, 0, 0), t=t)
        rig.detect(0.0, "laser", arrival=t)
    assert [people.t for people in rig.out[1:]] == TIMES[1:]


def test_a_position_that_is_not_finite_is_left_out_and_reported():
    rig = Rig()
    rig.detect(100.0, "odom", (math.inf, 0))
    assert not rig.out[0].ids
    assert "not finite" in rig.problems[0]


def test_ros4hri_prefers_the_body_and_drops_people_who_are_lost():
    rig = Rig()
    rig.list_ids("/humans/persons/tracked", ["ann", "bob", "cy"])
    rig.name_part("/humans/persons/ann/body_id", "b1")
    rig.name_part("/humans/persons/bob/face_id", "f1")
    rig.link("odom", "camera", (1, 0, 0))
    for t in TIMES:
        rig.link("camera", "body_b1", (2, 0, 1.0), t)
        rig.link("odom", "person_ann", (3, 0, -2.0), t)
        rig.link("odom", "person_gone", (8, 8, 0), t)
        if t < 101:
            rig.link("camera", "face_f1", (2, 2, 3.0), t)
        rig.process(t)
    assert rig.out[5].ids == ("ann", "bob")
    assert rig.sources.ros4hri_list("/humans/persons/tracked").ids_without_pose == ["bob", "cy"]
    assert np.c_[rig.out[5].xy, rig.out[5].yaw] == pytest.approx(np.array([[3, 0, 1], [3, 2, 3]]))
    assert rig.out[-1].ids == ("ann",)
    rig.list_ids("/humans/persons/tracked", [])
    for t in TIMES:
        rig.process(t + 4)
    assert not rig.out[-1].ids
    assert rig.out[-1].t == pytest.approx(TIMES[-1] + 4)


def test_an_empty_ros4hri_list_does_not_set_the_time_for_other_sources():
    rig = Rig("odom")
    rig.list_ids("/humans/bodies/tracked", [])
    rig.process(9000.0)
    for step, t in enumerate(TIMES):
        rig.detect(t, "odom", arrival=9000.1 + step / 10)
    assert [people.t for people in rig.out[-5:]] == pytest.approx(TIMES[-5:])


def test_an_unexpected_error_loses_only_its_own_message():
    def read(*_):
        raise IndexError("injected bug")

    rig = Rig("odom")
    rig.sources.set_converter("broken", Converter(read))
    with pytest.raises(IndexError, match="injected bug"):
        rig.detect(TIMES[0], "odom", source="broken")
    for t in TIMES[1:4]:
        rig.detect(t, "odom")
    assert len(rig.out) == 3
