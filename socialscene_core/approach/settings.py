"""The robot's size and limits, and the distances that it keeps from people."""

from dataclasses import dataclass

from socialscene_core.common.area import AREA_FORMAT, check_area
from socialscene_core.common.constants import BODY_RADIUS, DEFAULT_ROBOT_RADIUS
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class ApproachSettings(Settings):
    """What users can set for planning and driving."""

    robot_radius: float = setting(
        DEFAULT_ROBOT_RADIUS,
        "Radius of the circle that the robot covers when it rotates in place",
        unit="m",
        bounds=(0.05, 0.7),
    )
    personal_distance: float = setting(
        0.45,
        "Minimum distance from the robot's edge to a person's center",
        unit="m",
        bounds=(0.3, 0.65),
    )
    max_speed: float = setting(
        0.6, "Maximum speed when nobody is near", unit="m/s", bounds=(0.05, 1.5)
    )
    polite_speed: float = setting(
        0.28, "Maximum speed within polite_range of a person", unit="m/s", bounds=(0.05, 1.0)
    )
    polite_range: float = setting(
        1.2,
        "Distance from the robot's edge to a person's center within which polite_speed applies",
        unit="m",
        bounds=(0.5, 5.0),
    )
    max_turn_rate: float = setting(1.0, "Maximum angular speed", unit="rad/s", bounds=(0.1, 3.0))
    acceleration: float = setting(
        0.6, "Linear acceleration, also used for planned braking", unit="m/s²", bounds=(0.1, 3.0)
    )
    turn_acceleration: float = setting(
        2.5, "Angular acceleration", unit="rad/s²", bounds=(0.2, 10.0)
    )
    goal_timeout: float = setting(
        120.0, "Time limit of a goal that sets no timeout", unit="s", bounds=(0.1, 3600.0)
    )
    drive_area: tuple[float, ...] = setting(
        (), f"{AREA_FORMAT}. The whole robot stays inside it", unit="m"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_area("drive_area", self.drive_area)

    def min_person_distance(self, escaping: bool = False) -> float:
        """From the robot's center to a person's.

        A robot that is `escaping` from people who came too close only avoids contact.
        """
        return self.robot_radius + (BODY_RADIUS if escaping else self.personal_distance)
