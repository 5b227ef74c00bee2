"""Finds conversations, walking groups and their associates (the people at a group's edge)."""
