"""Joining a group politely."""
