"""The linear learner: ridge regression on a fixed encoder, in closed form."""
