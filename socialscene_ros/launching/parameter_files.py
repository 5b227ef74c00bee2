"""Reads and writes ROS parameter files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from socialscene_core.errors import InputError

_PARAMETERS_KEY = "ros__parameters"
_WILDCARDS = {"**": r"(/\w+)*", "*": r"/\w+"}  # Any number of parts of a name, and exactly one.


def parameter_file_text(sections: dict[str, dict[str, Any]]) -> str:
    """A parameter file with these values, by node name or pattern. JSON keeps text as text."""
    contents = {name: {_PARAMETERS_KEY: values} for name, values in sections.items() if values}
    return json.dumps(contents, ensure_ascii=False)


def node_parameters(path: Path, node: str) -> dict[str, Any]:
    """The values that a file gives to the node with the full name `node`.

    As in ROS, sections of the same name are merged, and a later section overrides an earlier one.
    """
    sections: dict[str, dict[str, Any]] = {}
    try:
        # `yaml.load` would keep only the last of two sections that have the same name.
        for pattern, values in _sections(yaml.compose(path.read_bytes(), yaml.SafeLoader), ""):
            sections.setdefault(pattern, {}).update(values)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    parameters: dict[str, Any] = {}
    for pattern, values in sections.items():
        parts = [_WILDCARDS.get(part, re.escape(f"/{part}")) for part in pattern.split("/") if part]
        if re.fullmatch("".join(parts), node):
            parameters |= values
    return parameters


def _sections(element: yaml.Node | None, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each section below a YAML element. Nested keys are the parts of a node's name."""
    for key, child in _entries(element):
        if key == _PARAMETERS_KEY:
            yield pattern, {name: _value(value) for name, value in _entries(child)}
        else:
            yield from _sections(child, f"{pattern}/{key}")


def _entries(element: yaml.Node | None) -> list[tuple[str, yaml.Node]]:
    if not isinstance(element, yaml.MappingNode):
        return []
    return [(key.value, child) for key, child in element.value]


def _value(element: yaml.Node) -> Any:
    """ROS reads an unquoted 3e-1 as a number, where PyYAML wants a decimal point."""
    is_unquoted = isinstance(element, yaml.ScalarNode) and element.style is None
    if is_unquoted and re.fullmatch(r"[\d.]+[eE][-+]?\d+", element.value):
        return float(element.value)
    return yaml.safe_load(yaml.serialize(element))
