"""Output files that appear whole or not at all, and never replace an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from socialscene_core.errors import InputError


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
        taken.add(target)


def _replaces(target: Path, source: Path) -> bool:
    if not (target.exists() and source.exists()):
        return False
    return target.samefile(source) or source in target.parents or target in source.parents


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft to write as a file or a folder. It becomes `path` once the block has succeeded."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A pipe or a device, such as /dev/stdout, must not be replaced.
        return
    target = path.resolve()
    if target.is_dir() and any(target.iterdir()):
        raise InputError(f"{path} is a folder that holds files already: name a new output")
    scratch = Path(tempfile.mkdtemp(prefix=".draft-", dir=target.parent))
    try:
        yield scratch / path.name
        os.replace(scratch / path.name, target)
    finally:
        shutil.rmtree(scratch)
