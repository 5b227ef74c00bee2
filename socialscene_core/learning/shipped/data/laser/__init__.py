"""The training scenes of the person network for lasers. Points are complex numbers x + iy."""
