"""Simulated sensors: a 2D laser, and a tracker that makes errors."""
