"""Answers look-ups by tf2, for `tf2_agreement`. Runs in the Python that has Debian's python3-tf2.

Reads JSON trees from standard input, and writes a list of transforms or nulls for each.
"""

import json
import sys

import rospy
import tf2_py
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3


def stamp(milliseconds):
    return rospy.Time(nsecs=milliseconds * 1_000_000)


def answer(buffer, target, source, time):
    try:
        found = buffer.lookup_transform_core(target, source, stamp(time or 0)).transform
    except tf2_py.TransformException:
        return None
    position = found.translation
    rotation = found.rotation
    return [position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w]


def answers(links, queries):
    buffer = tf2_py.BufferCore()
    for parent, child, time, translation, rotation in links:
        link = TransformStamped(child_frame_id=child)
        link.header.frame_id = parent
        link.header.stamp = stamp(time or 0)
        link.transform.translation = Vector3(*translation)
        link.transform.rotation = Quaternion(*rotation)
        if time is None:
            buffer.set_transform_static(link, "oracle")
        else:
            buffer.set_transform(link, "oracle")
    return [answer(buffer, *query) for query in queries]


if __name__ == "__main__":
    json.dump([answers(*tree) for tree in json.load(sys.stdin)], sys.stdout)
