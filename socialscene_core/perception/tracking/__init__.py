"""Fuses detections from any source into tracks with lasting ids."""
