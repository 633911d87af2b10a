"""A policy network as plain arrays, and the checks before compiled code may read it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from vandtia_env.arrays import Floats, Int32s
from vandtia_env.engine.contract import Encoder
from vandtia_env.engine.game import Game
from vandtia_env.errors import CheckpointError, brief
from vandtia_env.nn.inference import MAX_COLUMNS, Packed, pack


class Layer(NamedTuple):
    weight: Floats
    """Outputs by inputs, as in torch."""
    bias: Floats


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron from an observation to a logit for every move."""

    inputs: Int32s
    """Rows of (column, floor, span). An input is `clip(columns[column] - floor, 0, span)`."""
    hidden: tuple[Layer, ...]
    policy: Layer
    value: Layer | None = None
    """The expected reward of the player on turn, from the last hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    features: bool = False
    """Whether its columns and outputs are those of the game's features, or of the environment."""

    @property
    def layers(self) -> dict[str, Layer]:
        """By the names that a checkpoint gives them."""
        hidden = {f"hidden.{index}": layer for index, layer in enumerate(self.hidden)}
        return hidden | {"policy": self.policy} | ({"value": self.value} if self.value else {})

    def encoder(self, game: Game) -> Encoder:
        return game.encoder(self.features)

    def is_finite(self) -> bool:
        return all(np.isfinite(part).all() for layer in self.layers.values() for part in layer)

    def packed_for(self, game: Game) -> Packed:
        """A copy that compiled code can trust with this game's observations."""
        if game not in self._packed:
            self.check(game)
            policy = Layer(*map(np.asarray, self.policy))
            no_value = Layer(np.zeros_like(policy.weight[:1]), np.full(1, np.nan, np.float32))
            heads = (policy, self.value or no_value)
            self._packed[game] = pack(self.inputs, self.hidden, heads, self.activation == "tanh")
        return self._packed[game]

    @cached_property
    def _packed(self) -> dict[Game, Packed]:
        return {}

    def check(self, game: Game) -> None:
        """Raise a `CheckpointError` unless its parts fit each other, and the game."""
        if self.activation not in ("relu", "tanh"):
            raise CheckpointError(f"the activation is relu or tanh, not {brief(self.activation)}")
        width = _checked_inputs(self.inputs, game, self.features)
        for name, layer in self.layers.items():
            outputs = _checked_layer(name, layer, width)
            if name == "policy" and outputs != len(game.moves):
                raise CheckpointError(
                    f"this network has {outputs} logits, but {game.title} ({game.id}) has "
                    f"{len(game.moves)} moves; was it made for another game?"
                )
            if name == "value" and outputs != 1:
                raise CheckpointError(f"the layer value should have 1 output, not {outputs}")
            width = outputs if name.startswith("hidden") else width

    def widened(self, older: Game, newer: Game) -> Self:
        """For a later version of its game. It reads no new column, and likes a new move as it
        does the old one that its name starts with: `pickup with 5` as `pickup`."""
        self.check(older)
        old = {name: index for index, name in enumerate(older.moves)}
        rows = [old.get(name, old.get(name.split()[0], 0)) for name in newer.moves]
        return replace(self, policy=Layer(*(np.asarray(part)[rows] for part in self.policy)))


def whole_observation(game: Game) -> Int32s:
    """The `inputs` of a network that reads every column as it is."""
    return np.array([(column, 0, 127) for column in range(game.layout.size)], np.int32)


def _checked_inputs(given: Any, game: Game, features: bool) -> int:
    """Returns how many there are."""
    inputs, columns = np.asarray(given), len(game.columns(features))
    if features and game.features is None:
        raise CheckpointError(f"this network reads features, but {game.title} has none")
    if columns > MAX_COLUMNS:
        raise CheckpointError(f"a network reads at most {MAX_COLUMNS:,} columns, not {columns:,}")
    if inputs.shape[1:] != (3,) or not len(inputs) or inputs.dtype.kind not in "iu":
        raise CheckpointError("its inputs should be rows of three integers: column, floor and span")
    if inputs.min() < 0 or inputs.max() >= 2**31 or inputs[:, 0].max() >= columns:
        raise CheckpointError(
            f"its inputs are not columns of a {game.id} observation; was it made for another game?"
        )
    return len(inputs)


def _checked_layer(name: str, layer: Any, inputs: int) -> int:
    """Returns its number of outputs."""
    try:
        with np.errstate(over="ignore"):
            weight, bias = (np.asarray(part, np.float32) for part in layer)
    except (TypeError, ValueError):
        raise CheckpointError(f"the layer {name} should be a weight and a bias") from None
    if bias.ndim != 1 or not len(bias) or weight.shape != (len(bias), inputs):
        raise CheckpointError(
            f"the layer {name} takes {inputs} inputs, but its weight has the shape "
            f"{weight.shape} and its bias {bias.shape}"
        )
    if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
        raise CheckpointError(f"the layer {name} holds NaN or infinity")
    return len(bias)
