"""Replays a table with its own stamps, so that nodes find what the command line finds."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from socialscene_core.common.timeline import MAX_GAP, is_continuous
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import LAST_STAMP
from socialscene_core.io.recording import open_recording
from socialscene_core.scene import Frame, People
from socialscene_core.settings import setting
from socialscene_ros.common.base_node import LOSSLESS_DEPTH, SocialNode
from socialscene_ros.sim.playback import (
    Playback,
    PlaybackSettings,
    wait_for_acks,
    wait_for_subscribers,
)

_SEQUENCE_PAUSE = 0.05  # s, between frames whose stamps do not follow each other.


@dataclass(frozen=True)
class PlayerSettings(PlaybackSettings):
    """How a table is replayed."""

    table_frame: str = setting("map", "Frame id for a table that has none", read_only=True)
    subscribers: int = setting(
        1,
        "Number of subscribers to wait for before a table is played",
        bounds=(0, 100),
        read_only=True,
    )


class TablePlayer:
    """Calls `publish` with each frame of the node's `table`, at the pace of its stamps.

    `publisher` is the one that `publish` uses.
    """

    def __init__(self, node: SocialNode, publisher: Any, publish: Callable[[People], None]) -> None:
        self._node = node
        self._publisher = publisher
        self._publish = publish
        self.configure(node.values)
        frames = open_recording(Path(node.values["table"]).expanduser(), node.values).frames
        self._frames = list(_as_one_stream(frames, self._settings.table_frame))
        if not self._frames:
            raise InputError(f"{node.values['table']} has no frame to play")
        self._playback = Playback(node, "table", self._play())

    def configure(self, values: dict[str, Any]) -> None:
        self._settings = PlayerSettings.from_dict(values)

    def _play(self) -> Iterator[float]:
        yield from wait_for_subscribers(self._node, self._unheard_topic)
        while True:
            yield from self._play_once()
            yield from wait_for_acks(self._publisher)
            if not self._settings.loop:
                return

    def _play_once(self) -> Iterator[float]:
        previous_t = self._frames[0].t
        for count, people in enumerate(self._frames, 1):
            if is_continuous(previous_t, people.t):
                yield (people.t - previous_t) / self._settings.speed
            else:
                yield _SEQUENCE_PAUSE
            self._publish(people)
            previous_t = people.t
            # The publisher's queue may be full, and one more message would drop the oldest.
            if count % LOSSLESS_DEPTH == 0 and self._node.values["lossless"]:
                yield from wait_for_acks(self._publisher)

    def _unheard_topic(self) -> str:
        is_heard = self._publisher.get_subscription_count() >= self._settings.subscribers
        return "" if is_heard else self._publisher.topic_name


def _as_one_stream(frames: Iterable[Frame], default_frame_id: str) -> Iterator[People]:
    """The frames of all sequences, with stamps that are shifted only where they must be.

    A sequence is shifted if its first stamp does not fit in a message, or if nodes would take it
    for a continuation of the sequence before.
    """
    current_sequence = None
    shift = 0.0
    t = -math.inf
    for sequence, _, people, _ in frames:
        if sequence != current_sequence:
            current_sequence = sequence
            shift = 0.0 if 0 <= people.t < LAST_STAMP else -math.floor(people.t)
            if is_continuous(t, people.t + shift):
                shift += 2 * MAX_GAP
        t = people.t + shift
        yield replace(people, t=t, frame_id=people.frame_id or default_frame_id)
