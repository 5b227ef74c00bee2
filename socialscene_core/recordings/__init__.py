"""Tables, data sets and bags."""
