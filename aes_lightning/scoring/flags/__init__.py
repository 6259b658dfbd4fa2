"""Review flags: reasons for a person to read an essay. None of them changes its score."""
