"""The servers and pages: the stateless grader, and in `workbench` the teacher's own."""
