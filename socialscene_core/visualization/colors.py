"""The colours of pictures and markers, chosen to stay apart for colour-blind readers."""

from collections.abc import Sequence

from socialscene_core.scene import EngagementLevel

Color = tuple[float, float, float]

INK: Color = (0.15, 0.17, 0.21)
GREY: Color = (0.60, 0.62, 0.66)
RED: Color = (0.84, 0.20, 0.16)
BLUE: Color = (0.00, 0.45, 0.70)
BROWN: Color = (0.50, 0.30, 0.12)
TEAL: Color = (0.00, 0.50, 0.50)
GREEN: Color = (0.10, 0.60, 0.20)
AMBER: Color = (0.95, 0.70, 0.00)

# Of the line from the robot to a person. Someone who is disengaged has none.
ENGAGEMENT_COLORS: dict[int, Color] = {
    EngagementLevel.ENGAGING: AMBER,
    EngagementLevel.ENGAGED: GREEN,
    EngagementLevel.DISENGAGING: RED,
}

_GROUPS: tuple[Color, ...] = (
    BLUE,
    (0.90, 0.55, 0.00),
    (0.00, 0.62, 0.45),
    (0.80, 0.40, 0.65),
    (0.84, 0.37, 0.00),
    (0.27, 0.66, 0.88),
    (0.46, 0.36, 0.72),
    (0.58, 0.60, 0.10),
)


def group_colors(ids: Sequence[int]) -> list[Color]:
    """A colour for each group, by its id. Where an older group has that one, the next free one."""
    chosen: dict[int, Color] = {}
    for rank, group in enumerate(sorted(ids)):
        wanted = [_GROUPS[(group - 1 + step) % len(_GROUPS)] for step in range(len(_GROUPS))]
        free = (color for color in wanted if color not in chosen.values())
        chosen[group] = next(free) if rank < len(_GROUPS) else wanted[0]
    return [chosen[group] for group in ids]
