"""Model files: plain arrays in an `.npz`, with a kind and a format version. Never a pickle."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from socialscene_core.errors import InputError
from socialscene_core.files import whole

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "models"

_SIGNS_OF_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError)


class ModelFile(dict[str, NDArray[Any]]):
    """The arrays of a model file. Asking for one that it lacks reports the file as damaged."""

    def __init__(self, path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(arrays)
        self.path = path

    def __missing__(self, name: str) -> NDArray[Any]:
        raise self.damaged(f"it has no '{name}'")

    @property
    def kind(self) -> str:
        return str(self["kind"])

    def numbers(self, name: str, *shape: int | None) -> NDArray[Any]:
        """An array of finite numbers that must have this shape; None stands for any length."""
        array = self[name]
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise self.damaged(f"'{name}' is not all finite numbers")
        if array.ndim != len(shape) or any(
            wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
        ):
            raise self.damaged(f"'{name}' has the shape {array.shape}")
        return array

    def damaged(self, why: str) -> InputError:
        return InputError(f"{self.path} is damaged or is not a socialscene model: {why}")


def save_model(path: Path, kind: str, arrays: Mapping[str, ArrayLike]) -> None:
    contents: dict[str, Any] = {"format_version": FORMAT_VERSION, "kind": kind, **arrays}
    with whole(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **contents)


def load_model(path: Path, *kinds: str) -> ModelFile:
    """Open a model that must be of one of `kinds`."""
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"there is no model file {path}")
    model = ModelFile(path, {})
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            model.update({name: np.asarray(archive[name]) for name in archive.files})
    except _SIGNS_OF_DAMAGE as error:
        raise model.damaged(str(error)) from error
    version = int(model.numbers("format_version"))
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this socialscene reads up to "
            f"{FORMAT_VERSION}: upgrade socialscene"
        )
    if model.kind not in kinds:
        raise InputError(f"{path} is a '{model.kind}' model, not a {' or '.join(kinds)} one")
    return model
