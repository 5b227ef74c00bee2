"""Sizes and speeds on which several stages and simulators must agree."""

WALKING_SPEED = 0.4  # m/s. A person or a group that is faster is walking, and otherwise standing.
BODY_RADIUS = 0.25  # m, from a person's center to the outside of their shoulders.
DEFAULT_ROBOT_RADIUS = 0.25  # m
