"""The request, the plan and the result of a goal. Enum values are those of the actions."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from socialscene_core.common.geometry import Floats, Pose, length


class ResultCode(IntEnum):
    """How a goal ended. It is UNKNOWN, which is false, while the goal is active."""

    UNKNOWN = 0
    JOINED = 1
    LEFT = 1  # The same success, as `LeaveGroup.action` names it.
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
    """What the robot is doing during an active goal."""

    PLANNING = 0
    DRIVING = 1
    WAITING = 2
    TURNING = 3
    STAYING = 4


class JoinError(Exception):
    """The robot cannot continue now. The goal ends if this persists, or at once if it is final."""

    def __init__(self, code: ResultCode, reason: str, final: bool = False) -> None:
        super().__init__(reason)
        self.code = code
        self.final = final


@dataclass(frozen=True)
class JoinRequest:
    """The target: a group, a person's group, anyone alone, or else any group with room."""

    group_id: int = 0
    person_id: str = ""
    plan_only: bool = False
    timeout: float = 0.0  # s. 0 selects the `goal_timeout` setting.
    any_person: bool = False
    exclude: frozenset[str] = frozenset()  # People whom a request with neither id does not select.
    stay: bool = False


@dataclass(frozen=True)
class LeaveRequest:
    """A request to leave whoever stands near."""

    timeout: float = 0.0  # s. 0 selects the `goal_timeout` setting.
    plan_only: bool = False  # Nothing drives the robot, so it can succeed only with nobody near.


@dataclass(frozen=True)
class Plan:
    """The state of a goal. The goal has ended once it has a `code`."""

    phase: Phase = Phase.PLANNING
    goal_pose: Pose | None = None
    path: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # (n, 2), robot to goal pose
    score: float = 1.0  # Of the best candidate for the goal pose. The maximum is about 1.
    escaping: bool = False  # People enclose the robot, so it may pass them at any safe distance.
    avoids_unknown: bool = False  # There is a way that crosses no unknown cell of a map.
    meets_criteria: bool = False  # The robot's current pose ends the drive if it stays there.
    staying: bool = False  # The robot has joined, and keeps its place. It may move to do so.
    group_id: int = 0  # Of the target. 0 for someone alone.
    members: tuple[str, ...] = ()  # The ids of the target's people.
    code: ResultCode = ResultCode.UNKNOWN
    message: str = ""

    @property
    def moving(self) -> bool:
        """Whether the robot should be driving or turning."""
        return not self.code and self.phase in (Phase.DRIVING, Phase.TURNING)

    @property
    def path_length(self) -> float:
        return float(length(np.diff(self.path, axis=0)).sum())

    @property
    def waits_for(self) -> str:
        """A sentence that says why the goal cannot go on. It is empty if it can."""
        return self.message if self.phase == Phase.WAITING else ""

    def waiting(self, reason: str) -> "Plan":
        return replace(self, phase=Phase.WAITING, message=reason)

    def ended(self, code: ResultCode, reason: str) -> "Plan":
        return replace(self, code=code, message=reason)
