"""Runs a node that answers each input message, and collects its answers."""

from socialscene_core.scene import People
from support.ros import as_message


def members(groups_message):
    """The member ids of each group, as a set of sets."""
    return {frozenset(group.members) for group in groups_message.groups}


class Pipe:
    """A node's process, a publisher to its input, and the `answers` on its output."""

    def __init__(self, ros, node, typename, topic, *, source="socialscene/people", **parameters):
        self._ros = ros
        self.answers = ros.listen(typename, topic)
        self.publisher = ros.publisher("socialscene/msg/People", source)
        self.process = ros.start(node, **parameters)

    def send(self, people):
        self.publisher.publish(as_message(people) if isinstance(people, People) else people)

    def request(self, people):
        """The answer to this frame, which is sent again until the node has taken it."""
        message = as_message(people) if isinstance(people, People) else people
        self.answers.clear()
        return self._ros.wait_for(
            lambda: [
                answer for answer in self.answers if answer.header.stamp == message.header.stamp
            ],
            lambda: self.send(message),
            every=0.5,
        )[0]


class GroupPipe(Pipe):
    def __init__(self, ros, **parameters):
        output = ("socialscene/msg/Groups", "socialscene/groups")
        super().__init__(ros, "group_node", *output, **parameters)
