"""Message types with no ROS installed: those that a bag defines, and those that are built in."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)

from socialscene_core.errors import InputError
from socialscene_core.io.messages import common

Typestore = Any  # What `get_typestore` returns. `rosbags.typesys` does not export the class.

_THIRD_PARTY_DEFINITIONS = Path(common.__file__).with_name("definitions")
_IDL_SEPARATOR = "=" * 80 + "\nIDL: "  # In a bag, this and a name come before each type's IDL.
_PYTHON_TYPES = {"bool": bool, "string": str, "float32": float, "float64": float}  # Others: int.


class _Field(NamedTuple):
    """A field of a message type."""

    name: str
    make_default: Callable[[], Any]
    dtype: str | None = None  # The NumPy type, if the field is an array of numbers.


@cache
def known_types() -> Typestore:
    """The types of ROS 2, of this package and of the other trackers that it reads.

    They are needed to write bags, and to read sqlite3 bags from before Iron, which define none.
    """
    store = get_typestore(Stores.ROS2_JAZZY)
    folders = {"socialscene": common.DEFINITIONS}
    folders |= {folder.name: folder for folder in _THIRD_PARTY_DEFINITIONS.iterdir()}
    folders["zed_interfaces"] = folders["zed_msgs"]  # The package was renamed.
    for package, folder in folders.items():
        for file in folder.glob("*.msg"):
            definition = file.read_text(encoding="utf-8")
            store.register(get_types_from_msg(definition, f"{package}/msg/{file.stem}"))
    return store


@cache
def deserializer(typename: str, definition: str, is_ros1: bool) -> Callable[[bytes, str], Any]:
    """The function of rosbags that turns `(data, typename)` into a message.

    It follows the bag's own `definition`, or `known_types` if that is empty.
    """
    store = _parse_definition(typename, definition) if definition else known_types()
    if typename not in store.types:
        raise InputError(f"the bag does not define {typename}: record it as MCAP, which does")
    return store.deserialize_ros1 if is_ros1 else store.deserialize_cdr


def _parse_definition(typename: str, definition: str) -> Typestore:
    """A store of one type and the types that it contains, from their .msg or IDL text."""
    unreadable = f"the bag's definition of {typename} cannot be read"
    idl_texts = [part.partition("\n")[2] for part in definition.split(_IDL_SEPARATOR)[1:]]
    # Until 2011, ROS 1 had its header in another package.
    definition = definition.replace("roslib/Header", "std_msgs/Header")
    store = get_typestore(Stores.EMPTY)
    try:
        for idl_text in idl_texts:
            store.register(get_types_from_idl(idl_text))
        if not idl_texts:
            store.register(get_types_from_msg(definition, typename))
    except TypesysError as error:
        raise InputError(unreadable) from error
    try:
        store.get_msgdef(typename)
    except (TypesysError, KeyError) as error:  # A contained type is not defined.
        raise InputError(unreadable) from error
    return store


def make_message(typename: str, /, **values: Any) -> Any:
    """The `MessageFactory` for bags. The classes of rosbags have no defaults of their own."""
    for name, make_default, dtype in _fields(typename):
        if name not in values:
            values[name] = make_default()
        elif dtype:
            values[name] = np.asarray(values[name], dtype)
    return known_types().types[typename](**values)


@cache
def _fields(typename: str) -> list[_Field]:
    _constants, fields = known_types().fielddefs[typename]
    return [_describe_field(name, field_type) for name, field_type in fields]


def _describe_field(name: str, field_type: tuple[Nodetype, Any]) -> _Field:
    """From a field's type as rosbags describes it: its kind, and the details for that kind."""
    kind, details = field_type
    if kind == Nodetype.NAME:  # A nested message.
        return _Field(name, partial(make_message, details))
    if kind == Nodetype.BASE:
        primitive, _max_length = details
        return _Field(name, _PYTHON_TYPES.get(primitive, int))

    item_type, size = details
    count = size if kind == Nodetype.ARRAY else 0  # A sequence starts empty.
    item_kind, item_details = item_type
    if item_kind == Nodetype.BASE:
        primitive, _max_length = item_details
        if primitive != "string":
            return _Field(name, partial(np.zeros, count, primitive), dtype=primitive)
    make_item = _describe_field(name, item_type).make_default
    return _Field(name, lambda: [make_item() for _ in range(count)])
