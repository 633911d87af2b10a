"""An agent's graph: the features, a network, and the logits that it plays by."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx

from vandtia_env.agents.champions import Roles
from vandtia_env.agents.network import Network
from vandtia_env.agents.onnx_agent import FORMAT_VERSION, METADATA_KEY, GraphMetadata, parts_of
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import WIDTH
from vandtia_env.errors import AgentError
from vandtia_env.graphs.tracing import Trace
from vandtia_env.support import __version__

NEVER = -1e9
"""The logit of an illegal move. Unlike minus infinity, it never turns into NaN."""

_COLDEST = 1e-6
"""Below this temperature, the likeliest move is taken."""
_NOTES = {"metadata_props", "doc_string"}

Array = Any
Forward = Callable[[Trace, Array, Array | None], Sequence[Array]]
"""From float32 rows and perhaps a history, to logits and perhaps values."""


class Player(NamedTuple):
    forward: Forward
    temperature: float
    epsilon: float


def trace_features(game: Game, observation: Array) -> tuple[Array, Array]:
    """The features as float32, and each move's action."""
    if game.array_features is None:
        raise AgentError(
            f"{game.title} has its features only as compiled code, which a graph cannot hold; "
            "train with network.features = false"
        )
    features, actions = game.array_features(game, observation.astype(np.int64))
    return features.astype(np.float32), actions


def policy_graph(
    game: Game,
    features: bool,
    history: int,
    players: Mapping[int, Player],
    roles: Roles | None = None,
    **details: Any,
) -> onnx.ModelProto:
    """Of one player, or of several by their `roles`, of which each gets only its own rows.

    `details` go in its metadata.
    """
    trace = Trace()
    seen = trace.input("observation", game.layout.size)
    is_legal = trace.input("action_mask", len(game.moves)) > 0
    events = trace.input("history", history, WIDTH) if history else None
    x, actions = trace_features(game, seen) if features else (seen, None)

    def outputs(player: Player, rows: Any) -> tuple[Array, Array]:
        logits, value = player.forward(trace, x[rows], events if events is None else events[rows])
        if actions is not None:
            logits = np.take_along_axis(logits, actions[rows], axis=1)
        return played_logits(logits, is_legal[rows], player.temperature, player.epsilon), value

    if roles is None:
        logits, value = outputs(next(iter(players.values())), slice(None))
    else:
        kinds = roles.of_rows(game, seen).reshape(-1)
        logits, value = is_legal.astype(np.float32), seen[:, :1]  # Every row of these is replaced.
        for kind, player in players.items():
            its_logits, its_value = outputs(player, rows := np.equal(kinds, kind))
            logits, value = logits.with_rows(rows, its_logits), value.with_rows(rows, its_value)
    trace.output("logits", logits)
    if value is not None:
        trace.output("value", value.reshape(-1))

    details |= {"game": game.short_id, "layout": game.layout.digest}
    metadata = GraphMetadata(format_version=FORMAT_VERSION, package_version=__version__, **details)
    model = trace.model
    onnx.helper.set_model_props(model, {METADATA_KEY: metadata.model_dump_json()})
    model.producer_name, model.producer_version = "vandtia_env", __version__
    model.doc_string = f"A {game.id} agent. Sample a move from the softmax of `logits`."
    return model


def perceptron(network: Network) -> Forward:
    def forward(_: Trace, x: Array, __: Array | None) -> list[Array]:
        column, floor, span = network.inputs.T
        x = np.clip(x[:, column] - floor.astype(np.float32), 0, span.astype(np.float32))
        for weight, bias in network.hidden:
            x = x @ weight.T + bias
            x = np.tanh(x) if network.activation == "tanh" else np.maximum(x, 0)
        return [head and x @ head.weight.T + head.bias for head in (network.policy, network.value)]

    return forward


def played_logits(logits: Array, is_legal: Array, temperature: float, epsilon: float) -> Array:
    """The logarithm of the probability with which each move is made."""
    logits = np.where(is_legal, logits, float(np.finfo(np.float32).min))
    if temperature < _COLDEST:
        is_best = logits.argmax(axis=1, keepdims=True) == np.arange(logits.shape[1])
        logits = ~is_best * np.float32(NEVER / 2)
    else:
        logits = np.maximum((logits - logits.max(axis=1, keepdims=True)) / temperature, NEVER / 2)
        logits = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    if epsilon:
        choices = np.maximum(is_legal.astype(np.float32).sum(axis=1, keepdims=True), 1)
        logits = np.log((1 - epsilon) * np.exp(logits) + max(epsilon, 1e-30) / choices)
    return np.where(is_legal, logits, NEVER)


def remove_notes(model: onnx.ModelProto) -> None:
    """What the model says of itself as a whole is kept."""
    for part in parts_of(model):
        for field in _NOTES.intersection(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
