"""The online grader."""
