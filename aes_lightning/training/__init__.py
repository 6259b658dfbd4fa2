"""From essays in memory to a scorer and its held-out predictions."""
