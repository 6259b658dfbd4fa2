"""Encoders on a pretrained transformer."""
