"""Zhang and Hung's group detector: dominant sets under a frustum of attention."""
