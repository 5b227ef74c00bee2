"""Scores of groups, roles and the robot's runs against labels."""
