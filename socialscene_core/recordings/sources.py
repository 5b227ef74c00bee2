"""One way in for every kind of recording."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from socialscene_core.errors import InputError
from socialscene_core.recordings.tables import TableSettings, read_table
from socialscene_core.scene import Frame
from socialscene_core.settings import Settings

SOURCE_SETTINGS: tuple[type[Settings], ...] = (TableSettings,)


def read_frames(path: Path, values: Mapping[str, Any], frame_id: str = "") -> Iterator[Frame]:
    """The people in a table or a data set. `values` holds any of the `SOURCE_SETTINGS`.

    With a `frame_id` they come in that frame, or the recording is refused.
    """
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    table = path / "people.csv" if path.is_dir() else path
    for frame in read_table(table, TableSettings.pick(values)):
        if frame_id and frame.people.frame_id not in ("", frame_id):
            raise InputError(
                f"{path} is in the frame '{frame.people.frame_id}', but the model was trained in "
                f"'{frame_id}', and a table holds no transforms"
            )
        yield frame
