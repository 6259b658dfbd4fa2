"""Cleaning text, finding its prose, splitting it in any language, and wording messages."""
