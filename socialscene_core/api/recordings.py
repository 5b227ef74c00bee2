"""A table or a bag as a DataFrame."""

import math
from typing import TYPE_CHECKING, Any

from socialscene_core.api.arguments import Recording, as_path, check_options
from socialscene_core.io.recording import SOURCE_SETTINGS, open_recording
from socialscene_core.io.tables.data_frames import data_frame
from socialscene_core.io.tables.people import COLUMNS, people_rows

if TYPE_CHECKING:
    from pandas import DataFrame


def read_recording(path: Recording, **options: Any) -> "DataFrame":
    """The people in a table, a data set or a bag, with a row for each person in each frame.

    The columns are `sequence, frame, t, id, x, y, yaw, yaw_stddev, frame_id`, in metres, radians
    and seconds. A frame with nobody in it is one row with no id. A bag's scans and detections are
    tracked. `options` are the command line's for reading an input: `topic`, `frame`, `fps`,
    `scale` and so on. `t` is empty for a table that has none, unless `fps` is given.
    """
    check_options(options, *SOURCE_SETTINGS)
    recording = open_recording(as_path(path), options)
    people = data_frame(list(people_rows(recording.frames, rounded=False)), COLUMNS)
    return people if recording.timed else people.assign(t=math.nan)
