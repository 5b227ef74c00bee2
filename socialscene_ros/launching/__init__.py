"""What the launch files start, worked out from their arguments. Only `actions` imports `launch`."""
