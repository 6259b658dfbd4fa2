"""Encoders that are made of other encoders."""
