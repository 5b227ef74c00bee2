"""Fuses detections from any source into tracks with persistent ids."""
