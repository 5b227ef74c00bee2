"""Gazebo's Python bindings, whose module names contain a version number before Gazebo Jetty.

Import this before NumPy or rclpy: conda's Gazebo needs its own, newer libstdc++.
"""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

from socialscene_ros.sim.gazebo import BINDINGS_VARIABLE

if BINDINGS_VARIABLE in os.environ:
    sys.path.append(os.environ[BINDINGS_VARIABLE])


def _module_name(library: str) -> str:
    """The installed module of a library, such as "gz.msgs11" for "msgs"."""
    names = (module.name for module in pkgutil.iter_modules(import_module("gz").__path__))
    return "gz." + max((name for name in names if name.startswith(library)), default=library)


transport = import_module(_module_name("transport"))


def message_class(module: str, typename: str) -> Any:
    """A protobuf message class, such as `message_class("pose_v", "gz.msgs.Pose_V")`."""
    return getattr(import_module(f"{_module_name('msgs')}.{module}_pb2"), typename.split(".")[-1])
