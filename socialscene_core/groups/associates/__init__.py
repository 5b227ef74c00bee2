"""Associates: the people at the edge of a group."""
