"""One module for each kind of task, with its `run(store, task)`, and what several of them share.

A task may be killed at any moment, so it shows its result to the store last, in one transaction.
"""
