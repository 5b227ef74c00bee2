"""The ground truth: reads Gazebo's poses, and makes messages of the simulators' labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Ints, Pose, length
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import read_transform, seconds, set_xy
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_ros.common.interfaces import make_message


def read_model_poses(message: Any) -> tuple[float, dict[str, Pose]]:
    """The time of a TFMessage from Gazebo's PosePublisher, and each model's pose by its name."""
    poses = {}
    for stamped in message.transforms:
        name = stamped.child_frame_id.split("/")[-1]
        poses[name] = read_transform(stamped.transform.translation, stamped.transform.rotation).pose
    return seconds(message.transforms[0].header.stamp), poses


def read_crowd(message: Any, ids: Sequence[str]) -> People:
    """The people with these `ids`, from a TFMessage of the poses of their models."""
    t, poses = read_model_poses(message)
    if poses.keys() != set(ids):
        raise InputError(f"the world has {len(poses)} people, but this scene has {len(ids)}")
    x, y, yaw = np.transpose([poses[name] for name in ids])
    return People.of(t, ids, np.column_stack([x, y]), yaw, frame_id="map")


def true_groups_message(header: Any, people: People, labels: Labels) -> Any:
    """A Groups message of the labels. An o-space is centered on the mean of its members."""
    groups = []
    for name, members in labels.members.items():
        xy = people.xy[[person in members for person in people.ids]]
        center = xy.mean(axis=0)
        associates = [person for person, (_, group) in labels.associates.items() if group == name]
        message = make_message(
            "socialscene/msg/Group",
            id=int(name),
            members=sorted(members),
            associates=associates,
            radius=float(length(xy - center).mean()),
            confidence=1.0,
        )
        set_xy(message.center, center)
        groups.append(message)
    return make_message("socialscene/msg/Groups", header=header, groups=groups)


def true_roles_message(header: Any, people: People, roles: Ints) -> Any:
    """A Roles message of each person's true `Role`."""
    players = [
        make_message(
            "socialscene/msg/Role",
            person_id=name,
            role=role,
            tagger_probability=float(role == Role.TAGGER),
        )
        for name, role in zip(people.ids, roles.tolist(), strict=True)
    ]
    game_on = bool((roles != Role.NONE).any())
    return make_message("socialscene/msg/Roles", header=header, game_on=game_on, players=players)
