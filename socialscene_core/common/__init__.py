"""What several stages share: geometry, time, filters, state for each person and model files."""
