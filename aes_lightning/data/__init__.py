"""Graded essays, their scales, and their division into training, dev and test."""
