"""The topics of a replay. Its nodes use names under `replay/`, to which no live robot listens."""

from typing import Any

from socialscene_core.io.messages.converters import DETECTION_TOPICS, PEOPLE_TYPE, TRACKED_TOPIC
from socialscene_ros.launching import robot

GROUPS_TOPIC = "socialscene/groups"
MARKERS_TOPIC = "socialscene/markers"
JOIN_STATUS_TOPIC = "socialscene/join_group/_action/status"
RVIZ_TF_TOPIC = "rviz/tf_static"  # For a recording that has no TF.

# The results, and their types. `relay` copies them to these usual names where that is safe.
RESULT_TYPES = {
    TRACKED_TOPIC: PEOPLE_TYPE,
    **dict.fromkeys(DETECTION_TOPICS, PEOPLE_TYPE),
    GROUPS_TOPIC: "socialscene/msg/Groups",
    "socialscene/involvement": "socialscene/msg/Involvements",
    "socialscene/engagement": "socialscene/msg/Engagements",
    "socialscene/events": "socialscene/msg/Event",
    "socialscene/roles": "socialscene/msg/Roles",
    "socialscene/tags": "socialscene/msg/Tag",
    MARKERS_TOPIC: "visualization_msgs/msg/MarkerArray",
    "/diagnostics": "diagnostic_msgs/msg/DiagnosticArray",
}
INPUTS = ("scan", "map", "costmap", "image", "depth", "camera_info", "/tf", "/tf_static", "/clock")
_ACTIONS = ("join_group", "leave_group")
# ROS remaps an action only by the names of its topics and services.
_ACTION_PARTS = ("send_goal", "cancel_goal", "get_result", "feedback", "status")
# A robot acts on these, so they are never copied to their usual names.
_ROBOT_INTERFACES = (
    "socialscene/clicked_point",
    "socialscene/approach_pose",
    "socialscene/path",
    *(f"socialscene/{action}/_action/{part}" for action in _ACTIONS for part in _ACTION_PARTS),
    "humans/interactions/groups",
    "humans/persons",  # group_node puts each person's engagement_status under this name.
    "/parameter_events",  # An rclcpp node takes use_sim_time from any node that has its name.
)


def replay_name(topic: str, namespace: str) -> str:
    """A topic's full name in a replay. In the namespace a, scan and /a/scan are /a/replay/scan."""
    prefix = robot.absolute_name("", namespace).rstrip("/")
    relative = robot.absolute_name(topic, namespace).removeprefix(f"{prefix}/").lstrip("/")
    return f"{prefix}/replay/{relative}"


def node_remappings(args: dict[str, Any]) -> dict[str, str]:
    """By each name that the nodes or RViz use, its name in the replay."""
    configured = filter(None, [*robot.tracker_sources(args), robot.people_msgs_topic(args)])
    names = [*INPUTS, *RESULT_TYPES, *_ROBOT_INTERFACES, *configured]
    topics = {name: name for name in names} | robot.remappings(args)
    return {name: replay_name(topic, args["namespace"]) for name, topic in topics.items()}
