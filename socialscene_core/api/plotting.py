"""Pictures and animations of a recording, with what was found in it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, takewhile
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from socialscene_core.api.arguments import (
    Model,
    PathLike,
    Recording,
    as_path,
    check_options,
    load_venue,
)
from socialscene_core.api.roles import run_roles
from socialscene_core.common.durations import with_durations
from socialscene_core.common.files import check_outputs
from socialscene_core.common.geometry import Floats
from socialscene_core.common.model_io import ModelFile
from socialscene_core.common.sampling import EvenSample
from socialscene_core.errors import InputError, check_type
from socialscene_core.groups.stage import GroupFinder, GroupSettings, run_finder
from socialscene_core.io.recording import SOURCE_SETTINGS, open_recording
from socialscene_core.io.robot_rows import RobotRowSettings, with_robot_rows
from socialscene_core.io.sensor_view import SensorView
from socialscene_core.io.tables.sources import TableSource, open_table, source_name
from socialscene_core.play.roles import Roles
from socialscene_core.play.stage import PlaySettings
from socialscene_core.scene import Frame, Groups
from socialscene_core.settings import Settings, setting
from socialscene_core.visualization.approach import plot_path, plot_trail
from socialscene_core.visualization.canvas import ANIMATIONS, Canvas, check_picture_name
from socialscene_core.visualization.groups import plot_groups
from socialscene_core.visualization.roles import plot_roles
from socialscene_core.visualization.sensors import plot_sensors, points_to_show

# What each method finds.
METHODS = {"learned": "groups", "spatial-f": "groups", "filter": "roles", "pairwise": "roles"}

_PATH_COLUMNS = ("t", "x", "y", "yaw")
_FRAME_RATES = (2, 4, 5, 10, 20, 25)  # Hz. A GIF counts time in hundredths of a second.
_RATE_TOLERANCE = 0.02  # So that a recording at 9.99 Hz is shown at 10.
_TIME_TOLERANCE = 1e-6  # s
_TRAIL_DURATION = 60.0  # s of a recorded robot's path that a picture shows.
_MAX_FIXED_TRAVEL = 10.0  # m. The view of an animation follows a robot that moves further.


@dataclass(frozen=True)
class RenderSettings(Settings):
    show: str = setting(
        "auto",
        "What to draw. auto shows roles if a game is on for most of the time, and otherwise groups",
        choices=("auto", "groups", "roles"),
    )
    sequence: str = setting("", "Which of a table's sequences to draw; the first by default")
    pictures: int = setting(200, "The most pictures in an animation", bounds=(2, 5000))


_Results = Iterable[tuple[Frame, Groups | Roles]]
_ReadSensors = Callable[[Sequence[Frame]], list[SensorView]]


class _Picture(NamedTuple):
    """What one picture shows. `t` is later than the frame if the robot drives on after it."""

    t: float
    frame: Frame
    result: Groups | Roles
    sensors: SensorView = SensorView()


class _Times(NamedTuple):
    """A sequence's first and last `t`. If they are not `known`, they count frames."""

    first: float
    last: float
    known: bool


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
    `socialscene approach`, and `options` are those of `render`: `show`, `method` and so on. Of a
    bag it also draws the scans, the map, the exclusion zones and the detections. With a robot, it
    draws that, its path and the people's engagement.

    It draws on the Matplotlib axes `ax`, or on a new pyplot figure. With `output`, it saves a
    picture or an animation to that file instead.
    """
    check_options(
        options, RenderSettings, GroupSettings, PlaySettings, RobotRowSettings, *SOURCE_SETTINGS
    )
    _check_arguments(ax, at, between)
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

    if between is None:
        between = robot_path[[0, -1], 0].tolist() if len(robot_path) else (-math.inf, math.inf)
    results, times, read_sensors = _results(source, venue, between, animated, options)
    trail: list[tuple[float, ...]] = []  # The recorded robot's t, x, y and yaw.
    results = _noting_robot(results, trail)
    pictures: Sequence[_Picture]
    if animated:
        max_count = RenderSettings.from_dict(options).pictures
        pictures, fps = _animation(_between(results, *between), robot_path[:, 0], max_count)
    else:
        pictures = _still(results, at, between, robot_path[:, 0])
    if not pictures:
        raise InputError(
            f"{source_name(source)} has no frame at those times: that sequence runs from "
            f"t = {times.first:.1f} to {times.last:.1f} s"
        )
    views = read_sensors([picture.frame for picture in pictures])
    if len(robot_path):  # That robot is drawn, and not the bag's.
        views = [replace(view, robot=None) for view in views]
        trail.clear()
    else:
        views = [
            replace(v, robot=p.frame.robot or v.robot) for p, v in zip(pictures, views, strict=True)
        ]
    pictures = [p._replace(sensors=view) for p, view in zip(pictures, views, strict=True)]
    if file is None and ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots()
    follows = not len(robot_path) and _robot_travels_far(views)
    canvas = Canvas(np.concatenate([robot_path[:, 1:3], _extent(pictures, follows)]), axes=ax)

    draw = partial(_draw, canvas, robot_path, np.reshape(trail, (-1, 4)), times.known, follows)
    if file and animated:
        canvas.animate(file, pictures, draw, fps)
        return canvas.axes
    draw(pictures[0])
    if file:
        canvas.save(file)
    else:
        canvas.draw_legend()
    return canvas.axes


def _check_arguments(ax: Any, at: Any, between: Any) -> None:
    if ax is not None:
        check_type("ax", ax, Axes)
    if at is not None and not isinstance(at, Real):
        raise InputError(f"at must be a time in seconds, not {at!r}")
    if between is None:
        return
    if np.shape(between) != (2,) or not all(isinstance(t, Real) for t in between):
        raise InputError(f"between must be two times in seconds, not {between!r}")


def _read_path(source: TableSource) -> Floats:
    """The robot's (n, 4) t, x, y and yaw, in order of time."""
    table = open_table(source, _PATH_COLUMNS)
    rows = np.column_stack([table.numbers(name) for name in _PATH_COLUMNS])
    if not len(rows) or not np.isfinite(rows).all():
        raise InputError(f"{table.name} must have rows of finite t, x, y and yaw")
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _results(
    source: Any,
    venue: ModelFile | None,
    between: Sequence[float],
    animated: bool,
    options: Mapping[str, Any],
) -> tuple[_Results, _Times, _ReadSensors]:
    """The result for every frame of the sequence, since each depends on all before it."""
    if isinstance(source, Groups | Roles):
        t = source.people.t
        engagement = source.engagement if isinstance(source, Groups) else None
        results = [(Frame("", 0, source.people, engagement.robot if engagement else None), source)]
        return results, _Times(t, t, known=True), lambda _: [SensorView()]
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
    recording = open_recording(source, options, finder.frame_id, with_sensors=True)
    frames = recording.frames
    if animated or show == "roles":
        frames = recording.timed_frames("animations" if animated else "roles")
    frames = with_robot_rows(recording.name, frames, RobotRowSettings.from_dict(options).robot)
    sequence = list(_sequence(frames, settings.sequence))
    if not sequence:
        where = f" in the sequence '{settings.sequence}'" if settings.sequence else ""
        raise InputError(f"{recording.name} has no frame{where}")
    times = _Times(sequence[0].people.t, sequence[-1].people.t, recording.timed)
    if show == "roles" or (show == "auto" and recording.timed):
        all_roles = list(run_roles(recording.name, sequence, options))
        if show == "roles" or _is_mostly_a_game(all_roles, *between):
            return all_roles, times, recording.sensor_views
    return run_finder(finder, sequence), times, recording.sensor_views


def _noting_robot(results: _Results, trail: list[tuple[float, ...]]) -> _Results:
    """The same results. The robot's poses are added to `trail` as they are read."""
    for frame, result in results:
        if frame.robot:
            trail.append((frame.people.t, *frame.robot))
        yield frame, result


def _is_mostly_a_game(results: Sequence[tuple[Frame, Roles]], start: float, end: float) -> bool:
    """Whether a game is on in most of those frames between two times that could hold one."""
    game_on = [
        roles.game_on
        for _, roles in results
        if len(roles.people) > 1 and start <= roles.people.t <= end
    ]
    return 2 * sum(game_on) > len(game_on)


def _sequence(frames: Iterable[Frame], name: str) -> Iterator[Frame]:
    """The frames of the sequence with that name, or of the first if the name is empty."""
    rest = dropwhile(lambda frame: name and frame.sequence != name, frames)
    if first := next(rest, None):
        yield first
        yield from takewhile(lambda frame: frame.sequence == first.sequence, rest)


def _between(results: _Results, start: float, end: float) -> _Results:
    results = takewhile(lambda pair: pair[0].people.t <= end + _TIME_TOLERANCE, results)
    return dropwhile(lambda pair: pair[0].people.t < start, results)


def _still(
    results: _Results, at: float | None, between: Sequence[float], path_times: Floats
) -> list[_Picture]:
    """The last frame up to the time `at`, or to the end of a robot's path, or else the busiest."""
    start, end = between
    if at is None and len(path_times):
        at = end
    if at is not None:
        start = -math.inf
        end = at
    pictures = (_Picture(pair[0].people.t, *pair) for pair in _between(results, start, end))
    best = max(pictures, key=_activity if at is None else lambda picture: picture.t, default=None)
    if best is None:
        return []
    return [best._replace(t=max(best.t, end)) if len(path_times) else best]


def _activity(picture: _Picture) -> tuple[bool, int, int, float]:
    """A sort key for the busiest moment: a game, then people, then groups, then time."""
    result = picture.result
    game_on = isinstance(result, Roles) and result.game_on
    group_count = len(result) if isinstance(result, Groups) else 0
    return game_on, len(result.people), group_count, picture.t


def _animation(results: _Results, path_times: Floats, max_count: int) -> tuple[list[_Picture], int]:
    """Pictures at even intervals, and their rate. They last as long as the recording does.

    Gaps in the recording are cut out. One that needs more than `max_count` pictures at the lowest
    rate is sped up.
    """
    # More frames are kept than are drawn, so that one lies close to each picture's time.
    sample = EvenSample[tuple[float, _Picture]](8 * max_count)
    clock = 0.0
    count = 0
    for frame, result, duration in with_durations(_extended(results, path_times)):
        clock += duration
        count += 1
        last = _Picture(frame.people.t, frame, result)
        sample.add((clock, last))
    if count < 2 or clock == 0:
        return [picture for _, picture in sample.items[-1:]], _FRAME_RATES[0]
    times, pictures = zip(*sample.items, (clock, last), strict=True)
    length = clock * count / (count - 1)  # The last frame is shown for an interval too.
    highest = min(count, max_count) / length * (1 + _RATE_TOLERANCE)
    fps = max([rate for rate in _FRAME_RATES if rate <= highest], default=_FRAME_RATES[0])
    shown_at = np.linspace(0, clock, min(max(round(length * fps), 2), max_count))
    nearest = np.interp(shown_at, times, np.arange(len(times))).round().astype(int)
    return [pictures[index] for index in nearest], fps


def _extended(results: _Results, path_times: Floats) -> _Results:
    """People hold their last pose for as long as the robot still drives."""
    last = None
    for last in results:
        yield last
    if last:
        frame, result = last
        for t in path_times[path_times > frame.people.t]:
            yield frame._replace(people=replace(frame.people, t=t)), result


def _robot_travels_far(views: Sequence[SensorView]) -> bool:
    centers = np.reshape([view.center for view in views if view.center is not None], (-1, 2))
    return len(centers) > 0 and bool(np.ptp(centers, axis=0).max() > _MAX_FIXED_TRAVEL)


def _extent(pictures: Sequence[_Picture], follows: bool) -> Floats:
    """The (n, 2) points that the view must hold. If it `follows` the robot, relative to that."""
    parts = []
    for picture in pictures:
        points = np.concatenate([picture.result.people.xy, points_to_show(picture.sensors)])
        if not follows:
            parts += [points, *(found.usable()[0].xy for found in picture.sensors.detections)]
        elif (center := picture.sensors.center) is not None:
            parts += [points - center, center - points]
    return np.concatenate(parts)


def _draw(
    canvas: Canvas, robot_path: Floats, trail: Floats, timed: bool, follows: bool, picture: _Picture
) -> None:
    sensors = picture.sensors
    if follows and sensors.center is not None:
        canvas.center_on(sensors.center)
    if isinstance(picture.result, Groups):
        plot_groups(canvas, picture.result)
    else:
        plot_roles(canvas, picture.result)
    plot_sensors(canvas, sensors)
    if sensors.scans or sensors.zones or sensors.map:
        canvas.label_coordinates(picture.frame.people.frame_id)
    plot_path(canvas, robot_path[robot_path[:, 0] <= picture.t])
    plot_trail(
        canvas, trail[(picture.t - _TRAIL_DURATION <= trail[:, 0]) & (trail[:, 0] <= picture.t)]
    )
    frame = picture.frame
    sequence = f"sequence {frame.sequence}, " if frame.sequence else ""
    time = f", {picture.t:.1f} s" if timed else ""
    canvas.title(f"{sequence}frame {frame.number}{time}")
