"""Runs the installed launch files under launch_pytest, which only a full ROS 2 install has."""

import pytest


@pytest.fixture
def launched(ros, monkeypatch):
    """Makes the launch description of a test; see `support.launching.Launched`."""
    from support.launching import Launched

    for name in ("ROS_DOMAIN_ID", "ROS_LOG_DIR"):
        monkeypatch.setenv(name, ros.env[name])
    return Launched()
