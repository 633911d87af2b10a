"""The CPU's passes, which skip zeros, against the plain matrix products that a GPU runs."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from runs import tiny

from vandtia_env.learning.models.mlp import dense_pass
from vandtia_env.learning.models.sparse import SparsePass
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup

SIZES = st.integers(1, 300)


def layers_of(widths, rng):
    shapes = [(outputs, inputs) for inputs, outputs in pairwise(widths)]
    pairs = [(rng.standard_normal(s) / s[1] ** 0.5, rng.standard_normal(s[0]) / 9) for s in shapes]
    return [[torch.tensor(np.float32(part), requires_grad=True) for part in pair] for pair in pairs]


@settings(max_examples=30, deadline=None)
@given(SIZES, st.lists(SIZES, min_size=2, max_size=4), st.sampled_from([0, 0.05, 0.5, 1]))
@example(128, [64, 128, 64], 1)
@example(129, [65, 129, 65], 1)
@example(1, [5, 1], 0.5)
def test_both_passes_give_the_same_outputs_and_gradients(height, widths, density):
    rng = np.random.default_rng(0)
    layers, shape = layers_of([*widths, 22], rng), (height, widths[0])
    inputs = (rng.integers(-5, 6, shape) * (rng.random(shape) < density)).astype(np.int8)
    masks = (rng.random((height, 20)) < 0.2).astype(np.int8)
    pulls = [torch.tensor(np.float32(rng.standard_normal(n))) for n in (masks.sum(), (height, 2))]

    def results(predict):
        found, parts = predict(inputs, masks), [part for layer in layers for part in layer]
        with torch.no_grad():
            played = predict(inputs, masks)
        return [*found, *played, *torch.autograd.grad(found[2:], parts, pulls)]

    sparse, dense = SparsePass(layers), partial(dense_pass, layers, "relu")
    torch.testing.assert_close(results(sparse), results(dense), rtol=1e-4, atol=1e-3)


def test_a_weight_that_is_nan_is_not_hidden_by_a_relu():
    layers, ones = layers_of([3, 4, 5], np.random.default_rng(0)), np.ones((1, 3), np.int8)
    layers[0][0].data[0, 0] = np.nan
    assert SparsePass(layers)(ones, ones).logits.isnan().all()


@pytest.mark.parametrize(
    ("inputs", "masks"), [((2, 4), (2, 3)), ((1, 3), (2, 3)), ((2, 3), (2, 6))]
)
def test_rows_that_do_not_fit_the_layers_are_refused(inputs, masks):
    predict = SparsePass(layers_of([3, 4, 5], np.random.default_rng(0)))
    with pytest.raises(ValueError, match="do not fit the layers"):
        predict(np.ones(inputs, np.int8), np.ones(masks, np.int8))


def test_layers_that_do_not_fit_each_other_are_refused():
    layers = layers_of([3, 4, 5], np.random.default_rng(0))
    with pytest.raises(ValueError, match="do not fit each other"):
        SparsePass(layers[::-1])


@pytest.mark.slow
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_an_update_in_bfloat16_is_close_to_one_in_float32(activation, monkeypatch):
    """Any CPU can compute in bfloat16, though only one with AMX gains by it."""

    def after_an_update(has_amx):
        monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: has_amx)
        monkeypatch.setattr(torch.cpu, "_init_amx", lambda: has_amx)
        network = {"hidden": [256, 16], "activation": activation}
        learner = SelfPlay(tiny(network=network, ppo={"minibatch": 768}), ProcessGroup())
        before = [weight.detach().clone() for weight in learner.policy.parameters()]
        figures = learner.iterate(0.0)
        weights = zip(learner.policy.parameters(), before, strict=True)
        return figures, [(weight.detach() - old).flatten() for weight, old in weights]

    (figures, steps), (exact_figures, exact_steps) = after_an_update(True), after_an_update(False)
    for name in ("entropy", "value_loss", "grad_norm"):
        assert figures[name] == pytest.approx(exact_figures[name], rel=0.05)
    for step, exact in zip(steps, exact_steps, strict=True):
        assert step.dtype == torch.float32
        assert not step.equal(exact)
        assert torch.cosine_similarity(step, exact, dim=0) > 0.9
