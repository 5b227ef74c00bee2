"""Training data for the shipped models."""
