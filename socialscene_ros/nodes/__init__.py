"""One module for each node. A node converts a message, calls its stage and publishes."""
