"""Roles on a canvas: a ring for each player, and an arrow from each tagger."""

from matplotlib.patches import Circle

from socialscene_core.common.geometry import length
from socialscene_core.play.roles import ROLE_NAMES, Role, Roles
from socialscene_core.visualization.canvas import Canvas, tint
from socialscene_core.visualization.role_style import RING_RADIUS, ROLE_COLORS, arrows

_ALWAYS_IN_LEGEND = (Role.TAGGER, Role.RUNNER, Role.NONE)


def plot_roles(canvas: Canvas, roles: Roles) -> None:
    people = roles.people
    axes = canvas.axes
    red = ROLE_COLORS[Role.TAGGER]
    colors = [ROLE_COLORS[role] for role in roles.role]
    for xy, role, color in zip(people.xy, roles.role, colors, strict=True):
        if role != Role.NONE:
            axes.add_patch(Circle(xy, RING_RADIUS, fc=(*color, 0.12), ec=color, lw=2.2, zorder=2))
    for tail, span in arrows(roles):
        head = min(0.3, float(length(span)))
        style = {"width": 0.05, "head_width": 0.24, "head_length": head, "lw": 0, "zorder": 4}
        axes.arrow(*tail, *span, color=red, length_includes_head=True, **style)
    canvas.people(people, colors)
    for role, color in ROLE_COLORS.items():
        if role in _ALWAYS_IN_LEGEND or role in roles.role:
            label = ROLE_NAMES[role] if role != Role.NONE else "not playing"
            canvas.key(label, marker="o", mfc=tint(color, 0.4), mec=color, mew=2)
