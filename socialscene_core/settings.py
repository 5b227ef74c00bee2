"""Settings, declared once. ROS parameters, command-line options and the reference derive here."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from socialscene_core.errors import InputError

S = TypeVar("S", bound="Settings")


def setting(
    default: Any,
    description: str,
    *,
    unit: str = "",
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    read_only: bool = False,
) -> Any:
    """Declare a field of a `Settings` class. A `read_only` one cannot change while a node runs."""
    metadata = {
        "description": description,
        "unit": unit,
        "bounds": bounds,
        "choices": choices,
        "read_only": read_only,
    }
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Declaration:
    """All that is known of one setting. With `is_list`, its value is a tuple of `kind`."""

    name: str
    kind: type
    is_list: bool
    default: Any
    description: str
    unit: str
    bounds: tuple[float, float] | None
    choices: tuple[str, ...]
    read_only: bool

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.bounds:
            return f"from {self.bounds[0]:g} to {self.bounds[1]:g} {self.unit}".rstrip()
        kind = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        return kind[self.kind]

    def checked(self, value: Any) -> Any:
        """The value in its declared type, or an error that gives the bounds."""
        if value is None and self.default is None:
            return None
        if not self.is_list:
            return self._checked_item(value)
        if not hasattr(value, "__iter__") or isinstance(value, str):
            value = [value]
        return tuple(self._checked_item(item) for item in value if item != "")

    def _checked_item(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        elif getattr(value, "shape", None) == ():  # A NumPy scalar.
            value = value.item()
        if self.kind in (float, str) and type(value) is int:
            value = self.kind(value)
        if not (isinstance(value, self.kind) and self._is_allowed(value)):
            raise InputError(f"{self.name} must be {self.allowed}, not {value!r}")
        return value

    def _is_allowed(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        if self.bounds:
            return bool(self.bounds[0] <= value <= self.bounds[1])
        return self.kind is not float or math.isfinite(value)


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields are made by `setting`.

    A field is a bool, an int, a float, a str, or a `tuple[...]` of floats or of strs. A
    `float | None` whose default is None may be left unset.
    """

    def __post_init__(self) -> None:
        for declared in self.declarations():
            object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))

    @classmethod
    @cache
    def declarations(cls) -> tuple[Declaration, ...]:
        hints = get_type_hints(cls)
        found = []
        for entry in fields(cls):
            hint = hints[entry.name]
            is_list = get_origin(hint) is tuple
            kind = (get_args(hint) or [hint])[0]
            found.append(Declaration(entry.name, kind, is_list, entry.default, **entry.metadata))
        return tuple(found)

    @classmethod
    def from_dict(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build from those of `values` that this class declares."""
        return cls(**{d.name: values[d.name] for d in cls.declarations() if d.name in values})
