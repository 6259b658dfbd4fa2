"""Encoders that read words, and whose weights are trained."""
