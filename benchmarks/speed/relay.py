"""The least that an rclpy node can do with a People message: send it on."""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException

from socialscene.msg import People

rclpy.init()
node = rclpy.create_node("relay")
node.create_subscription(
    People, "relay/in", node.create_publisher(People, "relay/out", 10).publish, 1
)
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
