from dataclasses import dataclass

import pytest

from socialscene_core.errors import InputError
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class Toy(Settings):
    speed: float = setting(1.0, "Speed", unit="m/s", bounds=(0, 2))
    mode: str = setting("a", "Mode", choices=("a", "b"))
    name: str = setting("", "Name")
    corners: tuple[float, ...] = setting((), "Corners")


def test_values_take_their_declared_types():
    toy = Toy.from_dict({"speed": 2, "name": 7, "corners": [1, 2.5], "other": None})
    assert (repr(toy.speed), toy.name, toy.corners) == ("2.0", "7", (1.0, 2.5))


@pytest.mark.parametrize(
    ("values", "allowed"),
    [
        ({"speed": 3.0}, "from 0 to 2 m/s"),
        ({"speed": float("nan")}, "from 0 to 2 m/s"),
        ({"speed": "fast"}, "from 0 to 2 m/s"),
        ({"mode": "c"}, "one of a, b"),
        ({"corners": [float("inf")]}, "a number"),
    ],
)
def test_a_wrong_value_is_refused_with_what_is_allowed(values, allowed):
    with pytest.raises(InputError, match=allowed):
        Toy(**values)
