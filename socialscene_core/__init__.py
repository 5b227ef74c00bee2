"""What the people around a robot are doing together. Nothing here imports ROS.

The names below are the public API, which docs/python.md describes. Each is imported on first use,
so that a node or `socialscene --help` loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_EXPORTS = {
    "api.evaluation": ("evaluate",),
    "api.groups": ("episodes", "find_groups"),
    "api.plotting": ("plot",),
    "api.recordings": ("read_recording",),
    "api.roles": ("find_roles",),
    "api.training": ("train",),
    "common.geometry": ("Pose",),
    "errors": ("InputError",),
    "groups.stage": ("GroupFinder", "GroupSettings"),
    "perception.laser.detector": ("LaserDetector", "LaserSettings"),
    "perception.tracking.tracker": ("Tracker", "TrackerSettings"),
    "play.roles": ("Role", "Roles"),
    "play.stage": ("PlaySettings", "RoleFinder"),
    "scene": (
        *("EngagementLevel", "Engagements", "Event", "EventKind", "Groups", "InvolvementLevel"),
        *("OccupancyGrid", "People", "Scan"),
    ),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULE_OF)

if TYPE_CHECKING:  # The same names, for editors and type checkers.
    from socialscene_core.api.evaluation import evaluate as evaluate
    from socialscene_core.api.groups import episodes as episodes
    from socialscene_core.api.groups import find_groups as find_groups
    from socialscene_core.api.plotting import plot as plot
    from socialscene_core.api.recordings import read_recording as read_recording
    from socialscene_core.api.roles import find_roles as find_roles
    from socialscene_core.api.training import train as train
    from socialscene_core.common.geometry import Pose as Pose
    from socialscene_core.errors import InputError as InputError
    from socialscene_core.groups.stage import GroupFinder as GroupFinder
    from socialscene_core.groups.stage import GroupSettings as GroupSettings
    from socialscene_core.perception.laser.detector import LaserDetector as LaserDetector
    from socialscene_core.perception.laser.detector import LaserSettings as LaserSettings
    from socialscene_core.perception.tracking.tracker import Tracker as Tracker
    from socialscene_core.perception.tracking.tracker import TrackerSettings as TrackerSettings
    from socialscene_core.play.roles import Role as Role
    from socialscene_core.play.roles import Roles as Roles
    from socialscene_core.play.stage import PlaySettings as PlaySettings
    from socialscene_core.play.stage import RoleFinder as RoleFinder
    from socialscene_core.scene import EngagementLevel as EngagementLevel
    from socialscene_core.scene import Engagements as Engagements
    from socialscene_core.scene import Event as Event
    from socialscene_core.scene import EventKind as EventKind
    from socialscene_core.scene import Groups as Groups
    from socialscene_core.scene import InvolvementLevel as InvolvementLevel
    from socialscene_core.scene import OccupancyGrid as OccupancyGrid
    from socialscene_core.scene import People as People
    from socialscene_core.scene import Scan as Scan


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
