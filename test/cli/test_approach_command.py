"""`socialscene approach`, and `render` of its result."""

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from support.scenes import PARTY, PARTY_GROUPS, people_of


def table(path, frames):
    rows = (",".join(map(str, (t, *row))) for t, people in frames.items() for row in people)
    path.write_text("\n".join(["t,id,x,y,yaw", *rows]))
    return path


@pytest.fixture
def party(tmp_path):
    return table(tmp_path / "party.csv", {0: PARTY})


def test_the_robot_joins_a_single_frame_politely(cli, party):
    rows = cli("approach", party, "--join", "a", "--start", 9, 2, -3).rows
    assert list(rows[0]) == ["t", "x", "y", "yaw"]
    numbers = np.array([list(row.values()) for row in rows], float)
    assert numbers[0].tolist() == [0, 9, 2, -3]
    run = [
        GroundTruth(Pose(*pose), people_of(PARTY, t), list(PARTY_GROUPS)) for t, *pose in numbers
    ]
    assert evaluate_run(run, "abc").violations(static_people=True) == {}


def test_it_starts_when_the_person_appears_and_follows_the_recording(cli, tmp_path):
    frames = {5: PARTY[:3], 7: PARTY, 10: [*PARTY[:5], ("f", 4.6, 7.0, 0.0)]}
    rows = cli(
        "approach", table(tmp_path / "t.csv", frames), "--join", "f", "--start", 8, 7, 3
    ).rows
    assert float(rows[0]["t"]) == 7
    assert (float(rows[-1]["x"]), float(rows[-1]["y"])) == pytest.approx((5.6, 7.0), abs=0.35)


def test_a_refusal_gives_its_reason_and_writes_nothing(cli, party, tmp_path):
    def refusal(*words):
        return cli("approach", party, "-o", tmp_path / "path.csv", *words).refusal

    assert "'z'" in refusal("--join", "z", "--start", 0, 0, 0)
    assert "TIMED_OUT" in refusal("--join", "a", "--start", 9, 9, 0, "--goal-timeout", 1)
    assert "30 m away" in refusal("--join", "a", "--start", 900, 0, 0)
    assert "finite" in refusal("--join", "a", "--start", "nan", 0, 0)
    onto_input = cli("approach", party, "--join", "a", "--start", 0, 0, 0, "-o", party)
    assert "is an input" in onto_input.refusal
    assert not (tmp_path / "path.csv").exists()


def test_the_result_can_be_drawn(cli, party, tmp_path):
    path = tmp_path / "path.csv"
    plain = tmp_path / "plain.png"
    drawn = tmp_path / "path.png"
    assert cli("approach", party, "--join", "d", "--start", 4, 5, 0, "-o", path).code == 0
    assert cli("render", party, "-o", plain).code == 0
    assert cli("render", party, "--path", path, "-o", drawn).code == 0
    assert drawn.read_bytes() != plain.read_bytes()
