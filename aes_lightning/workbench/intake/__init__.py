"""From a file that the teacher drops in to an assignment's essays and grades."""
