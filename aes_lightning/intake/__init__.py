"""The one way from files or memory to essays and their grades, and back to a gradebook."""
