"""Chooses the topics of a bag that a replay plays, and their names."""

from pathlib import Path
from typing import Any

from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.converters import DETECTION_TOPICS, HRI_IDS_TYPE, TRACKED_TOPIC
from socialscene_core.io.sources.ros4hri import Ros4HriSource
from socialscene_ros.launching import robot
from socialscene_ros.replay.topics import INPUTS, RESULT_TYPES, replay_name


class BagTopics:
    """What to play of the bag at `path`, whose topics have these `types`, for the launch's `args`.

    `track` says whether the tracker must run. `played` gives the name under which each topic is
    played: only what the nodes read, under `replay/`, and the bag's own results, under `/recorded`.
    """

    def __init__(self, path: Path, types: dict[str, str], args: dict[str, Any]) -> None:
        self._path = path
        self._namespace = args["namespace"]
        # A bag that was converted from ROS 1 may have names with no leading slash.
        self._recorded_names = {robot.absolute_name(name, ""): name for name in types}
        self._types = {topic: types[name] for topic, name in self._recorded_names.items()}
        names_a_source = any(args[name] for name in ("scan", "people", "image"))
        self.track = names_a_source or not self._in_bag(TRACKED_TOPIC)
        self._args: dict[str, Any] = args | {"track": self.track}
        self._inputs = {name: name for name in INPUTS} | robot.remappings(args)
        self.has_tf = bool(self._in_bag(self._inputs["/tf"], self._inputs["/tf_static"]))

        results = self._in_bag(*(name for name in RESULT_TYPES if name != "/diagnostics"))
        self._sources = self._source_topics()
        context = self._in_bag(*(self._inputs[name] for name in self._context_inputs()))
        self.played = {topic: f"/recorded{topic}" for topic in results}
        for topic in (*self._sources, *self._ros4hri_part_topics(), *context):
            self.played[topic] = replay_name(topic, self._namespace)

    @property
    def node_parameters(self) -> dict[str, Any]:
        """The parameters that make bag_node play these topics."""
        return {
            "bag": str(self._path),
            "topics": [self._recorded_names[topic] for topic in self.played],
            "names": list(self.played.values()),
            "awaited": [self.played[topic] for topic in self._sources],
        }

    def _in_bag(self, *names: str) -> list[str]:
        """The full names of those of the topics that the bag has."""
        topics = (robot.absolute_name(name, self._namespace) for name in names)
        return [topic for topic in topics if topic in self._types]

    def _source_topics(self) -> list[str]:
        """The topics that the people come from. Raises `InputError` if one is missing."""
        if not self.track:
            return self._in_bag(TRACKED_TOPIC)
        nodes = robot.chosen_nodes(self._args)
        laser_topic, camera_topic = DETECTION_TOPICS
        required = [self._inputs["scan"]] if self._args["scan"] else []
        if "camera_node" in nodes:
            required += [self._inputs[name] for name in ("image", "depth", "camera_info")]
        required += robot.people_topics(self._args)
        for name in required:
            if not self._in_bag(name):
                raise self._error(
                    f"has no messages on {robot.absolute_name(name, self._namespace)}"
                )

        scans = self._in_bag(self._inputs["scan"]) if "laser_node" in nodes else []
        configured = robot.tracker_sources(self._args)
        others = self._in_bag(*configured)
        if not (configured or required or scans):
            others = self._in_bag(*DETECTION_TOPICS)
        # Recorded detections must not be mixed with those that a node makes again.
        remade = self._in_bag(laser_topic) if scans else []
        remade += self._in_bag(camera_topic) if "camera_node" in nodes else []
        sources = [*self._in_bag(*required), *scans, *(t for t in others if t not in remade)]
        if not sources:
            raise self._error(
                f"has neither {TRACKED_TOPIC} nor scan: name its topics with scan:=, people:=, "
                "image:= or namespace:="
            )
        return list(dict.fromkeys(sources))

    def _context_inputs(self) -> list[str]:
        """The inputs that are played if the bag has them. RViz shows the scan."""
        names = ["/tf", "/tf_static", "/clock", "map", "scan"]
        return [*names, "costmap"] if self._args["approach"] else names

    def _ros4hri_part_topics(self) -> list[str]:
        """The topics that give the body and the face of each person in a ROS4HRI list."""
        parts: list[str] = []
        for source in self._sources:
            if self._types[source] == HRI_IDS_TYPE:
                id_list = Ros4HriSource(source, TransformBuffer())
                parts += filter(id_list.is_part_topic, self._types)
        return parts

    def _error(self, problem: str) -> InputError:
        topics = ", ".join(f"{topic} ({self._types[topic]})" for topic in sorted(self._types))
        return InputError(f"{self._path} {problem}. It holds {topics or 'no topics'}")
