import numpy as np
import pytest

from socialscene_core.common.files import atomic_write, check_outputs
from socialscene_core.common.model_io import FORMAT_VERSION, load_model, save_model
from socialscene_core.errors import InputError


def write_then_fail(path):
    with atomic_write(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt


def test_an_interrupted_output_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_then_fail(tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_an_output(tmp_path):
    source = tmp_path / "set" / "people.csv"
    source.parent.mkdir()
    source.touch()
    (tmp_path / "link").symlink_to(source)
    for output, given in ((source, source), (tmp_path / "link", source), (source, source.parent)):
        with pytest.raises(InputError, match="is an input"):
            check_outputs([output], [given])
    check_outputs([source.with_name("model.npz"), None], [source.parent])


def test_a_model_comes_back(tmp_path):
    save_model(tmp_path / "m", "toy", {"w": np.eye(2)})
    assert load_model(tmp_path / "m", "toy").array("w", 2, None).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"format_version": FORMAT_VERSION + 1}, "upgrade socialscene"),
        ({"kind": "legs"}, "is a 'legs' model"),
        ({"w": np.array([{}], object)}, "damaged"),
        ({"w": [np.nan]}, "not all finite"),
        ({"w": np.eye(2)}, "shape"),
        ({}, "has no 'w'"),
    ],
)
def test_a_wrong_model_is_refused(tmp_path, arrays, cause):
    save_model(tmp_path / "m", "toy", arrays)
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "m", "toy").array("w", None)


def test_any_damage_to_a_model_is_refused_or_harmless(tmp_path):
    path = tmp_path / "m"
    save_model(path, "toy", {"w": np.arange(9.0)})
    good, refusals = path.read_bytes(), 0
    for at in range(0, len(good), 3):
        for damaged in (good[:at], good[:at] + bytes([good[at] ^ 0x55]) + good[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert load_model(path, "toy").array("w", 9).tolist() == list(range(9))
            except InputError:
                refusals += 1
    assert refusals > len(good) / 3
