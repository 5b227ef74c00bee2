"""Labelled scenes and sensors for the demo, the tests and training."""
