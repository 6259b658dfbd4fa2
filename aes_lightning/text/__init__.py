"""Cleaning and splitting text, and wording names and messages."""
