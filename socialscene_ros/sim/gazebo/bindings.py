"""Gazebo's Python bindings, whose module names hold their version until Jetty.

Import this before NumPy or rclpy: conda's Gazebo needs its own, newer libstdc++.
"""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

from socialscene_ros.sim.gazebo import BINDINGS

if BINDINGS in os.environ:
    sys.path.append(os.environ[BINDINGS])


def _newest(library: str) -> str:
    names = (module.name for module in pkgutil.iter_modules(import_module("gz").__path__))
    return "gz." + max((name for name in names if name.startswith(library)), default=library)


transport = import_module(_newest("transport"))


def message_class(module: str, typename: str) -> Any:
    """Such as `message_class("pose_v", "gz.msgs.Pose_V")`."""
    return getattr(import_module(f"{_newest('msgs')}.{module}_pb2"), typename.split(".")[-1])
