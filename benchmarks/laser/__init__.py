"""People from lasers: ten sources of real scans, a hall of chairs and a laser that turns."""
