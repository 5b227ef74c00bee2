"""What the robot is, and how it behaves."""

from dataclasses import dataclass

from socialscene_core.common.constants import BODY_RADIUS
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class ApproachSettings(Settings):
    robot_radius: float = setting(
        0.25,
        "The circle that the robot sweeps as it turns on the spot",
        unit="m",
        bounds=(0.05, 0.7),
    )
    personal_distance: float = setting(
        0.45, "Kept between the robot's edge and anyone's centre", unit="m", bounds=(0.3, 0.65)
    )
    max_speed: float = setting(0.6, "Top speed, away from people", unit="m/s", bounds=(0.05, 1.5))
    polite_speed: float = setting(
        0.28, "Top speed within polite_range of anyone", unit="m/s", bounds=(0.05, 1.0)
    )
    polite_range: float = setting(
        1.2, "From the robot's edge to a person's centre", unit="m", bounds=(0.5, 5.0)
    )
    max_turn_rate: float = setting(1.0, "Top rate of turn", unit="rad/s", bounds=(0.1, 3.0))
    acceleration: float = setting(
        0.6, "For speeding up and for planned braking", unit="m/s²", bounds=(0.1, 3.0)
    )
    turn_acceleration: float = setting(2.5, "For turning", unit="rad/s²", bounds=(0.2, 10.0))
    goal_timeout: float = setting(
        120.0, "For a goal that gives no timeout of its own", unit="s", bounds=(0.1, 3600.0)
    )

    def keep_from_people(self, squeezing: bool = False) -> float:
        """The least distance from the robot's centre to a person's."""
        return self.robot_radius + (BODY_RADIUS if squeezing else self.personal_distance)
