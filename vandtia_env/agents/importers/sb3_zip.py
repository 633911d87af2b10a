"""Reading the policy in a `.zip` that sb3-contrib's MaskablePPO saved.

Beside each pickled setting, SB3 writes a description in plain text. No pickle is run.
"""

import base64
import io
import pickletools
import zipfile
from itertools import count, islice, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.importers.torch_file import FAULTS, read_member, read_tensors
from vandtia_env.agents.network import whole_observation
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import NAMES, find_game
from vandtia_env.errors import CheckpointError, brief
from vandtia_env.files import parse_json

MAX_SETTINGS_BYTES = 64 * 2**20

_POLICY_MODULE = "sb3_contrib.common.maskable.policies"
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_TANH = "<class 'torch.nn.modules.activation.Tanh'>"
_ACTIVATIONS = {_TANH: "tanh", "<class 'torch.nn.modules.activation.ReLU'>": "relu"}
_OPCODES_OF_AN_ARRAY = 200
_CRITIC = ("mlp_extractor.value_net.", "value_net.")


class SavedPolicy(NamedTuple):
    game: Game
    tensors: dict[str, NDArray[Any]]
    """Named as in a checkpoint, and not yet checked."""
    hidden: list[int]
    activation: str
    steps: int


def is_zip(content: bytes) -> bool:
    """A safetensors file that began so would have a header of 64 MiB."""
    return content.startswith(b"PK\x03\x04")


def read_policy(content: bytes, source: object, most_bytes: int) -> SavedPolicy:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if archive.infolist()[0].header_offset:  # It has found the end of an archive inside.
                raise ValueError("its table of contents is missing")
            if not {"data", "policy.pth"} <= set(archive.namelist()):
                raise CheckpointError(f"{source}: a zip file, but not a Stable-Baselines3 model")
            text = read_member(archive, "data", MAX_SETTINGS_BYTES).decode()
            settings = parse_json(text, CheckpointError, source)
            if obstacle := _obstacle(settings):
                raise CheckpointError(f"{source}: this model cannot be loaded: {obstacle}")
            weights = read_tensors(read_member(archive, "policy.pth", most_bytes))
        return _policy(weights, settings, source)
    except CheckpointError:
        raise
    except FAULTS as fault:
        cause = repr(str(fault)[:100])[1:-1]
        raise CheckpointError(f"{source}: the zip file is cut off or damaged ({cause})") from None


def _obstacle(settings: dict[str, Any]) -> str | None:
    """Why these settings do not make a plain MLP over a plain observation, if they do not."""
    options, module = settings["policy_kwargs"], settings["policy_class"].get("__module__")
    if module != _POLICY_MODULE:
        return f"its policy is from {brief(module)}, not MaskablePPO's own MlpPolicy"
    if not settings["observation_space"][":type:"].endswith(".Box'>"):
        return "its observations are not one flat array, so its policy is no MlpPolicy"
    if (extractor := options.get("features_extractor_class", _FLATTEN)) != _FLATTEN:
        return f"it has a features extractor of its own, {_class_name(extractor)}"
    if (activation := options.get("activation_fn", _TANH)) not in _ACTIVATIONS:
        return f"its activation is {_class_name(activation)}; only Tanh and ReLU are supported"
    if _saw_fractions(settings):
        return "a wrapper such as VecNormalize scaled its observations, and is not in the file"
    return None


def _saw_fractions(settings: dict[str, Any]) -> bool:
    """Whether the last observations of its training, which SB3 saves, were not whole numbers."""
    last, dtype = settings.get("_last_obs"), settings["observation_space"].get("dtype")
    if not last or dtype not in ("float32", "float64"):
        return False
    opcodes = pickletools.genops(base64.b64decode(last[":serialized:"]))
    for _, numbers, _ in islice(opcodes, _OPCODES_OF_AN_ARRAY):
        if isinstance(numbers, bytes | bytearray) and len(numbers) > 1:
            values = np.frombuffer(numbers, dtype)
            return bool((values != np.trunc(values)).any())
    return False


def _class_name(text: str) -> str:
    return brief(text.rpartition(".")[2].removesuffix("'>"))


def _policy(
    weights: dict[str, NDArray[Any]], settings: dict[str, Any], source: object
) -> SavedPolicy:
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
    moves = len(weights["action_net.bias"])
    for game in map(find_game, NAMES):
        if (inputs, moves) == (game.layout.size, len(game.moves)):
            return SavedPolicy(
                game,
                tensors | {"inputs": whole_observation(game)},
                [len(weights[f"{place}.bias"]) for place in hidden],
                _ACTIVATIONS[settings["policy_kwargs"].get("activation_fn", _TANH)],
                settings["num_timesteps"],
            )
    raise CheckpointError(
        f"{source}: this model reads {inputs} numbers and chooses among {moves} actions, which "
        "fits none of the games; was it trained with a wrapper that changes them?"
    )
