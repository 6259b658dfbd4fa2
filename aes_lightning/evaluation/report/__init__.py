"""The report: how well a scorer agrees with human raters, and whether that is good enough.

`runs`, `tables` and `scorers` each give `Ratings`. `figures` measures those, `verdict` judges the
figures, and `page` shows both.
"""
