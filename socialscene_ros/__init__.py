"""Thin ROS 2 nodes: convert, call the core, publish."""
