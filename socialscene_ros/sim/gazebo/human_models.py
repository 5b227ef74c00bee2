"""People for Gazebo: puppets whose joints follow one of our simulated crowds.

Each stands on two sliders and a turntable, and swings two legs from the hips. So a single
`JointTrajectory`, which every release of `ros_gz_bridge` carries, moves everybody.
"""

from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, rotate, wrap
from socialscene_core.scene import People
from socialscene_core.simulation.sensors.laser import Legs
from socialscene_core.visualization.colors import INK, Color, group_colors

MODEL = "crowd"

_HIP_HEIGHT, _HIP_WIDTH = 0.9, 0.18
_SIDES = {"left": 1, "right": -1}
_SKIN: Color = (0.85, 0.66, 0.52)
_WHITE: Color = (0.98, 0.98, 0.98)

# Each link has its mass at its joint, so that no joint disturbs another, and a light one serves.
_BODY, _LIMB = 1.0, 0.001
# Shares of an error in speed that a joint mends in a physics step, and of one in place a second.
_SPEED_GAIN, _PLACE_GAIN = 0.8, 8.0


class _Joint(NamedTuple):
    name: str
    kind: str
    parent: str
    child: str
    axis: str
    load: float  # The mass or the inertia that it moves.


class HumanModels:
    """The joints are at zero where `people` first stand. Shins are placed at `laser_height`."""

    def __init__(self, people: People, seed: int, laser_height: float) -> None:
        self._first = self._last = people
        self._legs, self._shin_drop = Legs(seed), _HIP_HEIGHT - laser_height
        self._leg_radii = self._legs.update(people)[::2, 2]
        self._turned = np.zeros(len(people))
        self._joints = [joint for name in people.ids for joint in _joints(name)]
        self.joint_names = [joint.name for joint in self._joints]

    def positions(self, people: People) -> Floats:
        """Every joint's position, in the order of `joint_names`. Call it in order of time."""
        self._turned += wrap(people.yaw - self._last.yaw)
        self._last = people
        shins = self._legs.update(people)[:, :2].reshape(-1, 2, 2) - people.xy[:, None]
        shins = np.array([rotate(pair, -yaw) for pair, yaw in zip(shins, people.yaw, strict=True)])
        # `Legs` names its two by the course, which is not the facing of someone who backs away.
        shins *= np.where(shins[:, :1, 1:] < 0, -1, 1)
        ahead, aside = shins[..., 0], shins[..., 1] - np.array([0.5, -0.5]) * _HIP_WIDTH
        swing = np.arctan2(ahead, self._shin_drop)
        spread = np.arctan2(aside, np.hypot(ahead, self._shin_drop))
        hips = np.stack([swing, spread], axis=-1).reshape(len(people), -1)
        return np.column_stack([people.xy - self._first.xy, self._turned, hips]).ravel()

    def sdf(self, physics_step: float) -> str:
        """The model of them all. Each person is a nested model, whose pose Gazebo publishes."""
        people = self._first
        bodies = (
            _person(name, f"{x} {y} 0 0 0 {yaw}", group_colors([row])[0], radius)
            for row, (name, (x, y), yaw, radius) in enumerate(
                zip(people.ids, people.xy, people.yaw, self._leg_radii, strict=True)
            )
        )
        gains = (_gains(joint, physics_step) for joint in self._joints)
        return f"""
        <model name="{MODEL}">
          {_link("anchor", _BODY)}
          <joint name="anchored" type="fixed"><parent>world</parent><child>anchor</child></joint>
          {"".join(bodies)} {"".join(map(_joint, self._joints))}
          <plugin filename="gz-sim-joint-trajectory-controller-system"
                  name="gz::sim::systems::JointTrajectoryController">{"".join(gains)}</plugin>
          <plugin filename="gz-sim-pose-publisher-system" name="gz::sim::systems::PosePublisher">
            <publish_link_pose>false</publish_link_pose>
            <publish_model_pose>false</publish_model_pose>
            <publish_nested_model_pose>true</publish_nested_model_pose>
            <use_pose_vector_msg>true</use_pose_vector_msg>
            <update_frequency>10</update_frequency>
          </plugin>
        </model>"""


def _joints(name: str) -> list[_Joint]:
    rail, cart, body = (f"{name}::{name}_{link}" for link in ("rail", "cart", "body"))
    joints = [
        _Joint(f"{name}_x", "prismatic", "anchor", rail, "1 0 0", _BODY),
        _Joint(f"{name}_y", "prismatic", rail, cart, "0 1 0", _BODY),
        _Joint(f"{name}_yaw", "revolute", cart, body, "0 0 1", _BODY),
    ]
    for side in _SIDES:
        hip, leg = f"{name}::{name}_{side}_hip", f"{name}::{name}_{side}_leg"
        joints += [
            _Joint(f"{name}_{side}_swing", "revolute", body, hip, "0 -1 0", 2 * _LIMB),
            _Joint(f"{name}_{side}_spread", "revolute", hip, leg, "1 0 0", _LIMB),
        ]
    return joints


def _joint(joint: _Joint) -> str:
    along_the_hall = ' expressed_in="__model__"' if joint.kind == "prismatic" else ""
    return f"""
    <joint name="{joint.name}" type="{joint.kind}">
      <parent>{joint.parent}</parent><child>{joint.child}</child>
      <axis><xyz{along_the_hall}>{joint.axis}</xyz></axis>
    </joint>"""


def _gains(joint: _Joint, physics_step: float) -> str:
    damping = _SPEED_GAIN * joint.load / physics_step
    return f"""
    <joint_name>{joint.name}</joint_name>
    <position_p_gain>{_PLACE_GAIN * damping}</position_p_gain>
    <velocity_p_gain>{damping}</velocity_p_gain>"""


def _person(name: str, pose: str, jacket: Color, leg_radius: float) -> str:
    """A face and a white shirt show the front. Nobody is solid, so none can shove the robot."""
    body = (
        _visual("jacket", "0 0 1.17", _box("0.22 0.4 0.6"), jacket)
        + _visual("arms", "0 0 1.2", _box("0.12 0.56 0.52"), jacket)
        + _visual("shirt", "0.11 0 1.25", _box("0.01 0.13 0.44"), _WHITE)
        + _visual("hair", "-0.02 0 1.63", _box("0.18 0.2 0.24"), INK)
        + _visual("face", "0.03 0 1.59", _box("0.16 0.17 0.22"), _SKIN)
    )
    trouser = f"<cylinder><radius>{leg_radius}</radius><length>{_HIP_HEIGHT}</length></cylinder>"
    leg = _visual("trouser", f"0 0 {-_HIP_HEIGHT / 2}", trouser, INK)
    links = _link(f"{name}_body", _BODY, visuals=body)
    links += _link(f"{name}_rail", _LIMB) + _link(f"{name}_cart", _LIMB)
    for side, sign in _SIDES.items():
        hip = f"0 {sign * _HIP_WIDTH / 2} {_HIP_HEIGHT}"
        links += _link(f"{name}_{side}_hip", _LIMB, hip)
        links += _link(f"{name}_{side}_leg", _LIMB, hip, leg)
    return f'<model name="{name}"><pose>{pose}</pose>{links}</model>'


def _link(name: str, mass: float, at: str = "0 0 0", visuals: str = "") -> str:
    inertia = "".join(f"<{axis}>{mass}</{axis}>" for axis in ("ixx", "iyy", "izz"))
    return f"""
    <link name="{name}">
      <pose>{at} 0 0 0</pose>
      <inertial><mass>{mass}</mass><inertia>{inertia}</inertia></inertial>{visuals}
    </link>"""


def _visual(name: str, at: str, shape: str, color: Color) -> str:
    rgba = " ".join(map(str, (*color, 1)))
    return f"""
    <visual name="{name}">
      <pose>{at} 0 0 0</pose><geometry>{shape}</geometry>
      <material><ambient>{rgba}</ambient><diffuse>{rgba}</diffuse></material>
    </visual>"""


def _box(size: str) -> str:
    return f"<box><size>{size}</size></box>"
