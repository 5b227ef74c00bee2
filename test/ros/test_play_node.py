from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from std_msgs.msg import String
from std_srvs.srv import Trigger

from socialscene.msg import Role as RoleMessage
from socialscene_core.io.messages.common import seconds
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.visualization.colors import BLUE, RED
from support.games import catch, find_roles
from support.pipes import Pipe


def play_pipe(ros, **parameters):
    return Pipe(ros, "play_node", "socialscene/msg/Roles", "socialscene/roles", **parameters)


def taggers(message):
    return [player.person_id for player in message.players if player.role == RoleMessage.TAGGER]


def test_the_roles_are_those_of_the_message():
    assert all(getattr(RoleMessage, role.name) == role for role in Role)


def test_the_node_agrees_with_the_stage_and_publishes_tags_and_markers(ros):
    tags = ros.listen("socialscene/msg/Tag", "socialscene/tags")
    drawn = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    pipe = play_pipe(ros, game_on=True)
    frames = catch()
    ros.wait_for(
        lambda: drawn and ros.node.count_publishers("socialscene/tags"),
        lambda: pipe.request(frames[0]),
    )
    answers = [pipe.request(people) for people in frames]
    for answer, roles in zip(answers, find_roles(frames, game_on=True), strict=True):
        assert (answer.header.frame_id, answer.game_on) == ("odom", True)
        found = [player.tagger_probability for player in answer.players]
        np.testing.assert_allclose(found, roles.tagger_probability, atol=1e-4)
    assert [player.target_id for player in answers[20].players] == ["mouse", "", ""]
    assert {(i.actor_id, i.kind) for i in answers[20].interactions} == {
        ("cat", "chase"),
        ("mouse", "avoid"),
    }
    (tag,) = ros.wait_for(lambda: tags)
    assert (tag.tagger_id, tag.tagged_id, tag.header.frame_id) == ("cat", "mouse", "odom")
    assert (seconds(tag.header.stamp), tag.position.x) == pytest.approx((3, 9.3), abs=0.4)
    *rings, arrow = [marker for marker in drawn[-1].markers if marker.action == marker.ADD]
    reds = [marker.color.r for marker in (*rings, arrow)]
    assert reds == pytest.approx([BLUE[0], RED[0], BLUE[0], RED[0]])
    assert arrow.type == arrow.ARROW


def test_a_game_can_be_controlled_while_the_node_runs(ros):
    pipe = play_pipe(ros)
    naming = ros.publisher("std_msgs/msg/String", "socialscene/name_tagger")
    still = People.of(1.0, "abc", [(0, 0), (3, 0), (0, 3)], frame_id="odom")
    assert not pipe.request(still).game_on
    ros.wait_for_diagnostic(
        "'z' is not a player", meanwhile=lambda: naming.publish(String(data="z"))
    )
    naming.publish(String(data="b"))
    ros.wait_for(lambda: taggers(pipe.request(still)) == ["b"])
    assert ros.set_parameter("play_node", "game_on", True).successful
    assert ros.set_parameter("play_node", "play_area", [-1.0, -1.0, 4.0, 1.0]).successful
    assert "opposite corners" in ros.set_parameter("play_node", "play_area", [1.0]).reason
    assert ros.set_parameter("play_node", "own_interactions", ["beside: distance<4"]).successful
    answer = pipe.request(replace(still, t=1.1))
    assert [player.role for player in answer.players] == [Role.RUNNER, Role.TAGGER, Role.NONE]
    assert [i.kind for i in answer.interactions] == ["beside"] * 2
    assert ros.set_parameter("play_node", "game_on", False).successful
    assert ros.call(Trigger, "socialscene/reset_game", Trigger.Request()).success
    assert not pipe.request(replace(still, t=1.2)).game_on


def test_faulty_input_is_answered(ros):
    pipe = play_pipe(ros, game_on=True)
    assert list(pipe.request(People.of(0.0, [], [])).players) == []
    faulty = People.of(0.1, ["a", "a", "", "lost"], [(1, 1), (1, 1), (1e6, 0), (np.nan, 0)])
    assert len({player.person_id for player in pipe.request(faulty).players}) == 3
    for start in (500.0, 100.0):
        answers = [pipe.request(replace(people, t=start + people.t)) for people in catch()[:15]]
        assert answers[0].players[0].time_in_role == 0
        assert taggers(answers[-1]) == ["cat"]
