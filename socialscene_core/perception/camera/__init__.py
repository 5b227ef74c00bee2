"""Detects people and their facing in RGB-D images."""
