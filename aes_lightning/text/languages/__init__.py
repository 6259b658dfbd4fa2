"""Which language essays are in, what it is called, and how common its words are."""
