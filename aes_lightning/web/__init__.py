"""The online grader, and the rows of scores that it shares with the verb `score`."""
