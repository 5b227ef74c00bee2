"""Greets everyone at a party once. Start it beside robot.launch.py, and end it with Ctrl-C."""

import argparse
import time
from contextlib import suppress

from socialscene.msg import Event
from socialscene_ros.commander import Commander, Goal


def say(text: str) -> None:
    print(text, flush=True)  # Your speech synthesis goes here.


def join_someone(robot: Commander, greeted: set[str]) -> Goal | None:
    """Whoever has come to the robot is first, then someone alone, then a group."""
    visitors = [{"person_id": person} for person in robot.engaged if person not in greeted]
    for choice in [*visitors[:1], {"any_person": True}, {"any_group": True}]:
        goal = robot.join(**choice, exclude=greeted, stay=True)
        if goal.wait_for_arrival():
            return goal
    return None


def chat(robot: Commander, goal: Goal, greeted: set[str], seconds: float) -> None:
    robot.take_events()  # Those from the way here are out of date.
    say(f"Hello, {' and '.join(goal.members)}!")
    greeted.update(goal.members)
    end = time.monotonic() + seconds
    while time.monotonic() < end and not goal.done:
        robot.wait(0.1)
        for event in robot.take_events():
            if event.kind == Event.ENGAGED and event.people[0] not in greeted:
                say(f"Welcome, {event.people[0]}!")
                greeted.update(event.people)
            elif event.kind == Event.DISENGAGED and event.people[0] in greeted:
                say(f"See you, {event.people[0]}!")


def main(seconds: float) -> None:
    greeted: set[str] = set()
    with suppress(KeyboardInterrupt), Commander("greeter") as robot:
        while True:
            if goal := join_someone(robot, greeted):
                chat(robot, goal, greeted, seconds)
                say("Goodbye!")
                robot.leave().wait()
            robot.wait(1.0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20.0, help="How long each chat lasts")
    main(parser.parse_known_args()[0].seconds)
