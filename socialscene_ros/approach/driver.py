"""The interface through which the control loop moves the robot."""

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import WorldState


class Driver:
    """The base class moves nothing, and serves for `drive:=none`. No method may block."""

    def start(self, settings: ApproachSettings) -> None:
        """Prepares for a new goal. Nothing moves before `drive` is called."""

    def drive(self, world: WorldState, plan: Plan) -> str | None:
        """Follows the plan for one control cycle. Raises a `JoinError` if it cannot.

        Returns a sentence that says what holds the robot, or None if nothing does.
        """
        return None

    def stop(self) -> None:
        """Stops the robot at once. `drive` may be called again."""

    def release(self) -> None:
        """Stops the robot at once, and sends nothing more, so that other nodes can drive it."""

    @property
    def stop_confirmed(self) -> bool:
        """Whether the last stop is known to have been received."""
        return True
