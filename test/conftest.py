"""Fixtures for every test. None of them needs ROS."""

import logging
import os
from pathlib import Path

import pytest

from socialscene_core.common.threads import use_one_blas_thread

use_one_blas_thread()
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture(autouse=True)
def _core_logs_reach_pytest():
    """Importing ROS's `launch` makes every later logger keep its records to itself."""
    logging.setLoggerClass(logging.Logger)
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("socialscene_core"):
            logging.getLogger(name).propagate = True


@pytest.fixture(scope="session")
def data():
    """The public recordings: in $SOCIALSCENE_DATA, or in shared/data beside the checkout."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SOCIALSCENE_DATA", beside))
    if not folder.is_dir():
        pytest.skip("the public recordings are absent: name their folder in SOCIALSCENE_DATA")
    return folder


@pytest.fixture
def cli(capsys, caplog):
    """Runs `socialscene WORD...` in this process, and gives its `code`, `out`, `err` and `rows`."""
    from support.cli import run_cli

    return lambda *words: run_cli(words, capsys, caplog)


@pytest.fixture
def ros(tmp_path):
    """A `support.ros.Ros` in a domain of its own. Every node that it starts must end cleanly."""
    pytest.importorskip("socialscene.msg", reason="ROS 2 and the built messages are absent")
    from support.ros import Ros
    from tools.session import keep_to_this_machine

    keep_to_this_machine()
    with Ros(tmp_path) as session:
        yield session
