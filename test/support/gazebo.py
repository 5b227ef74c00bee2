"""The mark of the tests that run Gazebo."""

import shutil
import subprocess

import pytest


def _installed():
    versions = ["gz", "sim", "--versions"]
    return shutil.which("gz") and subprocess.run(versions, capture_output=True).returncode == 0


needs_gazebo = pytest.mark.skipif(
    not _installed(), reason="needs Gazebo: ./run gazebo --exec python -m pytest -k gazebo"
)
