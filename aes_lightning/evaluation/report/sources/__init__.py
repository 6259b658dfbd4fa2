"""Where ratings come from: a run, a file of scores, or saved scorers on a file of essays."""
