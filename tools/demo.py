"""`./run demo`: the real nodes watch a game of tag and a party, and the robot joins a group."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.files import check_outputs
from socialscene_core.io.messages.common import read_transform, seconds
from socialscene_core.io.messages.groups import read_groups
from socialscene_core.io.messages.people import read_people
from socialscene_core.play.roles import Role
from socialscene_core.scene import Groups, InvolvementLevel
from socialscene_core.simulation.room import reception_hall
from socialscene_core.visualization.approach import plot_path
from socialscene_core.visualization.canvas import Canvas, check_picture_name
from socialscene_core.visualization.groups import plot_groups
from tools.session import Session, run_privately

_GAME_TIME, _SETTLING_TIME, _JOIN_TIME = 12.0, 4.0, 180.0
_ATTEMPTS = 3
_PHRASES = {
    InvolvementLevel.ASSOCIATE_IN: "stands in a group but takes little part",
    InvolvementLevel.ASSOCIATE_OUT: "waits at the edge of a group",
    InvolvementLevel.SINGLETON: "is alone",
}


class Demo:
    def __init__(self, session: Session, seed: int) -> None:
        self._session = session
        self._people = session.listen("socialscene/msg/People", "socialscene/people")
        self._groups = session.listen("socialscene/msg/Groups", "socialscene/groups")
        self._levels = session.listen("socialscene/msg/Involvements", "socialscene/involvement")
        self._roles = session.listen("socialscene/msg/Roles", "socialscene/roles")
        self._poses = session.listen("tf2_msgs/msg/TFMessage", "/tf")
        session.start("group_node")
        session.start("play_node")
        session.start("approach_node", drive="cmd_vel")
        session.start("scene_node", scene="tag", robot=True, seed=seed)

    def watch_game(self) -> None:
        print("A game of tag (play_node)")
        self._session.wait_for(lambda: self._roles)
        start, said = seconds(self._roles[0].header.stamp), ""
        while (now := seconds(self._roles[-1].header.stamp) - start) < _GAME_TIME:
            taggers = [p.person_id for p in self._roles[-1].players if p.role == Role.TAGGER]
            news = f"it: {' and '.join(taggers)}" if taggers else "no game yet"
            if news != said:
                print(f"  {now:4.1f} s  {(said := news)}")
            self._roles.clear()
            self._session.wait_for(lambda: self._roles)

    def watch_party(self) -> None:
        print("A party (group_node)")
        self._session.set_parameter("scene_node", "scene", "mingle")
        settled = seconds(self._people[-1].header.stamp) + _SETTLING_TIME
        self._session.wait_for(lambda: seconds(self._levels[-1].header.stamp) > settled)
        groups = self._latest()
        for row, confidence in enumerate(groups.confidence):
            names = ", ".join(groups.people.ids[i] for i in groups.members(row))
            print(f"  {names} are together (confidence {confidence:.2f})")
        for name, level in zip(groups.people.ids, groups.level, strict=True):
            if level != InvolvementLevel.MEMBER:
                print(f"  {name} {_PHRASES[level]}")

    def join(self) -> bool:
        """People come and go as they please, so a failed attempt is followed by another."""
        print("The robot joins a group (approach_node)")
        self._poses.clear()
        for _ in range(_ATTEMPTS):
            ended = self._session.join(any_group=True)
            self._session.wait_for(ended.done, timeout=_JOIN_TIME)
            result = ended.result().result
            print(f"  {ResultCode(result.code).name}: {result.message}")
            if result.code == ResultCode.JOINED:
                return True
        return False

    def save_picture(self, path: Path) -> None:
        groups = self._latest()
        canvas = Canvas(groups.people.xy, reception_hall())
        plot_groups(canvas, groups)
        plot_path(canvas, np.array([_route_row(m.transforms[0]) for m in self._poses]))
        canvas.title("Who is with whom, and the robot's way in")
        canvas.save(path)
        print(f"Saved {path}")

    def _latest(self) -> Groups:
        """The newest frame that all three topics have."""
        topics = (self._people, self._groups, self._levels)
        people, groups, levels = ({seconds(m.header.stamp): m for m in heard} for heard in topics)
        t = max(people.keys() & groups.keys() & levels.keys())
        found = read_groups(groups[t], read_people(people[t]))
        return replace(found, level=np.array([person.level for person in levels[t].people]))


def _route_row(stamped: Any) -> tuple[float, ...]:
    pose = read_transform(stamped.transform.translation, stamped.transform.rotation).pose
    return (seconds(stamped.header.stamp), *pose)


def _play(output: Path, seed: int) -> int:
    check_outputs([output], [])
    check_picture_name(output)
    with Session() as session:
        demo = Demo(session, seed)
        demo.watch_game()
        demo.watch_party()
        joined = demo.join()
        demo.save_picture(output)
    return 0 if joined else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("demo.png"), help="The picture")
    parser.add_argument("--seed", type=int, default=155, help="Picks the scenes")
    args = parser.parse_args()
    return run_privately("demo", lambda: _play(args.output, args.seed))


if __name__ == "__main__":
    sys.exit(main())
