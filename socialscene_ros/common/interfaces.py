"""Message classes by name, since other projects' messages may not be installed."""

from functools import cache
from importlib import import_module
from typing import Any

from socialscene_core.errors import InputError


@cache
def interface(typename: str) -> Any:
    """The class of a type such as "std_msgs/msg/Header"."""
    module, _, name = typename.replace("/", ".").rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        package = typename.partition("/")[0]
        raise InputError(f"{typename} is not installed: install the package {package}") from error


def make_message(typename: str, /, **fields: Any) -> Any:
    """The `New` of the core's converters, for rclpy."""
    return interface(typename)(**fields)
