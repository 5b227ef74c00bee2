"""Checks and converts the arguments that the functions of the API have in common."""

import os
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

from socialscene_core.common.model_io import ModelFile, load_model
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import METHODS
from socialscene_core.io.tables.sources import TableSource
from socialscene_core.settings import Settings

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike: TypeAlias = "str | os.PathLike[str]"
Recording: TypeAlias = "PathLike | DataFrame"
Recordings: TypeAlias = "Recording | Sequence[Recording]"
Output: TypeAlias = "PathLike | TextIO | None"
Model: TypeAlias = "PathLike | ModelFile | None"


def as_path(value: Any) -> Any:
    """A `Path` for anything that names a file. A DataFrame, a stream or None stays as it is."""
    if isinstance(value, int | float):
        raise InputError(f"{value!r} is not the path of a file")
    return Path(value).expanduser() if isinstance(value, str | os.PathLike) else value


def as_sources(recordings: Recordings) -> list[TableSource]:
    """One recording or a list of them, as a list."""
    if recordings is None:
        raise InputError("a recording is a path or a pandas DataFrame, not None")
    if not isinstance(recordings, list | tuple):
        return [as_path(recordings)]
    if not recordings:
        raise InputError("the list of inputs is empty")
    return [as_path(recording) for recording in recordings]


def check_options(options: Mapping[str, Any], *classes: type[Settings]) -> None:
    """Refuse an option that none of these settings declares, so that a misspelling is noticed."""
    known = [declared.name for settings in classes for declared in settings.declarations()]
    for name in options:
        if name not in known:
            similar = get_close_matches(name, known, n=1)
            hint = f"did you mean {similar[0]}?" if similar else f"there are {', '.join(known)}"
            raise InputError(f"there is no option {name}: {hint}")


def load_venue(model: Model) -> ModelFile | None:
    """A venue's model, from its file or as `train` returned it."""
    if isinstance(model, ModelFile):
        return model
    return load_model(as_path(model), *METHODS) if model else None
