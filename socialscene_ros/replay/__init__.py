"""Replays a recording over ROS, apart from any live robot that shares the ROS domain."""
