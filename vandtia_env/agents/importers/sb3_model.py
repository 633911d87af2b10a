"""From a MaskablePPO model, saved or in memory, to a policy that a checkpoint can hold."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.game import Game
from vandtia_env.engine.layout import Layout
from vandtia_env.engine.registry import all_games
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import CheckpointError, brief

Tensors = Mapping[str, NDArray[Any]]

_POLICY_MODULE = "sb3_contrib.common.maskable.policies"
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_TANH = "<class 'torch.nn.modules.activation.Tanh'>"
_ACTIVATIONS = {_TANH: "tanh", "<class 'torch.nn.modules.activation.ReLU'>": "relu"}
_CRITIC = ("mlp_extractor.value_net.", "value_net.")
SCALED = "a wrapper such as VecNormalize scaled its observations, and is no part of the model"


class Training(NamedTuple):
    """What a model still shows of the observations that it learned from."""

    steps: int
    last_observations: NDArray[Any] | None
    """SB3 drops these when the model is given a new environment."""
    second_moments: tuple[NDArray[Any], NDArray[Any]] | None
    """Adam's, for the weight and the bias of a layer that reads the observation."""
    had_vec_normalize: bool
    """It may have scaled the rewards alone."""


class SavedPolicy(NamedTuple):
    game: Game
    tensors: dict[str, NDArray[Any]]
    """Named as in a checkpoint, and not yet checked."""
    hidden: list[int]
    activation: str
    steps: int
    features: bool


def refusal(source: object, obstacle: str) -> CheckpointError:
    return CheckpointError(f"{source}: this model cannot be loaded: {obstacle}")


def require_plain_mlp(
    policy_module: object, space_type: str, options: Mapping[str, Any], source: object
) -> None:
    """Refuse all but an MLP over one array. Classes in the `policy_kwargs` may be text."""
    extractor = str(options.get("features_extractor_class", _FLATTEN))
    activation = str(options.get("activation_fn", _TANH))
    if policy_module != _POLICY_MODULE:
        obstacle = f"its policy is from {brief(policy_module)}, not MaskablePPO's own MlpPolicy"
    elif not space_type.endswith(".Box'>"):
        obstacle = "its observations are not one flat array, so its policy is no MlpPolicy"
    elif extractor != _FLATTEN:
        obstacle = f"it has a features extractor of its own, {_class_name(extractor)}"
    elif activation not in _ACTIVATIONS:
        obstacle = f"its activation is {_class_name(activation)}; only Tanh and ReLU are supported"
    else:
        return
    raise refusal(source, obstacle)


def _class_name(text: str) -> str:
    return brief(text.rpartition(".")[2].removesuffix("'>"))


def policy_of(
    weights: Tensors, options: Mapping[str, Any], training: Training, source: object
) -> SavedPolicy:
    """The actor in an `MlpPolicy`'s state dict. Its shape tells which game it plays."""
    places = (f"mlp_extractor.policy_net.{2 * index}" for index in count())
    hidden = list(takewhile(lambda place: f"{place}.weight" in weights, places))
    names = {place: f"hidden.{index}" for index, place in enumerate(hidden)}
    names["action_net"] = "policy"
    tensors = {}
    for name, tensor in weights.items():
        if not name.startswith(_CRITIC):
            place, _, part = name.rpartition(".")
            tensors[f"{names.get(place, place)}.{part}"] = tensor

    inputs = weights[f"{next(iter(names))}.weight"].shape[1]
    game, layout = _find_layout(inputs, len(weights["action_net.bias"]), source)
    if "weight_decay" in str(options.get("optimizer_kwargs")):  # It adds to the gradients.
        training = training._replace(second_moments=None)
    _require_unscaled(training, layout, source)
    activation = _ACTIVATIONS[str(options.get("activation_fn", _TANH))]
    tensors["inputs"] = np.array([(column, 0, 127) for column in range(inputs)], np.int32)
    widths = [len(weights[f"{place}.bias"]) for place in hidden]
    return SavedPolicy(game, tensors, widths, activation, training.steps, layout is not game.layout)


def _find_layout(inputs: int, moves: int, source: object) -> tuple[Game, Layout]:
    for game in all_games():
        for layout in (game.layout, *([game.features.LAYOUT] if game.features else [])):
            if (inputs, moves) == (layout.size, len(game.moves)):
                return game, layout
    raise CheckpointError(
        f"{source}: this model reads {inputs} numbers and chooses among {moves} actions, which "
        "fits none of the games; was it trained with a wrapper that changes them?"
    )


def _require_unscaled(training: Training, layout: Layout, source: object) -> None:
    """Judge by the best evidence that is left."""
    players = [column for column, field in enumerate(layout.columns) if field.name == "players"]
    if training.last_observations is not None:
        seen = training.last_observations.reshape(-1, layout.size)
        is_plain = (seen == seen.round().clip(0, layout.high)).all()
        is_plain &= (seen[:, players] >= 2).all()
    elif players and training.second_moments and training.second_moments[1].any():
        # A weight's gradient is its input times the bias's gradient, so this is the input's size.
        of_weight, of_bias = training.second_moments
        size = np.sqrt(of_weight[:, players].sum(dtype=float) / of_bias.sum(dtype=float))
        is_plain = 1.5 < size < 1.5 * MAX_PLAYERS
    elif training.had_vec_normalize and training.steps:
        raise refusal(
            source,
            "it was trained under VecNormalize, and no longer shows whether that scaled its "
            "observations; if it did not, let it learn one more rollout and save it again",
        )
    else:
        is_plain = True
    if not is_plain:
        raise refusal(source, SCALED)
