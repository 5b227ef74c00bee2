"""Finds a table's time and facing, under the names and in the units that people give them.

Such a column is read or refused. To ignore it would give wrong results with no error.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError
from socialscene_core.io.tables.table import Table

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "microseconds", "\N{GREEK SMALL LETTER MU}s"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
_RADIANS = {
    **dict.fromkeys(("rad", "radians"), 1.0),
    **dict.fromkeys(("deg", "degrees", "°"), np.pi / 180),
}


@dataclass(frozen=True)
class Quantity:
    """`names` may stand for it, each alone or followed by one of `units`. The first is ours.

    A column that is none of these, but matches `suspect`, may also hold it.
    """

    names: tuple[str, ...]
    units: Mapping[str, float]  # Seconds or radians in one of each.
    suspect: re.Pattern[str]

    def scale(self, column: str) -> float | None:
        """Seconds or radians in one unit of that column, or None if it is not this quantity."""
        if column in self.names:
            return 1.0
        name, _, unit = column.rpartition("_")
        return self.units.get(unit) if name in self.names else None

    def columns(self, table: Table) -> list[str]:
        """The columns that hold it. Where one has our own name, only those that have."""
        found = [column for column in table.columns if self.scale(column) is not None]
        ours = [c for c in found if self.names[0] in (c, c.rpartition("_")[0]) and table.has(c)]
        return ours or [column for column in found if table.has(column)] or found[:1]

    def read(self, table: Table, column: str) -> Floats:
        return table.numbers(column) * (self.scale(column) or 1.0)

    def suspects(self, table: Table) -> list[str]:
        return [column for column in table.columns if self.suspect.search(column)]


TIME = Quantity(
    ("t", "time", "timestamp", "time_stamp", "stamp", "seconds"),
    _SECONDS,
    re.compile(
        r"time|stamp|clock|elapsed|^t_|^t\W|^ts$|(^|[_.])(n|nano|m|milli)?sec(ond)?s?$|^ms$"
    ),
)
YAW = Quantity(
    ("yaw", "heading", "theta", "facing", "orientation", "body_yaw", "body_orientation"),
    _RADIANS,
    re.compile(
        r"yaw(?!_(stddev|rate))|heading|theta|facing|orient|azimuth|bearing|direction|rotation"
        r"|(?<!tri)(?<!rect)angle"
        r"|(^|[_.])(ang|course|dir|hdg|ori|phi|psi|rot|rz|qw|qz|quat\w*)($|[_.])"
    ),
)
YAW_STDDEV = Quantity(("yaw_stddev",), _RADIANS, re.compile(r"^yaw_stddev"))


def is_quantity(column: str) -> bool:
    return any(quantity.scale(column) is not None for quantity in (TIME, YAW, YAW_STDDEV))


def time_column(table: Table, has_fps: bool) -> str | None:
    """The column to take times from, or None if frame numbers must give them."""
    columns = TIME.columns(table)
    if len(columns) > 1 and "t" not in columns:
        raise InputError(
            f"{table.name} has times in {' and '.join(columns)}: name the one to use t"
        )
    if columns:
        column = "t" if "t" in columns else columns[0]
        return column if table.has(column) else None
    suspects = TIME.suspects(table)
    if suspects and not has_fps:
        raise InputError(
            f"{table.name}: the column '{suspects[0]}' looks like a time. Name it t (seconds), "
            "t_ms or t_ns, or give --fps to use frame numbers"
        )
    return None


def yaw_columns(table: Table) -> list[str]:
    """The columns to take facings from. A row's first one that is not empty counts."""
    columns = YAW.columns(table)
    if len(columns) > 1 and not columns[0].startswith("yaw"):
        raise InputError(
            f"{table.name} has facings in {' and '.join(columns)}: name the body's yaw or yaw_deg"
        )
    suspects = YAW.suspects(table)
    if suspects and not columns:
        raise InputError(
            f"{table.name}: the column '{suspects[0]}' looks like a facing. If it is the body's, "
            "counter-clockwise from +x, name it yaw (radians) or yaw_deg. If not, add an empty "
            "column yaw"
        )
    return sorted(columns)
