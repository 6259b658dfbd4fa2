"""One run: from settings to a scorer and its results."""
