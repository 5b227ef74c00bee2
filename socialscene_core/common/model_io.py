"""Model files: plain arrays in an `.npz`, with a kind and a format version. Never a pickle.

A network called NAME lists its inputs, in order, in the array `NAME_features`.
"""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from socialscene_core.common.files import atomic_write
from socialscene_core.common.geometry import Ints
from socialscene_core.common.named_arrays import rows_of
from socialscene_core.errors import InputError

FORMAT_VERSION = 2
MODEL_DIR = Path(__file__).parents[1] / "models"

_READ_ERRORS = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError)


class ModelFile(dict[str, NDArray[Any]]):
    """The arrays of a model file. Asking for one that it lacks reports the file as damaged."""

    def __init__(self, path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(arrays)
        self.path = path

    def __repr__(self) -> str:
        return f"<the model {self.path}>"

    def __missing__(self, name: str) -> NDArray[Any]:
        raise self.damaged(f"it has no '{name}'")

    @property
    def kind(self) -> str:
        return str(self["kind"])

    def array(self, name: str, *shape: int | None) -> NDArray[Any]:
        """An array of finite numbers that must have this shape; None stands for any length."""
        array = self[name]
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise self.damaged(f"'{name}' is not all finite numbers")
        if array.ndim != len(shape) or any(
            wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
        ):
            raise self.damaged(f"'{name}' has the shape {array.shape}")
        return array

    def feature_columns(self, network: str, available: Sequence[str]) -> Ints:
        """For each input of a network, its column among the `available` features."""
        names = self[f"{network}_features"]
        if names.ndim != 1 or names.dtype.kind != "U" or len(set(names)) < len(names):
            raise self.damaged(f"'{network}_features' is not a list of different names")
        columns = rows_of(names.tolist(), available)
        if (columns < 0).any():
            raise InputError(
                f"{self.path} reads the feature '{names[columns.argmin()]}', which this "
                "socialscene does not compute: upgrade socialscene, or train the model again"
            )
        return columns

    def damaged(self, why: str) -> InputError:
        return InputError(f"{self.path} is damaged or is not a socialscene model: {why}")


def save_model(path: Path, kind: str, arrays: Mapping[str, ArrayLike]) -> None:
    contents: dict[str, Any] = {"format_version": FORMAT_VERSION, "kind": kind, **arrays}
    with atomic_write(path) as draft, draft.open("wb") as file:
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
    except _READ_ERRORS as error:
        raise model.damaged(str(error)) from error
    version = int(model.array("format_version"))
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this socialscene reads up to "
            f"{FORMAT_VERSION}: upgrade socialscene"
        )
    if model.kind not in kinds:
        raise InputError(f"{path} is a '{model.kind}' model, not a {' or '.join(kinds)} one")
    if version == 1:
        _upgrade_format_1(model)
    return model


def _upgrade_format_1(model: ModelFile) -> None:
    """Format 1 names no features. Its networks read the lists in `format_1`, which never change."""
    for listing in (MODEL_DIR / "format_1").glob("*.txt"):
        network = listing.stem
        if any(name.startswith(f"{network}_") for name in model):
            model[f"{network}_features"] = np.array(listing.read_text(encoding="utf-8").split())
    if "spots" in model and "round2_features" in model:
        # The last network of a venue's group model also reads two features for each of its spots.
        spots = range(len(model.array("spots", None, 2)))
        names = [f"{person}_near_spot_{spot}" for person in ("own", "other") for spot in spots]
        model["round2_features"] = np.array([*model["round2_features"], *names])
    model["format_version"] = np.array(2)
