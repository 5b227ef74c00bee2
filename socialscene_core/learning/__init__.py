"""Training: a model for a user's venue, and the models that ship."""
