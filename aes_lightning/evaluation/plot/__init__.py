"""Figures from run folders, for print: no mark is told from another by colour alone."""
