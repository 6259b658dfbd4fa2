"""Wang et al.'s supervised losses, for each essay and trait: all give `[essays, traits]`.

`labels` are `[essays, traits]` zero-based categories, and `top` is each trait's highest.
"""

import torch
from torch import Tensor


def squared_error(position: Tensor, labels: Tensor, top: Tensor) -> Tensor:
    """On scores scaled to [0, 1]."""
    return (position - labels / top) ** 2


def cross_entropy(log_probs: Tensor, labels: Tensor) -> Tensor:
    return -log_probs.gather(-1, labels[..., None]).squeeze(-1)


def penalty(log_probs: Tensor, labels: Tensor, top: Tensor) -> Tensor:
    """QWK's weight for each category's distance from the label, averaged by its probability."""
    categories = torch.arange(log_probs.shape[-1], device=log_probs.device)
    distances = (categories - labels[..., None]) / top[:, None]
    return (log_probs.exp() * distances**2).sum(-1)
