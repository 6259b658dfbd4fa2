"""Folders and ZIP files of essays, and which file is whose."""
