"""Groups on a canvas: o-spaces, people shaded by their involvement, and their engagement."""

import numpy as np
from matplotlib.patches import Circle

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import length
from socialscene_core.scene import EngagementLevel, Engagements, Groups, InvolvementLevel, People
from socialscene_core.visualization.canvas import Canvas, tint
from socialscene_core.visualization.colors import BLUE, ENGAGEMENT_COLORS, GREY, group_colors

# For each level: its name in the legend, and how strongly a body is filled.
_STYLES = {
    InvolvementLevel.MEMBER: ("member", 1.0),
    InvolvementLevel.ASSOCIATE_IN: ("in-group associate", 0.4),
    InvolvementLevel.ASSOCIATE_OUT: ("out-group associate", 0.0),
    InvolvementLevel.SINGLETON: ("alone", 0.6),
}
_MIN_RADIUS = 0.15  # m, of an o-space as it is drawn.


def plot_groups(canvas: Canvas, groups: Groups, numbered: bool = False) -> None:
    """With `numbered`, each o-space shows its group's id."""
    people = groups.people
    axes = canvas.axes
    by_group = [*group_colors(groups.ids), GREY]
    for row, color in enumerate(by_group[:-1]):
        center = groups.center[row]
        radius = max(groups.radius[row], _MIN_RADIUS)
        axes.add_patch(Circle(tuple(center), radius, fc=(*color, 0.16), ec=(*color, 0.6), zorder=2))
        for person in np.flatnonzero(groups.group_of == row):
            member = groups.level[person] == InvolvementLevel.MEMBER
            style = {"ls": "-", "lw": 0.8, "alpha": 0.35} if member else {"ls": ":", "lw": 1.4}
            axes.plot(*np.transpose([center, people.xy[person]]), color=color, zorder=2, **style)
        if length(groups.velocity[row]) > WALKING_SPEED:
            axes.arrow(*center, *groups.velocity[row], color=color, width=0.03, lw=0, zorder=4)
        if numbered:
            canvas.label(center, f"group {groups.ids[row]}", color, size=9)
    colors = [by_group[group] for group in groups.group_of]
    strengths = [_STYLES[InvolvementLevel(level)][1] for level in groups.level]
    canvas.people(people, colors, list(map(tint, colors, strengths)))
    _add_legend(canvas)
    if groups.engagement:
        _plot_engagement(canvas, people, groups.engagement)


def _plot_engagement(canvas: Canvas, people: People, engagement: Engagements) -> None:
    """A line from the robot to each person who is not disengaged."""
    for level, color in ENGAGEMENT_COLORS.items():
        linestyle = "-" if level == EngagementLevel.ENGAGED else "--"
        for xy in people.xy[engagement.level == level]:
            line = np.transpose([engagement.robot[:2], xy])
            canvas.axes.plot(*line, color=color, ls=linestyle, lw=2.5, zorder=2.5)
            canvas.key(
                EngagementLevel(level).name.lower(), linestyle=linestyle, color=color, lw=2.5
            )


def _add_legend(canvas: Canvas) -> None:
    for level, (label, strength) in _STYLES.items():
        color = GREY if level == InvolvementLevel.SINGLETON else BLUE
        canvas.key(label, marker="o", mfc=tint(color, strength), mec=color, mew=1.3)
    canvas.key("o-space", marker="o", markersize=15, mfc=tint(BLUE, 0.16), mec=tint(BLUE, 0.6))
