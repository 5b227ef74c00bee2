"""`./run demo`: the real nodes watch a game of tag and a party, and the robot visits a group."""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.files import check_outputs
from socialscene_core.io.messages.common import read_transform, seconds
from socialscene_core.io.messages.groups import read_groups
from socialscene_core.io.messages.people import read_people
from socialscene_core.play.roles import Role
from socialscene_core.scene import EngagementLevel, Groups, InvolvementLevel
from socialscene_core.simulation.room import reception_hall
from socialscene_core.visualization.approach import plot_path
from socialscene_core.visualization.canvas import Canvas, check_picture_name
from socialscene_core.visualization.groups import plot_groups
from tools.session import Session, by_stamp, run_program


@dataclass(frozen=True)
class _Parameters:
    game_time: float = 12.0  # s, for which the game is watched.
    party_time: float = 4.0  # s, for which the party is watched before its groups are printed.
    stay_time: float = 5.0  # s
    goal_timeout: float = 180.0  # s, for each goal.
    max_goals: int = 3


_PARAMS = _Parameters()
_LEVEL_DESCRIPTIONS = {
    InvolvementLevel.ASSOCIATE_IN: "stands in a group but takes little part",
    InvolvementLevel.ASSOCIATE_OUT: "waits at the edge of a group",
    InvolvementLevel.SINGLETON: "is alone",
}


class Demo:
    """Starts the nodes. Each method is one part of the demo, and prints what they find."""

    def __init__(self, session: Session, seed: int) -> None:
        self._session = session
        self._people = session.listen("socialscene/msg/People", "socialscene/people")
        self._groups = session.listen("socialscene/msg/Groups", "socialscene/groups")
        self._involvements = session.listen(
            "socialscene/msg/Involvements", "socialscene/involvement"
        )
        self._engagements = session.listen("socialscene/msg/Engagements", "socialscene/engagement")
        self._roles = session.listen("socialscene/msg/Roles", "socialscene/roles")
        self._transforms = session.listen("tf2_msgs/msg/TFMessage", "/tf")
        session.start("group_node")
        session.start("play_node")
        session.start("approach_node", drive="cmd_vel")
        session.start("scene_node", scene="tag", robot=True, seed=seed)

    def watch_game(self) -> None:
        print("A game of tag (play_node)")
        self._session.wait_for(lambda: self._roles)
        start = seconds(self._roles[0].header.stamp)
        last_status = ""
        while (elapsed := seconds(self._roles[-1].header.stamp) - start) < _PARAMS.game_time:
            taggers = [p.person_id for p in self._roles[-1].players if p.role == Role.TAGGER]
            status = f"it: {' and '.join(taggers)}" if taggers else "no game yet"
            if status != last_status:
                print(f"  {elapsed:4.1f} s  {status}")
                last_status = status
            self._roles.clear()
            self._session.wait_for(lambda: self._roles)

    def watch_party(self) -> None:
        print("A party (group_node)")
        self._session.set_parameter("scene_node", "scene", "mingle")
        self._wait(_PARAMS.party_time)
        groups = self._latest_groups()
        for row, confidence in enumerate(groups.confidence):
            names = ", ".join(groups.people.ids[i] for i in groups.members(row))
            print(f"  {names} are together (confidence {confidence:.2f})")
        for name, level in zip(groups.people.ids, groups.level, strict=True):
            if level != InvolvementLevel.MEMBER:
                print(f"  {name} {_LEVEL_DESCRIPTIONS[level]}")

    def join(self) -> bool:
        """Whether the robot joined a group. People may walk away, so a failed goal is retried."""
        print("The robot joins a group, stays and leaves (approach_node)")
        self._transforms.clear()
        for _ in range(_PARAMS.max_goals):
            code, message, members = self._session.join_and_stay(
                _PARAMS.goal_timeout, any_group=True
            )
            if code == ResultCode.JOINED:
                print(f"  JOINED: the robot is with {', '.join(members)}")
                return True
            print(f"  {code.name}: {message}")
        return False

    def stay(self) -> None:
        """Waits while the goal goes on, and says who is in conversation with the robot."""
        self._wait(_PARAMS.stay_time)
        people = self._engagements[-1].people
        engaged = [person.person_id for person in people if person.level == EngagementLevel.ENGAGED]
        print(f"  It stays for {_PARAMS.stay_time:g} s. Engaged: {', '.join(engaged) or 'nobody'}")

    def leave(self) -> bool:
        future = self._session.leave()
        self._session.wait_for(future.done, timeout=_PARAMS.goal_timeout)
        result = future.result().result
        has_left = bool(result.code == ResultCode.LEFT)
        print(f"  {'LEFT' if has_left else ResultCode(result.code).name}: {result.message}")
        return has_left

    def save_picture(self, path: Path) -> None:
        groups = self._latest_groups()
        canvas = Canvas(groups.people.xy, reception_hall())
        plot_groups(canvas, groups)
        robot_path = [_stamped_pose(message.transforms[0]) for message in self._transforms]
        plot_path(canvas, np.array(robot_path))
        canvas.title("Who is with whom, and the robot's way in")
        canvas.save(path)
        print(f"  Saved {path}")

    def _wait(self, duration: float) -> None:
        """Until the groups of that many more seconds have been found."""
        until = seconds(self._people[-1].header.stamp) + duration
        self._session.wait_for(lambda: seconds(self._involvements[-1].header.stamp) > until)

    def _latest_groups(self) -> Groups:
        """The newest frame that all three topics have."""
        people = by_stamp(self._people)
        groups = by_stamp(self._groups)
        involvements = by_stamp(self._involvements)
        t = max(people.keys() & groups.keys() & involvements.keys())
        found = read_groups(groups[t], read_people(people[t]))
        return replace(found, level=np.array([person.level for person in involvements[t].people]))


def _stamped_pose(stamped: Any) -> tuple[float, ...]:
    """The t, x, y and yaw of a TransformStamped."""
    pose = read_transform(stamped.transform.translation, stamped.transform.rotation).pose
    return (seconds(stamped.header.stamp), *pose)


def _run(output: Path, seed: int) -> int:
    check_outputs([output], [])
    check_picture_name(output)
    with Session() as session:
        demo = Demo(session, seed)
        demo.watch_game()
        demo.watch_party()
        joined = demo.join()
        if joined:
            demo.stay()
        demo.save_picture(output)
        return 0 if joined and demo.leave() else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("demo.png"), help="Picture to save"
    )
    parser.add_argument("--seed", type=int, default=155, help="Random seed of the scenes")
    args = parser.parse_args()
    return run_program("demo", lambda: _run(args.output, args.seed))


if __name__ == "__main__":
    sys.exit(main())
