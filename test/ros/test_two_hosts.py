"""Perception on one host and the other nodes on a second, as two network namespaces."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("socialscene.msg")

TEST_FOLDER = Path(__file__).resolve().parents[1]


def test_a_cut_link_stops_the_robot_and_a_restored_one_resumes_output(tmp_path):
    has_tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if (
        not has_tools
        or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode
    ):
        pytest.skip("network namespaces need root, unshare, nsenter and ip")
    # Discovery must cross the link here, so both hosts are namespaces with no way out.
    env = os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_LOCALHOST_ONLY": "0",
        "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
        "PYTHONPATH": f"{os.environ.get('PYTHONPATH', '')}:{TEST_FOLDER.parent}",  # For `tools`.
    }
    command = ["unshare", "--net", sys.executable, "-m", "support.two_hosts", tmp_path]
    result = subprocess.run(command, cwd=TEST_FOLDER, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
