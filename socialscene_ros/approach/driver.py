"""What the watchdog needs of whatever moves the robot."""

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import WorldState


class Driver:
    """This one moves nothing. No method of a driver may block."""

    def start(self, settings: ApproachSettings) -> None:
        """A goal begins. Nothing moves before `drive`."""

    def drive(self, situation: WorldState, plan: Plan) -> None:
        """Called many times a second. Raises a `Setback` if it cannot."""

    def halt(self) -> None:
        """Stop at once. `drive` may follow."""

    def release(self) -> None:
        """Stop at once, and leave the robot to others."""

    @property
    def settled(self) -> bool:
        """Whether the last stop is known to have been heard."""
        return True
