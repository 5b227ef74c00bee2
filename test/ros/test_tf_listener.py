import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.common.geometry import Pose
from socialscene_ros.common.tf_listener import TfListener
from tools.session import qos


def test_all_waiting_transforms_are_taken_in_one_cycle_and_shared(ros):
    listener = TfListener.shared(ros.node, qos(), qos(latched=True))
    batches = []
    listener.callbacks.append(lambda: batches.append(listener.buffer.newest("odom", "base_link")))
    for step in range(50):
        ros.send_transform("odom", "base_link", Pose(0.0, 0.0, 0.0), t=1 + step / 100)
    ros.wait_for(lambda: batches and batches[-1] == pytest.approx(1.49))
    assert len(batches) < 10
    assert TfListener.shared(ros.node, qos(), qos(latched=True)) is listener
