"""Detects people by their legs in a 2D laser scan."""
