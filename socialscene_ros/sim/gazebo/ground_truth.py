"""The ground truth as messages: Gazebo's poses, and the simulators' labels."""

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
    poses = {
        stamped.child_frame_id.split("/")[-1]: read_transform(
            stamped.transform.translation, stamped.transform.rotation
        ).pose
        for stamped in message.transforms
    }
    return seconds(message.transforms[0].header.stamp), poses


def read_crowd(message: Any, ids: Sequence[str]) -> People:
    t, poses = read_model_poses(message)
    if poses.keys() != set(ids):
        raise InputError(f"the world has {len(poses)} people, but this scene has {len(ids)}")
    rows = np.array([poses[name] for name in ids])
    return People.of(t, ids, rows[:, :2], rows[:, 2], frame_id="map")


def labels_message(header: Any, people: People, labels: Labels) -> Any:
    groups = []
    for name, members in labels.members.items():
        xy = people.xy[[person in members for person in people.ids]]
        group = make_message(
            "socialscene/msg/Group",
            id=int(name),
            members=sorted(members),
            associates=[person for person, (_, host) in labels.associates.items() if host == name],
            radius=float(length(xy - xy.mean(axis=0)).mean()),
            confidence=1.0,
        )
        set_xy(group.center, xy.mean(axis=0))
        groups.append(group)
    return make_message("socialscene/msg/Groups", header=header, groups=groups)


def true_roles_message(header: Any, people: People, roles: Ints) -> Any:
    players = [
        make_message(
            "socialscene/msg/Role",
            person_id=name,
            role=role,
            tagger_probability=float(role == Role.TAGGER),
        )
        for name, role in zip(people.ids, roles.tolist(), strict=True)
    ]
    return make_message(
        "socialscene/msg/Roles", header=header, game_on=bool(roles.any()), players=players
    )
