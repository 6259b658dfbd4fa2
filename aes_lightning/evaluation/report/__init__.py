"""The evaluation report: whether a scorer agrees with raters, and treats groups alike."""
