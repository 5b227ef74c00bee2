"""Finds the modules of Gazebo's Python bindings. Before Jetty, their names have a version."""

import math
import pkgutil
import re
from importlib import import_module


def newest_module(library: str) -> str:
    """The newest installed module of a library, such as "gz.msgs11" for "msgs"."""
    versions = {}
    for module in pkgutil.iter_modules(import_module("gz").__path__):
        if match := re.fullmatch(rf"{library}(\d*)", module.name):
            versions[module.name] = int(match[1]) if match[1] else math.inf
    return "gz." + max(versions, key=versions.__getitem__, default=library)
