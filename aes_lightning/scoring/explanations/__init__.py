"""Why an essay got its score: reasons that add up to it, its sentences, and a page of both."""
