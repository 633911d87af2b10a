"""The policy of a MaskablePPO model, in memory or in its `.zip`.

SB3's own loaders unpickle the settings. Beside each pickled one it writes a description in plain
text, which is read here instead. No pickle is run.
"""

import base64
import io
import pickletools
import re
import zipfile
from collections.abc import Mapping
from itertools import count, islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.network import whole_observation
from vandtia_env.engine.determinization import game_of_width
from vandtia_env.engine.game import all_games
from vandtia_env.engine.layout import Layout
from vandtia_env.errors import CheckpointError, InputError, brief
from vandtia_env.support.arrays import Tensors
from vandtia_env.support.extras import require
from vandtia_env.support.files import MAX_JSON_VALUES, parse_json

MAX_SETTINGS_BYTES = 64 * 2**20
SCALED = "a wrapper such as VecNormalize scaled its observations, and is no part of the model"

_IN_DOUBT = (
    "it no longer shows whether a wrapper such as VecNormalize scaled its observations, as SB3 "
    "drops the last ones when a model is given an environment. Load the earlier file with no "
    "environment, or let the model learn one more rollout in the one that it was trained in"
)
_POLICY_MODULE = "sb3_contrib.common.maskable.policies"
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_TANH = "<class 'torch.nn.modules.activation.Tanh'>"
_ACTIVATIONS = {_TANH: "tanh", "<class 'torch.nn.modules.activation.ReLU'>": "relu"}
_CRITIC = ("mlp_extractor.value_net.", "value_net.")
_STATE_DICT = {"collections OrderedDict", "torch._utils _rebuild_tensor_v2", "torch FloatStorage"}
"""All that the pickle of float32 weights names. Torch allows more, such as any `bytearray`."""
_MAX_PICKLE_BYTES = 2**18
_OPCODES_OF_AN_ARRAY = 200

SavedPolicy = tuple[Tensors, dict[str, Any]]
"""Its tensors and a part of its metadata, as a checkpoint has them, and not yet checked."""


def is_zip(content: bytes) -> bool:
    """A safetensors file that began so would have a header of 64 MiB."""
    return content.startswith(b"PK\x03\x04")


def read_policy(content: bytes, source: object, max_bytes: int) -> SavedPolicy:
    try:
        archive = _opened(content)
        if not {"data", "policy.pth"} <= set(archive.namelist()):
            raise CheckpointError(f"{source}: a zip file, but not a Stable-Baselines3 model")
        text = _read_member(archive, "data", MAX_SETTINGS_BYTES).decode()
        settings = parse_json(text, CheckpointError, source, MAX_JSON_VALUES)
        options, space_type = settings["policy_kwargs"], settings["observation_space"][":type:"]
        module = settings["policy_class"].get("__module__")
        activation = mlp_activation(module, space_type, options, source)
        weights = _read_weights(_read_member(archive, "policy.pth", max_bytes))
        steps, last_seen = settings["num_timesteps"], _array_in(settings.get("_last_obs"))
        return policy_of(weights, activation, steps, last_seen, source)
    except InputError:
        raise
    except Exception as fault:  # The errors of zipfile and torch have no common class.
        cause = repr(str(fault)[:100])[1:-1]
        raise CheckpointError(f"{source}: the zip file is cut off or damaged ({cause})") from None


def mlp_activation(
    policy_module: object, space_type: str, options: Mapping[str, Any], source: object
) -> str:
    """It refuses all but an MLP over one array. Classes in the `policy_kwargs` may be text."""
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
        return _ACTIVATIONS[activation]
    raise refusal(source, obstacle)


def policy_of(
    weights: Tensors, activation: str, steps: int, last_seen: NDArray[Any] | None, source: object
) -> SavedPolicy:
    """The actor in an `MlpPolicy`'s state dict. Its shape tells which game it plays, and the
    observations that it has `last_seen` whether they were scaled."""
    places = (f"mlp_extractor.policy_net.{2 * index}" for index in count())
    hidden = list(takewhile(lambda place: f"{place}.weight" in weights, places))
    names = {place: f"hidden.{index}" for index, place in enumerate(hidden)}
    names["action_net"] = "policy"
    tensors = {}
    for name, tensor in weights.items():
        if not name.startswith(_CRITIC):
            place, _, part = name.rpartition(".")
            tensors[f"{names.get(place, place)}.{part}"] = tensor

    inputs, moves = weights[f"{next(iter(names))}.weight"].shape[1], len(weights["action_net.bias"])
    games = [game for game in all_games() if len(game.moves) == moves]
    game = game_of_width(inputs, games) or game_of_width(inputs, games, features=True)
    if game is None:
        raise CheckpointError(
            f"{source}: this model reads {inputs} numbers and chooses among {moves} actions, which "
            "fits none of the games; was it trained with a wrapper that changes them?"
        )
    features = game.features if inputs != game.layout.size else None
    if last_seen is not None:
        _require_unscaled(last_seen, features.LAYOUT if features else game.layout, source)
    elif steps:
        raise refusal(source, _IN_DOUBT)
    tensors["inputs"] = whole_observation(game, features is not None)
    shape = {
        "kind": "mlp",
        "hidden": [len(weights[f"{place}.bias"]) for place in hidden],
        "activation": activation,
        "features": int(features is not None),
    }
    facts = {"game": game.name, "layout_version": game.version, "network": shape, "steps": steps}
    return tensors, facts


def refusal(source: object, obstacle: str) -> CheckpointError:
    return CheckpointError(f"{source}: this model cannot be loaded: {obstacle}")


def _class_name(text: str) -> str:
    return brief(text.rpartition(".")[2].removesuffix("'>"))


def _require_unscaled(last_seen: NDArray[Any], layout: Layout, source: object) -> None:
    seen = layout.checked(last_seen.reshape(-1, layout.size), lambda _: refusal(source, SCALED))
    players = [column for column, field in enumerate(layout.columns) if field.name == "players"]
    if (seen[:, players] < 2).any():  # Scaled numbers that are then rounded look whole.
        raise refusal(source, SCALED)


def _opened(content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if not is_zip(content) or archive.infolist()[0].header_offset:  # It found an archive inside.
        raise ValueError("its table of contents is missing")
    return archive


def _read_member(archive: zipfile.ZipFile, name: str, max_bytes: int) -> bytes:
    """A member of at most `max_bytes` bytes, however well it is compressed."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed with something other than deflate")
    if member.file_size > max_bytes:
        raise ValueError(f"{name} unpacks to more than the limit of {max_bytes:,} bytes")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _read_weights(content: bytes) -> Tensors:
    """Torch sets no limit to the memory that a file takes. Here that is the file's own size."""
    require("train", "torch")
    import torch

    archive = _opened(content)
    too_large = ValueError(f"its weights unpack to more than the limit of {len(content):,} bytes")
    if sum(member.file_size for member in archive.infolist()) > len(content):
        raise too_large
    folder = archive.namelist()[0].partition("/")[0]
    opcodes = pickletools.genops(_read_member(archive, f"{folder}/data.pkl", _MAX_PICKLE_BYTES))
    if not {name for opcode, name, _ in opcodes if opcode.name == "GLOBAL"} <= _STATE_DICT:
        raise ValueError("its weights are not a plain state dict of float32 tensors")
    weights = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True, mmap=False)
    if sum(tensor.nbytes for tensor in weights.values()) > len(content):  # Strides may be 0.
        raise too_large
    return {name: tensor.numpy() for name, tensor in weights.items()}


def _array_in(setting: dict[str, Any] | None) -> NDArray[Any] | None:
    """The numbers of a pickled array: its opcodes hold their bytes, and a type such as `f4`."""
    if not setting:
        return None
    opcodes = pickletools.genops(base64.b64decode(setting[":serialized:"]))
    values = [value for _, value, _ in islice(opcodes, _OPCODES_OF_AN_ARRAY)]
    numbers = [it for it in values if isinstance(it, bytes | bytearray) and len(it) > 1]
    types = [it for it in values if isinstance(it, str) and re.fullmatch(r"[fiu][1248]", it)]
    return np.frombuffer(numbers[0], types[0]) if numbers and types else None
