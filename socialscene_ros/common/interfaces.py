"""Message classes by type name, since other projects' messages may not be installed."""

from functools import cache
from importlib import import_module
from typing import Any

from socialscene_core.errors import InputError

MessageType = type | str  # A message's class, or its name, such as "std_msgs/msg/Header".


@cache
def interface(message_type: MessageType) -> Any:
    """The class of a message or an action. Raises `InputError` if its package is not installed."""
    if not isinstance(message_type, str):
        return message_type
    module, _, name = message_type.replace("/", ".").rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        package = message_type.partition("/")[0]
        problem = f"{message_type} is not installed: install the package {package}"
        raise InputError(problem) from error


def typename_of(message_type: MessageType) -> str:
    """The name by which the ROS graph knows a message type."""
    if isinstance(message_type, str):
        return message_type
    package = message_type.__module__.partition(".")[0]
    return f"{package}/msg/{message_type.__name__}"


def make_message(typename: str, /, **fields: Any) -> Any:
    """The `MessageFactory` for rclpy."""
    return interface(typename)(**fields)
