"""What the nodes share: parameters, subscriptions, TF, diagnostics and the process."""
