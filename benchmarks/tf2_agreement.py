"""Our transform buffer against tf2's, on random trees and times."""

import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer

_PYTHON = "/usr/bin/python3"
_START, _SPAN = 1_700_000_000_000, 8_000  # Milliseconds, and within both buffers' ten seconds.


class Agreement(NamedTuple):
    """Look-ups by their outcome, and the worst differences in metres and in radians."""

    both_answer: int
    both_refuse: int
    one_refuses: int
    distance: float
    angle: float


def have_tf2() -> bool:
    command = [_PYTHON, "-I", "-c", "import geometry_msgs.msg, rospy, tf2_py"]
    return Path(_PYTHON).exists() and not subprocess.run(command, capture_output=True).returncode


def compare(trees: int, seed: int) -> Agreement:
    rng = np.random.default_rng(seed)
    cases = [_random_case(rng) for _ in range(trees)]
    command = [_PYTHON, "-I", Path(__file__).with_name("tf2_oracle.py")]
    reply = subprocess.check_output(command, input=json.dumps(cases), text=True)
    theirs = [answer for tree in json.loads(reply) for answer in tree]
    ours = [answer for case in cases for answer in _our_answers(*case)]
    pairs = list(zip(ours, theirs, strict=True))
    refusals = [pair.count(None) for pair in pairs]
    a, b = np.array([pair for pair in pairs if None not in pair]).transpose(1, 0, 2)
    # A quaternion and its negative are one rotation, and a small angle is twice their distance.
    chord = np.minimum(*(np.linalg.norm(a[:, 3:] - sign * b[:, 3:], axis=1) for sign in (1, -1)))
    distance = np.linalg.norm(a[:, :3] - b[:, :3], axis=1)
    return Agreement(*(refusals.count(n) for n in (0, 2, 1)), distance.max(), 2 * chord.max())


def _random_case(rng: np.random.Generator) -> tuple[list[Any], list[Any]]:
    """Up to twelve frames, some static and some cut off, and 50 look-ups between them."""
    frames, links = [f"frame{i}" for i in range(rng.integers(2, 13))], []
    for row, child in enumerate(frames[1:], 1):
        if rng.random() < 0.05:
            continue
        parent, moving = frames[rng.integers(row)], rng.random() < 0.6
        times = _START + rng.choice(_SPAN // 100, rng.integers(2, 30), replace=False) * 100
        for time in times.tolist() if moving else [None]:
            turn = rng.normal(size=4)
            pose = rng.uniform(-5, 5, 3).tolist(), (turn / np.linalg.norm(turn)).tolist()
            links.append((parent, child, time, *pose))
    links.sort(key=lambda link: (link[2] or 0) + rng.uniform(0, 500))  # Slightly out of order.
    anytime = (_START + rng.integers(-200, _SPAN + 200, 30)).tolist()
    on_stamps = (_START + rng.integers(_SPAN // 100, size=10) * 100).tolist()
    times = [*anytime, *on_stamps, *[None] * 10]
    return links, [(*rng.choice(frames, 2, replace=False).tolist(), time) for time in times]


def _our_answers(links: list[Any], queries: list[Any]) -> list[list[float] | None]:
    buffer, answers = TransformBuffer(), list[list[float] | None]()
    for parent, child, time, translation, rotation in links:
        buffer.add(parent, child, time and time / 1000, Transform(translation, rotation))
    for target, source, time in queries:
        try:
            translation, rotation = buffer.lookup(target, source, time and time / 1000)
            answers.append([*translation, *rotation])
        except NoTransformError:
            answers.append(None)
    return answers
