"""Output files that appear whole or not at all, and never replace an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from socialscene_core.errors import InputError

# Suffixes that promise a format. Any other name, such as results.txt, promises none.
_FORMATS = {
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".docx", ".html", ".xml", ".yaml", ".yml"),
    *(".json", ".jsonl", ".parquet", ".feather", ".arrow", ".h5", ".hdf5", ".db", ".sqlite"),
    *(".npz", ".npy", ".mat", ".pkl", ".pickle", ".pt", ".onnx", ".rds", ".sav", ".dta"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".mcap", ".bag", ".db3"),
    *(".png", ".jpg", ".jpeg", ".svg", ".pdf", ".gif", ".mp4"),
}


def check_suffix(output: object, *written: str) -> None:
    """Refuse a file whose name promises another format than the ones that can be `written`."""
    if isinstance(output, Path) and output.suffix.lower() in _FORMATS.difference(written):
        raise InputError(
            f"cannot write {output} as {output.suffix}: name a {' or '.join(written)} file"
        )


def check_outputs(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse, before any work is done, outputs that would replace an input or each other.

    Whatever is not a `Path`, such as a stream or a DataFrame, is passed over.
    """
    sources = [source.resolve() for source in inputs if isinstance(source, Path)]
    taken: set[Path] = set()
    for output in outputs:
        if not isinstance(output, Path):
            continue
        target = output.resolve()
        if any(_replaces(target, source) for source in sources):
            raise InputError(f"{output} is an input: name another output")
        if target in taken:
            raise InputError(f"{output} is named for two outputs")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
        if target.is_file() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {output}: it is read-only")
        taken.add(target)


def _replaces(target: Path, source: Path) -> bool:
    if not (target.exists() and source.exists()):
        return False
    return target.samefile(source) or source in target.parents or target in source.parents


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft to write as a file or a folder. It becomes `path` once the block has succeeded.

    What it replaces keeps its permissions. A pipe, a device or an open descriptor such as
    /dev/stdout is written to, and not replaced.
    """
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path
        return
    descriptor = _descriptor(path)
    target = path.resolve()
    if target.is_dir() and any(target.iterdir()):
        raise InputError(f"{path} is a folder that holds files already: name a new output")
    parent = target.parent if descriptor is None else None
    with TemporaryDirectory(prefix=".draft-", dir=parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        if descriptor is not None:
            with draft.open("rb") as written, open(descriptor, "wb", closefd=False) as stream:
                shutil.copyfileobj(written, stream)
            return
        if target.exists():
            _copy_permissions(target, draft)
        os.replace(draft, target)


def _descriptor(path: Path) -> int | None:
    """The number of the open descriptor that a path links to, as /dev/stdout does to 1."""
    descriptors = Path("/dev/fd").resolve()
    while path.exists():
        if path.parent.resolve() == descriptors:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _copy_permissions(source: Path, copy: Path) -> None:
    status = source.stat()
    # Only root may give a file away, but anyone may choose among their own groups.
    for owner in (-1, status.st_uid):
        with suppress(PermissionError):
            os.chown(copy, owner, status.st_gid)
    shutil.copystat(source, copy)  # The mode and any access list, but also the times.
    os.utime(copy)
