"""The protocol `cv`: learn from every graded essay, and judge the result by cross-validation."""
