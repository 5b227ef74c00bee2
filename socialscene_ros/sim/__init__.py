"""Simulated people and robots, for scene_node and gazebo_node."""
