"""The public essay sets that the package knows by name, and its own sample."""
