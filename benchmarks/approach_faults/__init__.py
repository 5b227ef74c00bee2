"""Whether the robot stays safe, and joins the right people, when its inputs have faults."""
