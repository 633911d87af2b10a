"""Giving a trained network more hidden units, without changing what it computes (Net2Net)."""

from dataclasses import replace

import numpy as np

from vandtia_env.nn.network import Layer, Network

_UNEVENNESS = 0.5
"""How much the shares differ. Copies with equal shares would learn alike, and add nothing."""


def with_more_units(network: Network, copies: int, rng: np.random.Generator) -> Network:
    """Every hidden unit is copied, and its copies share out each of its outgoing weights."""
    if copies == 1 or not network.hidden:
        return network

    def copied(layer: Layer) -> Layer:
        return Layer(np.tile(layer.weight, (copies, 1)), np.tile(layer.bias, copies))

    def shared_out(layer: Layer) -> Layer:
        outputs, inputs = np.shape(layer.weight)
        noise = rng.normal(0, _UNEVENNESS, (outputs, copies, inputs))
        shares = (1 + noise - noise.mean(axis=1, keepdims=True)) / copies
        weight = shares * np.asarray(layer.weight)[:, None]
        return Layer(weight.reshape(outputs, -1).astype(np.float32), layer.bias)

    first, *others = map(copied, network.hidden)
    return replace(
        network,
        hidden=(first, *map(shared_out, others)),
        policy=shared_out(network.policy),
        value=network.value and shared_out(network.value),
    )
