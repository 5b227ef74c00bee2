import subprocess

import pytest

launch_pytest = pytest.importorskip("launch_pytest", reason="launch_pytest needs a full ROS 2")

from socialscene_core.io.messages.common import seconds
from support.launching import include
from support.pipes import members
from support.scenes import PARTY, PARTY_GROUPS

STAMPS = [100 + step / 4 for step in range(20)]


@pytest.fixture
def table(tmp_path):
    rows = [f"{t},{i},{x},{y},{yaw},map" for t in STAMPS for i, x, y, yaw in PARTY]
    (tmp_path / "party.csv").write_text("\n".join(["t,id,x,y,yaw,frame_id", *rows]))
    return tmp_path / "party.csv"


@pytest.fixture
def groups(ros):
    return ros.listen("socialscene/msg/Groups", "socialscene/groups")


@launch_pytest.fixture
def table_replay(launched, groups, table):
    return launched.description(include("replay.launch.py", input=table, speed=5, play=True))


@launch_pytest.fixture
def bag_replay(launched, groups, table, cli):
    """The bag holds its own groups too, which must not be mixed with the new ones."""
    if subprocess.run("ros2 bag play --help", shell=True, capture_output=True).returncode:
        pytest.skip("there is no `ros2 bag play`")
    assert cli("groups", table, "-o", table.with_suffix(".mcap")).code == 0
    return launched.description(
        include("replay.launch.py", input=table.with_suffix(".mcap"), speed=5)
    )


def assert_every_frame_is_processed_once(ros, groups):
    ros.wait_for(lambda: groups and seconds(groups[-1].header.stamp) == STAMPS[-1])
    assert [seconds(message.header.stamp) for message in groups] == STAMPS
    assert all(members(message) == PARTY_GROUPS for message in groups)


@pytest.mark.launch(fixture=table_replay)
def test_a_table_is_replayed(ros, launched, groups):
    assert_every_frame_is_processed_once(ros, groups)
    yield
    launched.assert_all_exited_cleanly()


@pytest.mark.launch(fixture=bag_replay)
def test_a_bag_is_replayed_on_its_own_clock(ros, launched, groups):
    assert_every_frame_is_processed_once(ros, groups)
    stamps = (seconds(message.header.stamp) for message in ros.diagnostics)
    assert max(stamps) < 2 * STAMPS[-1]
    ros.wait_for(lambda: 0 in launched.exit_codes.values())
    yield
    launched.assert_all_exited_cleanly()
