"""Scoring new essays, with no training library loaded."""
