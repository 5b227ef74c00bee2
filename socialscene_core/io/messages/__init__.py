"""Converters between scenes and messages, shared by the live nodes and the bag readers."""
