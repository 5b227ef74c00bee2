"""Gazebo models of people, whose joints follow one of our simulated crowds.

Each person has prismatic joints for x and y, a revolute joint for yaw, and two at each hip. So one
`JointTrajectory`, which every release of `ros_gz_bridge` can bridge, moves everybody.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, rotate, wrap
from socialscene_core.scene import People
from socialscene_core.simulation.sensors.laser import Legs
from socialscene_core.visualization.colors import INK, Color, group_colors

POSE_RATE = 10  # Hz, at which Gazebo publishes the people's poses.


@dataclass(frozen=True)
class _Parameters:
    """Each link's mass is at its joint, so no joint disturbs another, and limbs can be light."""

    hip_height: float = 0.9  # m
    hip_width: float = 0.18  # m
    body_mass: float = 1.0  # kg, and also its moment of inertia in kg m².
    limb_mass: float = 0.001  # The same for every other moving link.
    velocity_gain: float = 0.8  # The fraction of a velocity error that one physics step corrects.
    position_gain: float = 8.0  # 1/s, the rate at which a position error is corrected.


_PARAMS = _Parameters()
_SIDES = {"left": 1, "right": -1}  # The sign of y.
_SKIN: Color = (0.85, 0.66, 0.52)
_WHITE: Color = (0.98, 0.98, 0.98)


class _Joint(NamedTuple):
    name: str
    kind: str  # SDF's type of joint.
    parent: str
    child: str
    axis: str
    inertia: float  # The mass or the moment of inertia that it moves.


class HumanModels:
    """The SDF of a crowd, and the joint positions that put it in a given pose.

    The base joints are at zero for the initial `people`. Legs are aimed so that they cross
    `laser_height` where `Legs` puts the shins.
    """

    def __init__(self, people: People, seed: int, laser_height: float) -> None:
        self._initial = people
        self._previous_yaw = people.yaw
        self._total_turn = np.zeros(len(people))  # rad. It is not wrapped, so joints never spin.
        self._hip_above_laser = _PARAMS.hip_height - laser_height
        self._legs = Legs(seed)
        self._leg_radii = self._legs.update(people)[::2, 2]
        self._joints = [joint for name in people.ids for joint in _joints(name)]
        self.joint_names = [joint.name for joint in self._joints]

    def joint_positions(self, people: People) -> Floats:
        """Every joint's position, in the order of `joint_names`. Call it in order of time."""
        self._total_turn += wrap(people.yaw - self._previous_yaw)
        self._previous_yaw = people.yaw
        displacement = people.xy - self._initial.xy
        return np.column_stack([displacement, self._total_turn, self._hip_angles(people)]).ravel()

    def _hip_angles(self, people: People) -> Floats:
        """(people, 4): the forward swing and sideways spread of the left leg, then the right."""
        offsets = self._legs.update(people)[:, :2].reshape(-1, 2, 2) - people.xy[:, None]
        # (people, 2 legs, 2), in each person's own frame.
        shins = np.array([rotate(xy, -yaw) for xy, yaw in zip(offsets, people.yaw, strict=True)])
        # `Legs` orders them by the direction of motion, so they are swapped for someone who backs
        # away. They are opposite each other, so a change of sign swaps them back.
        first_is_on_right = shins[:, :1, 1:] < 0
        shins *= np.where(first_is_on_right, -1, 1)
        forward = shins[..., 0]
        sideways = shins[..., 1] - np.array([0.5, -0.5]) * _PARAMS.hip_width
        swing = np.arctan2(forward, self._hip_above_laser)
        spread = np.arctan2(sideways, np.hypot(forward, self._hip_above_laser))
        return np.stack([swing, spread], axis=-1).reshape(len(people), -1)

    def sdf(self, physics_step: float) -> str:
        """One model of the crowd. Each person is a nested model, whose pose Gazebo publishes."""
        people = self._initial
        bodies = []
        for row, name in enumerate(people.ids):
            x, y = people.xy[row]
            pose = f"{x} {y} 0 0 0 {people.yaw[row]}"
            bodies.append(_person_sdf(name, pose, group_colors([row])[0], self._leg_radii[row]))
        gains = [_gains_sdf(joint, physics_step) for joint in self._joints]
        return f"""
        <model name="crowd">
          {_link_sdf("anchor", _PARAMS.body_mass)}
          <joint name="anchored" type="fixed"><parent>world</parent><child>anchor</child></joint>
          {"".join(bodies)} {"".join(map(_joint_sdf, self._joints))}
          <plugin filename="gz-sim-joint-trajectory-controller-system"
                  name="gz::sim::systems::JointTrajectoryController">{"".join(gains)}</plugin>
          <plugin filename="gz-sim-pose-publisher-system" name="gz::sim::systems::PosePublisher">
            <publish_link_pose>false</publish_link_pose>
            <publish_model_pose>false</publish_model_pose>
            <publish_nested_model_pose>true</publish_nested_model_pose>
            <use_pose_vector_msg>true</use_pose_vector_msg>
            <update_frequency>{POSE_RATE}</update_frequency>
          </plugin>
        </model>"""


def _joints(name: str) -> list[_Joint]:
    """One person's joints: x, y, yaw, and the swing and the spread of each leg."""
    prefix = f"{name}::{name}"
    rail = f"{prefix}_rail"  # It moves along x.
    cart = f"{prefix}_cart"  # It moves along x and y.
    body = f"{prefix}_body"
    joints = [
        _Joint(f"{name}_x", "prismatic", "anchor", rail, "1 0 0", _PARAMS.body_mass),
        _Joint(f"{name}_y", "prismatic", rail, cart, "0 1 0", _PARAMS.body_mass),
        _Joint(f"{name}_yaw", "revolute", cart, body, "0 0 1", _PARAMS.body_mass),
    ]
    for side in _SIDES:
        hip = f"{prefix}_{side}_hip"
        leg = f"{prefix}_{side}_leg"
        joints += [
            _Joint(f"{name}_{side}_swing", "revolute", body, hip, "0 -1 0", 2 * _PARAMS.limb_mass),
            _Joint(f"{name}_{side}_spread", "revolute", hip, leg, "1 0 0", _PARAMS.limb_mass),
        ]
    return joints


def _joint_sdf(joint: _Joint) -> str:
    # The x and y joints move along the world's axes, whatever the person's initial yaw.
    axis_frame = ' expressed_in="__model__"' if joint.kind == "prismatic" else ""
    return f"""
    <joint name="{joint.name}" type="{joint.kind}">
      <parent>{joint.parent}</parent><child>{joint.child}</child>
      <axis><xyz{axis_frame}>{joint.axis}</xyz></axis>
    </joint>"""


def _gains_sdf(joint: _Joint, physics_step: float) -> str:
    """The gains of the joint's controller, scaled by the inertia that it moves."""
    damping = _PARAMS.velocity_gain * joint.inertia / physics_step
    return f"""
    <joint_name>{joint.name}</joint_name>
    <position_p_gain>{_PARAMS.position_gain * damping}</position_p_gain>
    <velocity_p_gain>{damping}</velocity_p_gain>"""


def _person_sdf(name: str, pose: str, jacket_color: Color, leg_radius: float) -> str:
    """A face and a shirt show the front. It has no collisions, so it cannot push the robot."""
    body = (
        _visual_sdf("jacket", "0 0 1.17", _box_sdf("0.22 0.4 0.6"), jacket_color)
        + _visual_sdf("arms", "0 0 1.2", _box_sdf("0.12 0.56 0.52"), jacket_color)
        + _visual_sdf("shirt", "0.11 0 1.25", _box_sdf("0.01 0.13 0.44"), _WHITE)
        + _visual_sdf("hair", "-0.02 0 1.63", _box_sdf("0.18 0.2 0.24"), INK)
        + _visual_sdf("face", "0.03 0 1.59", _box_sdf("0.16 0.17 0.22"), _SKIN)
    )
    leg_length = _PARAMS.hip_height
    cylinder = f"<cylinder><radius>{leg_radius}</radius><length>{leg_length}</length></cylinder>"
    leg = _visual_sdf("trouser", f"0 0 {-leg_length / 2}", cylinder, INK)
    links = _link_sdf(f"{name}_body", _PARAMS.body_mass, visuals=body)
    links += _link_sdf(f"{name}_rail", _PARAMS.limb_mass)
    links += _link_sdf(f"{name}_cart", _PARAMS.limb_mass)
    for side, sign in _SIDES.items():
        hip = f"0 {sign * _PARAMS.hip_width / 2} {_PARAMS.hip_height}"
        links += _link_sdf(f"{name}_{side}_hip", _PARAMS.limb_mass, hip)
        links += _link_sdf(f"{name}_{side}_leg", _PARAMS.limb_mass, hip, leg)
    return f'<model name="{name}"><pose>{pose}</pose>{links}</model>'


def _link_sdf(name: str, mass: float, position: str = "0 0 0", visuals: str = "") -> str:
    inertia = "".join(f"<{axis}>{mass}</{axis}>" for axis in ("ixx", "iyy", "izz"))
    return f"""
    <link name="{name}">
      <pose>{position} 0 0 0</pose>
      <inertial><mass>{mass}</mass><inertia>{inertia}</inertia></inertial>{visuals}
    </link>"""


def _visual_sdf(name: str, position: str, shape: str, color: Color) -> str:
    rgba = " ".join(map(str, (*color, 1)))
    return f"""
    <visual name="{name}">
      <pose>{position} 0 0 0</pose><geometry>{shape}</geometry>
      <material><ambient>{rgba}</ambient><diffuse>{rgba}</diffuse></material>
    </visual>"""


def _box_sdf(size: str) -> str:
    return f"<box><size>{size}</size></box>"
