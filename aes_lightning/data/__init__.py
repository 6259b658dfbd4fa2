"""Essays: reading, splitting, tokens and batches."""
