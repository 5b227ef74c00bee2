"""Roles in games of tag."""
