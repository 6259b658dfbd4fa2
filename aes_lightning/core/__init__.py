"""The values that go through the whole package: essays, grades, rubrics and results."""
