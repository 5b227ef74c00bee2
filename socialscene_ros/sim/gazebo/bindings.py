"""Gazebo's Python bindings, whose module names contain a version number before Gazebo Jetty.

Import this before NumPy or rclpy: conda's Gazebo needs its own, newer libstdc++.
"""

import os
import sys
from importlib import import_module
from typing import Any

from socialscene_ros.sim.gazebo import BINDINGS_VARIABLE
from socialscene_ros.sim.gazebo.versions import newest_module

if BINDINGS_VARIABLE in os.environ:
    sys.path.append(os.environ[BINDINGS_VARIABLE])

transport = import_module(newest_module("transport"))


def message_class(module: str, typename: str) -> Any:
    """A protobuf message class, such as `message_class("pose_v", "gz.msgs.Pose_V")`."""
    return getattr(import_module(f"{newest_module('msgs')}.{module}_pb2"), typename.split(".")[-1])
