"""Conversations, walking groups and the people at their edges."""
