"""The colours of pictures and markers, chosen to stay apart for colour-blind readers."""

Color = tuple[float, float, float]

INK: Color = (0.15, 0.17, 0.21)
GREY: Color = (0.60, 0.62, 0.66)
RED: Color = (0.84, 0.20, 0.16)
BLUE: Color = (0.00, 0.45, 0.70)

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


def group_color(group_id: int) -> Color:
    return _GROUPS[(group_id - 1) % len(_GROUPS)]
