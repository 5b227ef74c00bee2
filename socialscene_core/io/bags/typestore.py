"""Message types with no ROS installed: those that a bag defines, and those that we know."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from socialscene_core.errors import InputError
from socialscene_core.io.messages import common

_FOREIGN = Path(common.__file__).with_name("definitions")
_IDL_PART = "=" * 80 + "\nIDL: "
_ZEROS = {"bool": False, "string": "", "float32": 0.0, "float64": 0.0}


@cache
def known_types() -> Typestore:
    """ROS 2's own, ours, and other trackers': sqlite3 bags before Iron define none themselves."""
    store = get_typestore(Stores.ROS2_JAZZY)
    folders = {"socialscene": common.DEFINITIONS} | {f.name: f for f in _FOREIGN.iterdir()}
    for package, folder in folders.items():
        for file in folder.glob("*.msg"):
            text = file.read_text(encoding="utf-8")
            store.register(get_types_from_msg(text, f"{package}/msg/{file.stem}"))
    return store


@cache
def decoder(typename: str, definition: str, ros1: bool) -> Callable[[bytes], Any]:
    """What turns bytes into a message, by the bag's own `definition` if it has one."""
    store = _defined_types(typename, definition) if definition else known_types()
    if typename not in store.types:
        raise InputError(f"the bag does not define {typename}: record it as MCAP, which does")
    return partial(store.deserialize_ros1 if ros1 else store.deserialize_cdr, typename=typename)


def _defined_types(typename: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    try:
        for part in definition.split(_IDL_PART)[1:]:
            store.register(get_types_from_idl(part.partition("\n")[2]))
        if _IDL_PART not in definition:
            store.register(get_types_from_msg(definition, typename))
        store.get_msgdef(typename)
    except (TypesysError, KeyError) as error:
        raise InputError(f"the bag's definition of {typename} cannot be read") from error
    return store


def make_message(typename: str, /, **fields: Any) -> Any:
    """The `New` of the converters, for bags."""
    for name, make, dtype in _fields(typename):
        if name not in fields:
            fields[name] = make()
        elif dtype:
            fields[name] = np.asarray(fields[name], dtype)
    return known_types().types[typename](**fields)


@cache
def _fields(typename: str) -> list[tuple[str, Callable[[], Any], str]]:
    """Each field's name, the maker of its default, and its NumPy type if it holds numbers."""
    return [(name, *_default(*kind)) for name, kind in known_types().fielddefs[typename][1]]


def _default(node: Nodetype, detail: Any) -> tuple[Callable[[], Any], str]:
    if node == Nodetype.NAME:
        return partial(make_message, detail), ""
    if node == Nodetype.BASE:
        return type(_ZEROS.get(detail[0], 0)), ""
    (item_node, item), size = detail
    count = size if node == Nodetype.ARRAY else 0
    if item_node == Nodetype.BASE and item[0] != "string":
        return partial(np.zeros, count, item[0]), item[0]
    return lambda: [_default(item_node, item)[0]() for _ in range(count)], ""
