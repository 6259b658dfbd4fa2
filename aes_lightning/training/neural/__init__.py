"""Training by gradient descent, on PyTorch Lightning."""
