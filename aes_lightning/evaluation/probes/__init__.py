"""Gamed copies of essays, and what a scorer makes of them."""
