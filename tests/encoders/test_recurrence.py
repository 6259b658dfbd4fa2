import pytest
import torch

from aes_lightning.encoders import fit_encoder
from aes_lightning.encoders.base import Corpus, WordVectors
from aes_lightning.training.settings.composition import compose_settings

LENGTHS = [1, 2, 7, 8, 19]


def build(config):
    torch.manual_seed(0)
    vectors = WordVectors(list("abcdefghi"), torch.randn(9, 5), trainable=True)
    return fit_encoder(config, Corpus([], lambda: vectors)).eval()


def step_by_step(lstm, inputs, skip):
    """Follow the paper's equations, with h and c both from `skip` steps back."""
    h, c = ([torch.zeros(lstm.hidden_size, dtype=torch.float64)] * skip for _ in "hc")
    for x in inputs:
        gates = lstm.weight_ih_l0 @ x + lstm.weight_hh_l0 @ h[-skip]
        i, f, g, o = (gates + lstm.bias_ih_l0 + lstm.bias_hh_l0).chunk(4)
        c.append(f.sigmoid() * c[-skip] + i.sigmoid() * g.tanh())
        h.append(o.sigmoid() * c[-1].tanh())
    return torch.stack(h[skip:])


def slow_vector(encoder, tokens, skips):
    states, means = encoder.embedding(tokens), []
    for layer, skip in zip(encoder.layers, skips, strict=True):
        forwards = step_by_step(layer.forwards, states, skip)
        backwards = step_by_step(layer.backwards, states.flip(0), skip).flip(0)
        states = torch.cat([forwards, backwards], dim=-1)
        means.append(states.mean(0))
    return torch.cat(means)


@pytest.mark.parametrize(
    ("config", "skips"),
    [
        ({"name": "dilated", "skips": [1, 2, 4, 8]}, [1, 2, 4, 8]),
        ({"name": "dilated", "skips": [3, 5]}, [3, 5]),
        ({"name": "lstm", "layers": 2}, [1, 1]),
    ],
)
def test_vectors_and_gradients_equal_a_step_by_step_recurrence(config, skips):
    config |= {"hidden": 4, "dropout": 0}
    fast, slow = build(config), build(config).double()
    essays = [torch.randint(10, (length,)) for length in LENGTHS]
    vectors = fast(**fast.collate(essays))
    expected = torch.stack([slow_vector(slow, tokens, skips) for tokens in essays])
    torch.testing.assert_close(vectors, expected.float())

    direction = torch.randn_like(vectors)
    (vectors * direction).sum().backward()
    (expected * direction).sum().backward()
    for ours, reference in zip(fast.parameters(), slow.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, reference.grad.float())


@pytest.mark.parametrize(("preset", "width"), [("rl_bilstm", 800), ("rl_dilated", 1600)])
def test_the_presets_have_the_papers_widths(preset, width):
    assert build(compose_settings([f"+model={preset}"]).encoder).width == width


def test_the_end_of_a_very_long_essay_is_read():
    encoder = build({"name": "dilated", "skips": [1, 8], "hidden": 4, "dropout": 0})
    essays = [encoder.prepare("a " * 5000 + ending * 50) for ending in ("b ", "c ")]
    assert len(essays[0]) == 5050
    first, second = encoder(**encoder.collate(essays))
    assert not torch.allclose(first, second, atol=1e-4)


@pytest.mark.parametrize(("memory", "tells_length"), [(1000, True), (None, False)])
def test_long_memories_let_an_untrained_encoder_tell_length(memory, tells_length):
    config = {"name": "dilated", "skips": [1, 2], "hidden": 16, "dropout": 0, "memory": memory}
    encoder = build(config)
    lengths = torch.linspace(100, 600, 24).long()
    with torch.no_grad():
        vectors = encoder(torch.randint(1, 10, (600, 24)), lengths)
    widest = torch.linalg.svd(vectors - vectors.mean(0)).U[:, 0]
    correlation = torch.corrcoef(torch.stack([widest, lengths.log()]))[0, 1]
    assert bool(correlation.abs() > 0.98) == tells_length
