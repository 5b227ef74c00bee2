"""One module for each shipped model, with a function `rebuild`."""
