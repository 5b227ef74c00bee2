"""What is asked of the robot, and what comes of it. The numbers are those of `JoinGroup`."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from socialscene_core.common.geometry import Floats, Pose, length


class ResultCode(IntEnum):
    UNKNOWN = 0
    JOINED = 1
    PLANNED = 2
    NO_SUCH_GROUP = 3
    DISPERSED = 4
    WALKING = 5
    NO_ROOM = 6
    BLOCKED = 7
    STALE_INPUT = 8
    TIMED_OUT = 9
    CANCELED = 10
    REPLACED = 11
    NAVIGATION_FAILED = 12


class Phase(IntEnum):
    PLANNING = 0
    DRIVING = 1
    WAITING = 2
    TURNING = 3


class JoinError(Exception):
    """Why the robot cannot go on just now. It ends the goal if it lasts, or if it is `final`."""

    def __init__(self, code: ResultCode, reason: str, final: bool = False) -> None:
        super().__init__(reason)
        self.code, self.final = code, final


@dataclass(frozen=True)
class JoinRequest:
    """Whom to join: a group, a person's group or, with neither, the nearest group with room."""

    group_id: int = 0
    person_id: str = ""
    plan_only: bool = False
    timeout: float = 0.0


@dataclass(frozen=True)
class Plan:
    """The state of a goal, which is over once it has a `code`.

    `path` is (n, 2), from the robot to `place`, whose `merit` is about 1 at best. A robot that is
    `squeezing` is shut in by people, and may pass them as closely as it can without touching. One
    that is `in_place` would have joined if it stayed as it is.
    """

    phase: Phase = Phase.PLANNING
    place: Pose | None = None
    path: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    merit: float = 1.0
    squeezing: bool = False
    in_place: bool = False
    code: ResultCode = ResultCode.UNKNOWN
    message: str = ""

    @property
    def moving(self) -> bool:
        return not self.code and self.phase in (Phase.DRIVING, Phase.TURNING)

    @property
    def distance(self) -> float:
        return float(length(np.diff(self.path, axis=0)).sum())

    def waiting(self, reason: str) -> "Plan":
        return replace(self, phase=Phase.WAITING, message=reason)

    def ended(self, code: ResultCode, reason: str) -> "Plan":
        return replace(self, code=code, message=reason)
