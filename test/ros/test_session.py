from contextlib import ExitStack

import pytest

pytest.importorskip("socialscene.msg")

from tools.session import Session, reserved_domain


def test_sessions_that_run_at_once_have_different_domains():
    with ExitStack() as stack:
        domains = [stack.enter_context(Session()).domain for _ in range(12)]
    assert len(set(domains)) == len(domains)


def test_a_domain_is_free_again_when_its_session_ends_and_is_never_the_users(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "220")
    for _ in range(100):
        with reserved_domain() as domain:
            assert domain != 220
