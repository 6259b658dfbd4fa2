"""Gate biases that give an untrained LSTM long memories, after Tallec and Ollivier (2018).

As PyTorch starts it, a cell forgets half of its state at each token. A mean over such states cannot
tell a long essay from a short one, and several epochs go on learning to count.
"""

import math

import torch
from torch import nn


@torch.no_grad()
def start_with_memory(module: nn.Module, steps: float) -> None:
    """Spread the cells' memories from one step to `steps`, evenly in the logarithm."""
    for lstm in (inner for inner in module.modules() if isinstance(inner, nn.LSTM)):
        input_gate, forget_gate, candidate, _ = lstm.get_parameter("bias_ih_l0").chunk(4)
        lstm.get_parameter("bias_hh_l0")[: 2 * lstm.hidden_size] = 0
        forget_gate.uniform_(0, math.log(max(steps, 1)))
        # A cell with a long memory then fills steadily over an essay, whatever its words are.
        input_gate.copy_(-0.8 * forget_gate)
        candidate.uniform_(-1, 1)
