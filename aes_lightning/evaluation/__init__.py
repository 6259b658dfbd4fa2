"""Judging runs from their result files, with no model loaded."""
