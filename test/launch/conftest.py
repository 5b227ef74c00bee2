"""Runs the installed launch files under launch_pytest, which only a full ROS 2 install has."""

import tempfile

import pytest


@pytest.fixture
def launched(ros, monkeypatch, tmp_path):
    """Makes the launch description of a test; see `support.launching.Launched`."""
    from support.launching import Launched

    for name in ("ROS_DOMAIN_ID", "ROS_LOG_DIR"):
        monkeypatch.setenv(name, ros.env[name])
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return Launched(folder)
