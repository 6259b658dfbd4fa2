"""One run in its folder: its identity, resuming, processes, GPUs and W&B."""
