"""Pictures and animations of a recording, with what was found in it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.api.arguments import (
    Model,
    PathLike,
    Recording,
    as_path,
    check_options,
    load_venue,
)
from socialscene_core.common.files import check_outputs
from socialscene_core.common.geometry import Floats
from socialscene_core.common.model_io import ModelFile
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.recording import SOURCE_SETTINGS, read_frames
from socialscene_core.io.tables.sources import TableSource, open_table, source_name
from socialscene_core.play.roles import Roles
from socialscene_core.play.stage import PlaySettings, RoleFinder
from socialscene_core.scene import Frame, Groups
from socialscene_core.settings import Settings, setting
from socialscene_core.visualization.approach import plot_path
from socialscene_core.visualization.canvas import ANIMATIONS, Canvas, check_picture_name
from socialscene_core.visualization.groups import plot_groups
from socialscene_core.visualization.roles import plot_roles

# What each method finds.
METHODS = {"learned": "groups", "spatial-f": "groups", "filter": "roles", "pairwise": "roles"}

_PATH_COLUMNS = ("t", "x", "y", "yaw")
_MIN_FPS = 2.0
_MAX_FPS = 25.0
_TIME_TOLERANCE = 1e-6  # s


@dataclass(frozen=True)
class RenderSettings(Settings):
    show: str = setting(
        "auto",
        "What to draw. auto shows roles while a game is on",
        choices=("auto", "groups", "roles"),
    )
    sequence: str = setting("", "Which of a table's sequences to draw; the first by default")
    pictures: int = setting(200, "The most pictures in an animation", bounds=(2, 5000))


class _Picture(NamedTuple):
    """What one picture shows. `t` is later than the frame if the robot drives on after it."""

    t: float
    frame: Frame
    result: Groups | Roles


def plot(
    table: "Recording | Groups | Roles",
    *,
    ax: Any = None,
    output: "PathLike | None" = None,
    at: float | None = None,
    between: Sequence[float] | None = None,
    path: "Recording | None" = None,
    model: Model = None,
    **options: Any,
) -> Any:
    """Draw people with their groups or roles, as `socialscene render` does. Returns the axes.

    `table` is a DataFrame, the path of a table or bag, or one result of a stage. Of a recording it
    draws the time `at`, or else the busiest moment `between` two times. `path` is the result of
    `socialscene approach`, and `options` are those of `render`: `show`, `method` and so on.

    It draws on the Matplotlib axes `ax`, or on a new pyplot figure. With `output`, it saves a
    picture or an animation to that file instead.
    """
    check_options(options, RenderSettings, GroupSettings, PlaySettings, *SOURCE_SETTINGS)
    source = as_path(table)
    venue = load_venue(model)
    file: Path | None = as_path(output)
    if file:
        if ax is not None:
            raise InputError("plot draws on ax or saves to output: give one of them")
        check_outputs([file], [source, venue and venue.path, as_path(path)])
        check_picture_name(file)
    animated = file is not None and file.suffix.lower() in ANIMATIONS
    robot_path = np.zeros((0, len(_PATH_COLUMNS))) if path is None else _read_path(as_path(path))

    pictures = _choose(
        _pictures(source, venue, options), robot_path, at, between, animated, options
    )
    if not pictures:
        raise InputError(f"{source_name(source)} has no frame in that sequence and at those times")
    if file is None and ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots()
    positions = [picture.result.people.xy for picture in pictures]
    canvas = Canvas(np.concatenate([robot_path[:, 1:3], *positions]), axes=ax)

    if file and animated:
        fps = (len(pictures) - 1) / max(pictures[-1].t - pictures[0].t, 1e-3)
        fps = min(max(fps, _MIN_FPS), _MAX_FPS)
        canvas.animate(file, pictures, lambda picture: _draw(canvas, picture, robot_path), fps)
        return canvas.axes
    _draw(canvas, pictures[0], robot_path)
    if file:
        canvas.save(file)
    else:
        canvas.draw_legend()
    return canvas.axes


def _read_path(source: TableSource) -> Floats:
    """The robot's (n, 4) t, x, y and yaw, in order of time."""
    table = open_table(source, _PATH_COLUMNS)
    rows = np.column_stack([table.numbers(name) for name in _PATH_COLUMNS])
    if not len(rows) or not np.isfinite(rows).all():
        raise InputError(f"{table.name} must have rows of finite t, x, y and yaw")
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _pictures(
    source: Any, venue: ModelFile | None, options: Mapping[str, Any]
) -> Iterator[_Picture]:
    """A picture for every frame of the sequence, since a result depends on all before it."""
    if isinstance(source, Groups | Roles):
        return iter([_Picture(source.people.t, Frame("", 0, source.people), source)])
    settings = RenderSettings.from_dict(options)
    method = options.get("method")
    if method and method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    show = METHODS[method] if method else settings.show
    if settings.show not in ("auto", show):
        raise InputError(f"--method {method} finds {show}, not {settings.show}")

    finder = GroupFinder()
    if show != "roles":
        finder = GroupFinder(GroupSettings.from_dict(options), venue=venue)
    frames = _sequence(read_frames(source, options, finder.frame_id), settings.sequence)
    results: Iterable[tuple[Frame, Groups | Roles]]
    if show == "groups":
        results = run_stage(finder, frames)
    elif show == "roles":
        results = run_stage(RoleFinder(PlaySettings.from_dict(options)), frames)
    else:
        for_groups, for_roles = tee(frames)
        all_groups = run_stage(finder, for_groups)
        all_roles = run_stage(RoleFinder(PlaySettings.from_dict(options)), for_roles)
        results = (
            (frame, roles if roles.game_on else groups)
            for (frame, groups), (_, roles) in zip(all_groups, all_roles, strict=True)
        )
    return (_Picture(frame.people.t, frame, result) for frame, result in results)


def _sequence(frames: Iterable[Frame], name: str) -> Iterator[Frame]:
    """The frames of the sequence with that name, or of the first if the name is empty."""
    rest = dropwhile(lambda frame: name and frame.sequence != name, frames)
    if first := next(rest, None):
        yield first
        yield from takewhile(lambda frame: frame.sequence == first.sequence, rest)


def _choose(
    pictures: Iterable[_Picture],
    robot_path: Floats,
    at: float | None,
    between: Sequence[float] | None,
    animated: bool,
    options: Mapping[str, Any],
) -> list[_Picture]:
    """The pictures of an animation, or a single one. A robot's path sets the default times."""
    path_times = robot_path[:, 0]
    has_path = len(path_times) > 0
    if between is None:
        between = (path_times[0], path_times[-1]) if has_path else (-math.inf, math.inf)
    start, end = between
    if at is None and has_path:
        at = end
    if at is not None and not animated:
        start = -math.inf
        end = at
    pictures = takewhile(lambda picture: picture.t <= end + _TIME_TOLERANCE, pictures)
    pictures = dropwhile(lambda picture: picture.t < start, pictures)
    if animated:
        max_count = RenderSettings.from_dict(options).pictures
        return _subsampled(_extended(pictures, path_times), max_count)
    best = max(pictures, key=_activity if at is None else lambda picture: picture.t, default=None)
    if best is None:
        return []
    return [best._replace(t=max(best.t, end)) if has_path else best]


def _activity(picture: _Picture) -> tuple[bool, int, int, float]:
    """A sort key for the busiest moment: a game, then people, then groups, then time."""
    result = picture.result
    game_on = isinstance(result, Roles) and result.game_on
    group_count = len(result) if isinstance(result, Groups) else 0
    return game_on, len(result.people), group_count, picture.t


def _extended(pictures: Iterable[_Picture], path_times: Floats) -> Iterator[_Picture]:
    """People hold their last pose for as long as the robot still drives."""
    last = None
    for last in pictures:
        yield last
    if last:
        yield from (last._replace(t=t) for t in path_times[path_times > last.t])


def _subsampled(pictures: Iterable[_Picture], max_count: int) -> list[_Picture]:
    """Evenly spaced pictures, in memory that does not grow with the recording."""
    kept = []
    stride = 1
    for number, picture in enumerate(pictures):
        if number % stride == 0:
            kept.append(picture)
        if len(kept) > max_count:
            kept = kept[::2]
            stride *= 2
    return kept


def _draw(canvas: Canvas, picture: _Picture, robot_path: Floats) -> None:
    if isinstance(picture.result, Groups):
        plot_groups(canvas, picture.result)
    else:
        plot_roles(canvas, picture.result)
    plot_path(canvas, robot_path[robot_path[:, 0] <= picture.t])
    frame = picture.frame
    canvas.title(f"{frame.sequence} frame {frame.number}, {picture.t:.1f} s".strip())
