"""Cutting a long text into the windows that a transformer reads."""

import math
from typing import Any

import torch
from torch import Tensor


def windows(tokenizer: Any, text: str, size: int) -> list[Tensor]:
    """The whole text's tokens in windows of like length, each with the model's special tokens."""
    return [torch.tensor(part.ids or [0]) for part in window_encodings(tokenizer, text, size)]


def window_encodings(tokenizer: Any, text: str, size: int) -> list[Any]:
    """The same as the tokenizer's own objects, which also have each token's place in the text."""
    # Half of a surrogate pair is no character, and the tokenizer refuses it.
    encoding = tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
    room = size - tokenizer.num_special_tokens_to_add(False)
    if (tokens := len(encoding)) > room:
        encoding.truncate(math.ceil(tokens / math.ceil(tokens / room)))
    whole = tokenizer.post_process(encoding)
    return [whole, *whole.overflowing]
