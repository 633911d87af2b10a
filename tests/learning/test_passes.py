"""The CPU's passes, which skip zeros, against the plain matrix products that a GPU runs."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from runs import tiny

from vandtia_env.learning.models.mlp import dense_pass, sparse_pass
from vandtia_env.learning.models.products import sparse_product
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup

SIZES = st.integers(1, 300)


@settings(max_examples=30, deadline=None)
@given(SIZES, SIZES, SIZES, st.sampled_from([0, 0.05, 0.5, 1]), st.sampled_from("CF"))
@example(256, 88, 64, 1, "C")
@example(257, 89, 65, 1, "F")
def test_a_sparse_product_is_the_product(height, depth, width, density, order):
    rng = np.random.default_rng(0)
    sparse = rng.integers(-9, 9, (height, depth)) * (rng.random((height, depth)) < density)
    dense = rng.integers(-9, 9, (depth, width)).astype(np.float32)
    bias = rng.integers(-9, 9, width).astype(np.float32)
    for kind in (np.int8, np.float32):
        found = sparse_product(sparse.astype(kind, order), dense, bias)
        assert np.array_equal(found, sparse @ dense + bias)


def test_matrices_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(4, 5\)"):
        sparse_product(np.ones((2, 3), np.int8), np.ones((4, 5), np.float32))


@pytest.mark.parametrize("widths", [(5, 1), (200, 128, 64), (90, 70, 130, 3)])
@pytest.mark.parametrize("height", [1, 300])
def test_both_passes_give_the_same_outputs_and_gradients(widths, height):
    rng, outputs = np.random.default_rng(0), 20
    shapes = [shape for pair in pairwise(widths) for shape in (pair, pair[1:])]
    shapes += [(outputs, widths[-1]), (outputs,)]
    numbers = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    inputs = rng.choice(np.array([-2, 0, 0, 0, 1, 5], np.int8), (height, widths[0]))
    picks = rng.integers(height, size=4 * height), rng.integers(outputs, size=4 * height)
    pulls = torch.from_numpy(rng.standard_normal(4 * height, np.float32))

    def results(run):
        weights = [torch.tensor(part, requires_grad=True) for part in numbers]
        picked = run(inputs, picks, *weights)
        return [picked, *torch.autograd.grad(picked, weights, pulls)]

    torch.testing.assert_close(results(sparse_pass), results(dense_pass), rtol=1e-4, atol=1e-3)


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
