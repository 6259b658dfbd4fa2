name: sample
score: overall  # overall, ideas, conventions, or a list of them
