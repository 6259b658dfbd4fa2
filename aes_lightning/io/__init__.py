"""Tables and documents, read from a path or from bytes, and tables written for people."""
