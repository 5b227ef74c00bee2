"""The memory of a real process over a simulated day, with people coming and going."""

from dataclasses import replace
from itertools import cycle

from benchmarks.report import print_table
from benchmarks.speed import scenes
from benchmarks.speed.nodes import PEOPLE, status
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from support.ros import as_message
from tools.session import Session, keep_to_this_machine

HOURS = (1, 2, 6, 12, 18, 24)
STEP, LAP = 1.0, 600
IN_FLIGHT = 20


def report() -> None:
    """Ten simulated minutes in a busy lobby are repeated, with new ids each time."""
    keep_to_this_machine()
    lobby = Mingling(
        scenes.SEED, scenes.HALL, Style(people=10, passerby_fraction=0.4, stay_duration=60), "odom"
    )
    frames, ids, megabytes = cycle(scenes.watched(lobby, LAP, STEP)), set(), []
    with Session() as session:
        roles = session.listen("socialscene/msg/Roles", "socialscene/roles")
        publisher = session.publisher(PEOPLE, "lobby")
        nodes = ["tracker_node", "group_node", "play_node"]
        options = {"sources": ["lobby"], "fixed_frame": "odom", "lossless": True}
        pid = session.start("bringup", nodes=nodes, **options).popen.pid
        first = as_message(next(frames))
        session.wait_for(lambda: roles, lambda: publisher.publish(first), every=1.0)
        for step in range(1, round(HOURS[-1] * 3600 / STEP) + 1):
            people, t = next(frames), step * STEP
            people = replace(people, t=t, ids=tuple(f"{step // LAP}-{i}" for i in people.ids))
            ids.update(people.ids)
            publisher.publish(as_message(people))
            due = t - IN_FLIGHT * STEP
            session.wait_for(lambda due=due: roles[-1].header.stamp.sec >= due)
            del roles[:-1]
            if t / 3600 in HOURS:
                megabytes.append(f"{status(pid, 'VmRSS') / 1e3:.1f}")
    title = f"Tracker, groups and play over a day: MB, with {len(ids):,} people in all"
    print_table(title, [f"{hour} h" for hour in HOURS], [megabytes])
