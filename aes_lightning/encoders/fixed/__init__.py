"""Encoders with no weights to train: measurements and n-grams."""
