"""Lists the candidates for the goal pose, and scores them.

    score = P(the pose meets all join criteria) - penalties

P is summed over the membership hypotheses h, and taken at the best of a few headings:

    P = Σ_h p(h) Π_criteria (1 + tanh(margin / tolerance)) / 2
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.costmap import Costmap
from socialscene_core.approach.join_criteria import MAX_MEMBER_DISTANCE, JoinCriteria, join_criteria
from socialscene_core.approach.membership_hypotheses import likely_hypotheses
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.common.geometry import (
    Floats,
    Pose,
    heading,
    hull_distance,
    length,
    segment_distance,
    unit,
    wrap,
)
from socialscene_core.scene import UNSTATED_YAW_STDDEV


@dataclass(frozen=True)
class _Parameters:
    # The expected error of each criterion's margin, from tracking noise and control error.
    near_tolerance: float = 0.06  # m
    view_tolerance: float = 0.15  # rad, for `seen` and `not_behind`. Noisy yaws add to it.
    unobstructed_tolerance: float = 0.03  # m
    aimed_tolerance: float = 0.06  # rad
    max_yaw_stddev: float = 0.9  # rad. A noisier yaw adds no more to `view_tolerance`.

    max_heading_offset: float = 15.0  # degrees, to either side of the direction to the centroid.
    heading_count: int = 7  # Headings that are tried in that range.
    heading_temperature: float = 0.03  # Headings that differ by this probability are about equal.

    distance_penalty: float = 0.1  # For each m from the centroid.
    # For each m of depth in the o-space, part of which an open circle leaves outside its hull.
    o_space_penalty: float = 0.25
    path_cost_penalty: float = 0.002  # For each unit of the path's cost.
    joined_path_cost_penalty: float = 0.015  # The same, for a robot that has joined.
    off_axis_penalty: float = 0.15  # For each rad from straight in front of a single person.
    clearance_penalty: float = 0.08  # At the minimum distance from a person or an obstacle.
    clearance_range: float = 0.25  # m of extra clearance, at which that penalty reaches 0.
    associate_penalty: float = 0.6  # For standing between an associate and the group.
    shared_view_penalty: float = 0.15  # For standing in front of people who all look one way.
    shared_view_facing: float = 0.85  # They do so if their mean facing vector is longer than this.
    shared_view_length: float = 2.5  # m. The depth of the area in front of them.
    max_side_angle: float = np.radians(25)  # rad, from the line through someone's sides.
    off_side_penalty: float = 0.6  # For each rad from that line.


_PARAMS = _Parameters()
_HEADING_OFFSETS = np.radians(
    np.linspace(-_PARAMS.max_heading_offset, _PARAMS.max_heading_offset, _PARAMS.heading_count)
)


class GoalPoseScorer:
    """Scores positions around one target group, at one moment."""

    def __init__(self, target: TargetGroup, settings: ApproachSettings) -> None:
        self.target = target
        self.settings = settings
        self._member_xy = target.xy
        self._member_yaw = target.yaw
        self._centroid = self._member_xy.mean(axis=0)
        yaw_stddev = target.groups.people.yaw_stddev[target.members]
        self._tolerances = _tolerances(yaw_stddev if target.side is None else np.zeros(1))
        self._hypotheses = [
            (target.groups.people.xy[members], target.yaw_as_group(members), probability)
            for members, probability in likely_hypotheses(target)
        ]

    def candidates(self, costmap: Costmap, poster_views: list[Floats]) -> Floats:
        """The (n, 2) cell centers where the robot may stand."""
        window = costmap.grid.window(self._member_xy, MAX_MEMBER_DISTANCE)
        points = costmap.grid.centers_where(costmap.free, window)
        return self.permitted(points, costmap, poster_views)

    def permitted(self, points: Floats, costmap: Costmap, poster_views: list[Floats]) -> Floats:
        """Those of (n, 2) points that are acceptable by the join criteria, block no poster view,
        and have no wall or furniture between them and the nearest member.
        """
        member_xy = self._member_xy
        criteria = self.criteria(points, self._to_centroid(points))
        points = points[criteria.acceptable]
        for corners in poster_views:
            points = points[hull_distance(points, corners) > self.settings.robot_radius]
        nearest_member_xy = member_xy[length(points[:, None] - member_xy).argmin(axis=1)]
        return points[~costmap.crosses_structure(points, nearest_member_xy)]

    def scores(self, points: Floats, costmap: Costmap, path_costs: Floats) -> Floats:
        """The scores of (n, 2) candidates, given the cost of the path to each. At most 1."""
        joined = self.target.joined
        per_cost = _PARAMS.joined_path_cost_penalty if joined else _PARAMS.path_cost_penalty
        penalties = self._penalties(points, costmap) + per_cost * path_costs
        return self._join_probabilities(points).max(axis=0) - penalties

    def pose_at(self, point: Floats) -> Pose:
        """The pose at an (x, y) point that faces the group."""
        probabilities = self._join_probabilities(point[None])[:, 0]
        # Softmax weights select the middle of the headings that are about equally good.
        weights = np.exp((probabilities - probabilities.max()) / _PARAMS.heading_temperature)
        yaw = wrap(self._to_centroid(point) + np.average(_HEADING_OFFSETS, weights=weights))
        return Pose(float(point[0]), float(point[1]), float(yaw))

    def criteria(self, points: Floats, headings: Floats) -> JoinCriteria:
        """The margins of (n, 2) points with (n,) headings, for the target's members."""
        return self._criteria(points, headings, self._member_xy, self._member_yaw)

    def _criteria(
        self, points: Floats, headings: Floats, member_xy: Floats, member_yaw: Floats
    ) -> JoinCriteria:
        """`join_criteria`. Someone alone whose front is in doubt has only their sides in view."""
        criteria = join_criteria(points, headings, member_xy, member_yaw)
        if self.target.side is None or len(member_xy) > 1:
            return criteria
        margin = _PARAMS.max_side_angle - self._off_side(points, self.target.side)
        return criteria._replace(seen=margin, not_behind=np.full(len(points), np.inf))

    def _off_side(self, points: Floats, side: float) -> Floats:
        """The angles from (n, 2) points to the line through a single person's sides."""
        return np.asarray(np.abs(wrap(2 * (heading(points - self._centroid) - side))) / 2)

    def _to_centroid(self, points: Floats) -> Floats:
        return heading(self._centroid - points)

    def _join_probabilities(self, points: Floats) -> Floats:
        """P for each heading offset at each of (n, 2) points, as (headings, n)."""
        headings = self._to_centroid(points) + _HEADING_OFFSETS[:, None]
        total = np.zeros_like(headings)
        for member_xy, member_yaw, hypothesis_probability in self._hypotheses:
            margins = self._criteria(points, headings, member_xy, member_yaw)
            probability: Floats | float = hypothesis_probability
            for name, margin in margins._asdict().items():
                probability = probability * (0.5 + 0.5 * np.tanh(margin / self._tolerances[name]))
            total += probability
        return total

    def _penalties(self, points: Floats, costmap: Costmap) -> Floats:
        """The sum of the penalties for standing at each of (n, 2) points."""
        penalties = _PARAMS.distance_penalty * length(points - self._centroid)

        tightness = 1 - costmap.extra_clearance(points) / _PARAMS.clearance_range
        penalties += _PARAMS.clearance_penalty * np.clip(tightness, 0, 1)

        groups = self.target.groups
        group_row = self.target.group_row
        if group_row >= 0:
            depth = groups.radius[group_row] - length(points - groups.center[group_row])
            penalties += _PARAMS.o_space_penalty * np.maximum(depth, 0)

        robot_diameter = 2 * self.settings.robot_radius
        for associate_xy in groups.people.xy[self.target.associates]:
            in_between = segment_distance(points, associate_xy, self._centroid) < robot_diameter
            penalties += _PARAMS.associate_penalty * in_between
        if group_row >= 0 and not self.target.members[groups.members(group_row)].any():
            # The target is an associate, who is met without their group.
            to_line = segment_distance(points, self._centroid, groups.center[group_row])
            penalties += _PARAMS.associate_penalty * (to_line < robot_diameter)

        return penalties + self._facing_penalty(points)

    def _facing_penalty(self, points: Floats) -> Floats | float:
        """Prefers the front of a single person, and avoids that of people who all look one way."""
        member_xy = self._member_xy
        if self.target.side is not None:
            return _PARAMS.off_side_penalty * self._off_side(points, self.target.side)
        if len(member_xy) == 1:
            off_axis = np.abs(wrap(heading(points - self._centroid) - self._member_yaw))
            return _PARAMS.off_axis_penalty * off_axis
        mean_facing = unit(self._member_yaw).mean(axis=0)
        if length(mean_facing) > _PARAMS.shared_view_facing:
            corners = np.vstack([member_xy, member_xy + _PARAMS.shared_view_length * mean_facing])
            blocks_view = hull_distance(points, corners) < self.settings.robot_radius
            return np.where(blocks_view, _PARAMS.shared_view_penalty, 0.0)
        return 0.0


def _tolerances(yaw_stddev: Floats) -> dict[str, float]:
    """The tolerance of each field of `JoinCriteria`, given the members' yaw noise."""
    mean_stddev = np.clip(yaw_stddev, UNSTATED_YAW_STDDEV, _PARAMS.max_yaw_stddev).mean()
    view_tolerance = _PARAMS.view_tolerance + (mean_stddev - UNSTATED_YAW_STDDEV)
    return {
        "near": _PARAMS.near_tolerance,
        "seen": view_tolerance,
        "not_behind": view_tolerance,
        "unobstructed": _PARAMS.unobstructed_tolerance,
        "aimed": _PARAMS.aimed_tolerance,
    }
