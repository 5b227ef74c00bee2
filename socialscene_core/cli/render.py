"""`socialscene render`: a picture or an animation of a recording, with what was found in it."""

import argparse
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import dropwhile, takewhile, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.common.geometry import Floats
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.recording import SOURCE_SETTINGS, read_frames
from socialscene_core.io.tables.csv_files import CsvTable
from socialscene_core.play.roles import Roles
from socialscene_core.play.stage import PlaySettings, RoleFinder
from socialscene_core.scene import Frame, Groups
from socialscene_core.settings import Settings, setting
from socialscene_core.visualization.approach import plot_path
from socialscene_core.visualization.canvas import ANIMATIONS, Canvas, check_picture_name
from socialscene_core.visualization.groups import plot_groups
from socialscene_core.visualization.roles import plot_roles

_METHODS = {"learned": "groups", "spatial-f": "groups", "filter": "roles", "pairwise": "roles"}
_ROUTE_COLUMNS = ("t", "x", "y", "yaw")
_SLOWEST_FPS, _FASTEST_FPS = 2.0, 25.0


@dataclass(frozen=True)
class RenderSettings(Settings):
    show: str = setting(
        "auto", "auto shows roles while a game is on", choices=("auto", "groups", "roles")
    )
    sequence: str = setting("", "Which of a table's sequences; the first by default")
    pictures: int = setting(200, "The most pictures in an animation", bounds=(2, 5000))


class _Moment(NamedTuple):
    t: float
    frame: Frame
    found: Groups | Roles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="A table or a bag")
    add_output(parser, "A picture (.png, .svg, .pdf, .jpg) or an animation (.gif, .mp4)", True)
    add("--at", type=float, metavar="T", help="A picture's time; by default the busiest moment")
    add("--between", type=float, nargs=2, metavar="T", help="Draw only from and to these times")
    add("--path", type=Path, metavar="FILE", help="Also draw the result of `socialscene approach`")
    add("--method", choices=_METHODS, help="How groups, or roles, are found")
    add_settings(parser, "drawing", RenderSettings)
    add_settings(parser, "finding groups and roles", GroupSettings, PlaySettings, skip="method")
    add_settings(parser, "reading the input", *SOURCE_SETTINGS)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.input, args.model, args.path])
    check_picture_name(args.output)
    values = {name: value for name, value in vars(args).items() if value is not None}
    settings, animated = RenderSettings.from_dict(values), args.output.suffix.lower() in ANIMATIONS
    route = _read_route(args.path) if args.path else np.zeros((0, len(_ROUTE_COLUMNS)))
    start, end = args.between or (route[[0, -1], 0] if len(route) else (-math.inf, math.inf))
    at = end if args.at is None and len(route) else args.at
    if at is not None and not animated:
        start, end = -math.inf, at
    moments = _judged(args.input, values, settings)
    moments = dropwhile(lambda m: m.t < start, takewhile(lambda m: m.t <= end + 1e-6, moments))
    if animated:
        shown = _thinned(_held(moments, route[:, 0]), settings.pictures)
    else:
        best = max(moments, key=_interest if at is None else lambda m: m.t, default=None)
        shown = [best._replace(t=max(best.t, end) if len(route) else best.t)] if best else []
    if not shown:
        raise InputError(f"{args.input} has no frame in that sequence and at those times")
    _draw(args.output, shown, route)


def _read_route(path: Path) -> Floats:
    sheet = CsvTable(path, _ROUTE_COLUMNS)
    route = np.column_stack([sheet.numbers(name) for name in _ROUTE_COLUMNS])
    if not len(route) or not np.isfinite(route).all():
        raise InputError(f"{path} must have rows of finite t, x, y and yaw")
    return route[np.argsort(route[:, 0], kind="stable")]


def _judged(path: Path, values: Mapping[str, Any], settings: RenderSettings) -> Iterator[_Moment]:
    """Every frame of the sequence, since what is found depends on all that came before."""
    method = values.get("method", "")
    show = _METHODS.get(method, settings.show)
    if settings.show not in ("auto", show):
        raise InputError(f"--method {method} finds {show}, not {settings.show}")
    finder = GroupFinder(GroupSettings.from_dict({} if show == "roles" else values))
    frames = _sequence(read_frames(path, values, finder.frame_id), settings.sequence)
    results: Iterable[tuple[Frame, Groups | Roles]]
    if show == "groups":
        results = run_stage(finder, frames)
    elif show == "roles":
        results = run_stage(RoleFinder(PlaySettings.from_dict(values)), frames)
    else:
        talk, play = tee(frames)
        both = zip(
            run_stage(finder, talk),
            run_stage(RoleFinder(PlaySettings.from_dict(values)), play),
            strict=True,
        )
        results = (roles if roles[1].game_on else groups for groups, roles in both)
    return (_Moment(frame.people.t, frame, found) for frame, found in results)


def _sequence(frames: Iterable[Frame], name: str) -> Iterator[Frame]:
    rest = dropwhile(lambda frame: name and frame.sequence != name, frames)
    if first := next(rest, None):
        yield first
        yield from takewhile(lambda frame: frame.sequence == first.sequence, rest)


def _interest(moment: _Moment) -> tuple[bool, int, int, float]:
    found = moment.found
    groups = len(found) if isinstance(found, Groups) else 0
    return isinstance(found, Roles) and found.game_on, len(found.people), groups, moment.t


def _held(moments: Iterable[_Moment], times: Floats) -> Iterator[_Moment]:
    """People hold their last pose for as long as the robot still drives."""
    last = None
    for last in moments:
        yield last
    if last:
        yield from (last._replace(t=t) for t in times[times > last.t])


def _thinned(moments: Iterable[_Moment], most: int) -> list[_Moment]:
    """Evenly spaced moments, in memory that does not grow with the recording."""
    kept, stride = [], 1
    for number, moment in enumerate(moments):
        if number % stride == 0:
            kept.append(moment)
        if len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    return kept


def _draw(output: Path, shown: list[_Moment], route: Floats) -> None:
    canvas = Canvas(np.concatenate([route[:, 1:3], *(m.frame.people.xy for m in shown)]))

    def draw(moment: _Moment) -> None:
        if isinstance(moment.found, Groups):
            plot_groups(canvas, moment.found)
        else:
            plot_roles(canvas, moment.found)
        plot_path(canvas, route[route[:, 0] <= moment.t])
        canvas.title(
            f"{moment.frame.sequence} frame {moment.frame.number}, {moment.t:.1f} s".strip()
        )

    if output.suffix.lower() in ANIMATIONS:
        rate = (len(shown) - 1) / max(shown[-1].t - shown[0].t, 1e-3)
        canvas.animate(output, shown, draw, min(max(rate, _SLOWEST_FPS), _FASTEST_FPS))
    else:
        draw(shown[0])
        canvas.save(output)
