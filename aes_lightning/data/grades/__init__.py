"""Grades as people give them, and the gradebooks that hold them."""
