"""The parts of `approach_node`."""
