"""The work that is done outside the requests, in processes that can be stopped."""
