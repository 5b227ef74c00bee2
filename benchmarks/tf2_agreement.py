"""Our transform buffer against tf2's, on random trees and times."""

import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer

_PYTHON = "/usr/bin/python3"
_START = 1_700_000_000_000  # ms. The earliest stamp.
_SPAN = 8_000  # ms over which the stamps are spread. It is within both buffers' ten seconds.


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
    answered = np.array([pair for pair in pairs if None not in pair])
    our_translation, our_rotation = np.hsplit(answered[:, 0], [3])
    their_translation, their_rotation = np.hsplit(answered[:, 1], [3])
    # A quaternion and its negative are one rotation, and a small angle is twice their distance.
    chord = np.minimum(
        np.linalg.norm(our_rotation - their_rotation, axis=1),
        np.linalg.norm(our_rotation + their_rotation, axis=1),
    )
    return Agreement(
        both_answer=refusals.count(0),
        both_refuse=refusals.count(2),
        one_refuses=refusals.count(1),
        distance=np.linalg.norm(our_translation - their_translation, axis=1).max(),
        angle=2 * chord.max(),
    )


def _random_case(rng: np.random.Generator) -> tuple[list[Any], list[Any]]:
    """Up to twelve frames, some static and some disconnected, and 50 look-ups between them."""
    frames = [f"frame{i}" for i in range(rng.integers(2, 13))]
    links = []
    for row, child in enumerate(frames[1:], 1):
        if rng.random() < 0.05:
            continue
        parent = frames[rng.integers(row)]
        moving = rng.random() < 0.6
        times = _START + rng.choice(_SPAN // 100, rng.integers(2, 30), replace=False) * 100
        for time in times.tolist() if moving else [None]:
            quaternion = rng.normal(size=4)
            rotation = (quaternion / np.linalg.norm(quaternion)).tolist()
            translation = rng.uniform(-5, 5, 3).tolist()
            links.append((parent, child, time, translation, rotation))
    links.sort(key=lambda link: (link[2] or 0) + rng.uniform(0, 500))  # Slightly out of order.
    anytime = (_START + rng.integers(-200, _SPAN + 200, 30)).tolist()
    on_stamps = (_START + rng.integers(_SPAN // 100, size=10) * 100).tolist()
    times = [*anytime, *on_stamps, *[None] * 10]
    return links, [(*rng.choice(frames, 2, replace=False).tolist(), time) for time in times]


def _our_answers(links: list[Any], queries: list[Any]) -> list[list[float] | None]:
    buffer = TransformBuffer()
    answers: list[list[float] | None] = []
    for parent, child, time, translation, rotation in links:
        buffer.add(parent, child, time and time / 1000, Transform(translation, rotation))
    for target, source, time in queries:
        try:
            translation, rotation = buffer.lookup(target, source, time and time / 1000)
            answers.append([*translation, *rotation])
        except NoTransformError:
            answers.append(None)
    return answers
