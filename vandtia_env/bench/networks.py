"""The champion's `act` in two-player games of its own, and its bare layers in onnxruntime."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from vandtia_env.agents.champions import Specialists, load_champion
from vandtia_env.agents.features import Features
from vandtia_env.agents.onnx_agent import open_session
from vandtia_env.bench.environments import Work, seats
from vandtia_env.engine.game import Game
from vandtia_env.envs.batch import Batch
from vandtia_env.support.arrays import Floats, Int8s

_GAMES, _MOVES, _EVERY = 1_024, 320, 20
"""So many different decisions that no processor learns their branches by heart."""


def act(game: Game, size: int) -> Work:
    """Of one observation if `size` is 1. It includes the checks, the features and the sampling."""
    observations, masks = decisions(game)
    parts = range(len(masks)) if size == 1 else _slices(len(masks), size)
    calls = [{"observation": observations[part], "action_mask": masks[part]} for part in parts]
    return _calling(load_champion(game, seed=0).act, calls, size)


def bare_layers(game: Game, size: int) -> Work:
    session, inputs = bare_graph(game)
    feeds = [{"x": inputs[part]} for part in _slices(len(inputs), size)]
    return _calling(partial(session.run, ["logits"]), feeds, size)


def bare_graph(game: Game) -> tuple[Any, Floats]:
    """From inputs to logits, and the inputs of all the `decisions`."""
    from vandtia_env.graphs.tracing import Trace

    champion, (observations, masks) = load_champion(game), decisions(game)
    if isinstance(champion, Specialists):
        ((champion, _),) = champion.shared_out(observations, masks)
    network, (column, floor, span) = champion.network, champion.network.inputs.T
    features = Features(game, plain=not network.features).encode(observations).features
    inputs = (features[:, column] - floor).clip(0, span).astype(np.float32, order="C")

    trace = Trace()
    signal = trace.input("x", len(column))
    for layer in (*network.hidden, network.policy):  # As operators that onnxruntime can fuse.
        like = np.zeros((1, len(layer.bias)), np.float32)
        signal = trace.node("Gemm", [signal, *layer], like, transB=1)
        if layer is not network.policy:
            signal = trace.node(network.activation.title(), [signal], like)
    trace.output("logits", signal)
    return open_session(trace.model.SerializeToString()), inputs


def _calling(function: Callable[[Any], object], arguments: Sequence[Any], size: int) -> Work:
    in_turn, calls = cycle(arguments), max(1, 100 // size)

    def work() -> int:
        for argument in islice(in_turn, calls):
            function(argument)
        return calls * size

    return work


def _slices(length: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, length - size + 1, size)]


@cache
def decisions(game: Game) -> tuple[Int8s, Int8s]:
    """From all stages of a game, in no order. None is forced, since that takes no pass."""
    champion, games = (
        load_champion(game, seed=0),
        Batch(game, _GAMES, seed=0, players=seats(game, 2)),
    )
    result, kept = games.reset(), []
    for move in range(1, _MOVES + 1):
        result = games.step(champion.act(result))
        if move % _EVERY == 0:
            is_choice = result.action_mask.sum(axis=1) > 1
            kept.append((result.observation[is_choice], result.action_mask[is_choice]))
    observations, masks = map(np.concatenate, zip(*kept, strict=True))
    order = np.random.default_rng(0).permutation(len(masks))
    return observations[order], masks[order]
