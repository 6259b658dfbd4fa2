"""The workbench: assignments, their store, and the work that is done in the background."""
