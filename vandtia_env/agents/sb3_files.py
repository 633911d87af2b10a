"""The policy of a MaskablePPO model, in memory or in its `.zip`.

Such a file is a zip archive of raw numbers, and a pickle that says where each tensor lies. Here
the pickle's opcodes are only listed: a name in it stays text, and a call stays a plain record.

Beside each pickled setting, SB3 writes a description in plain text. No pickle is run.
"""

import base64
import io
import math
import pickletools
import re
import zipfile
import zlib
from collections.abc import Mapping
from itertools import count, islice, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.game import Game
from vandtia_env.engine.layout import Layout
from vandtia_env.engine.registry import all_games
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import CheckpointError, brief
from vandtia_env.support.files import MAX_JSON_VALUES, parse_json

FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)
"""What reading a damaged archive can raise."""

_MAX_INDEX_BYTES = 2**18
_VALUES = {"BINUNICODE", "BININT", "BININT1", "BININT2", "BINFLOAT", "NONE", "GLOBAL"}
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


class _Call(NamedTuple):
    function: str
    arguments: Any


def read_member(archive: zipfile.ZipFile, name: str, max_bytes: int) -> bytes:
    """A member of at most `max_bytes` bytes, however well it is compressed."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed with something other than deflate")
    if member.file_size > max_bytes:
        raise ValueError(f"{name} unpacks to more than the limit of {max_bytes:,} bytes")
    with archive.open(member) as file:
        return file.read(member.file_size)


def read_tensors(content: bytes, *path: str | int) -> dict[str, NDArray[np.float32]]:
    """The float32 tensors of a state dict, or of the dict that the keys of `path` lead to.

    Together they are never larger than `content`.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        folder = archive.namelist()[0].partition("/")[0]
        index = _read_index(read_member(archive, f"{folder}/data.pkl", _MAX_INDEX_BYTES))
        for key in path:
            index = index[key]
        tensors, room = {}, len(content)
        for name, (function, (storage, offset, shape, strides, *_)) in index.items():
            if (function, storage[1]) != ("torch._utils _rebuild_tensor_v2", "torch FloatStorage"):
                raise ValueError(f"{name} is not a float32 tensor")
            if not (len(shape) <= 2 and all(type(size) is int for size in shape)):
                raise ValueError(f"{name} is neither a matrix nor a vector")
            if type(storage[2]) is not str:
                raise ValueError(f"{name} has no storage")
            numbers = read_member(archive, f"{folder}/data/{storage[2]}", room)
            room -= len(numbers)
            if math.prod(shape) * 4 > len(numbers):
                raise ValueError(f"{name} is cut off")
            steps = [4 * int(stride) for stride in strides]
            tensors[name] = np.ndarray(shape, "<f4", numbers, 4 * int(offset), steps)
    return tensors


def _read_index(pickled: bytes) -> dict[Any, Any]:
    """Follow the few opcodes that a pickled state dict is made of."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def take(start: int) -> tuple[Any, ...]:
        taken = tuple(stack[start:])
        del stack[start:]
        return taken

    for opcode, argument, _ in pickletools.genops(pickled):
        name = opcode.name
        if name in _VALUES:
            stack.append(argument)
        elif name in ("NEWTRUE", "NEWFALSE"):
            stack.append(name == "NEWTRUE")
        elif name in ("BINPUT", "LONG_BINPUT"):
            memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "TUPLE" or name in _TUPLES:
            stack.append(take(marks.pop() if name == "TUPLE" else len(stack) - _TUPLES[name]))
        elif name == "EMPTY_DICT":
            stack.append({})
        elif name == "EMPTY_LIST":  # Only an optimizer's settings have lists, and we skip those.
            stack.append(None)
        elif name in ("APPEND", "APPENDS"):
            take(-1 if name == "APPEND" else marks.pop())
        elif name == "REDUCE":
            call = _Call(*take(-2))
            stack.append({} if call.function == "collections OrderedDict" else call)
        elif name in ("SETITEM", "SETITEMS"):
            items = take(-2 if name == "SETITEM" else marks.pop())
            if not all(type(key) in (str, int) for key in items[::2]):
                raise ValueError("its weights are not a plain state dict")
            stack[-1].update(zip(items[::2], items[1::2], strict=True))
        elif name == "BUILD":
            stack.pop()
        elif name not in ("PROTO", "BINPERSID", "STOP"):
            raise ValueError("its weights are not a plain state dict")
    if type(stack[-1]) is not dict:
        raise ValueError("its weights are not a plain state dict")
    return stack[-1]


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


MAX_SETTINGS_BYTES = 64 * 2**20

_OPCODES_OF_AN_ARRAY = 200


def is_zip(content: bytes) -> bool:
    """A safetensors file that began so would have a header of 64 MiB."""
    return content.startswith(b"PK\x03\x04")


def read_policy(content: bytes, source: object, max_bytes: int) -> SavedPolicy:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if archive.infolist()[0].header_offset:  # It has found the end of an archive inside.
                raise ValueError("its table of contents is missing")
            if not {"data", "policy.pth"} <= set(archive.namelist()):
                raise CheckpointError(f"{source}: a zip file, but not a Stable-Baselines3 model")
            text = read_member(archive, "data", MAX_SETTINGS_BYTES).decode()
            settings = parse_json(text, CheckpointError, source, MAX_JSON_VALUES)
            require_plain_mlp(
                settings["policy_class"].get("__module__"),
                settings["observation_space"][":type:"],
                settings["policy_kwargs"],
                source,
            )
            weights = read_tensors(read_member(archive, "policy.pth", max_bytes))
            last_seen = _array_in(settings.get("_last_obs"))
            training = Training(
                settings["num_timesteps"],
                last_seen,
                _second_moments(archive, max_bytes) if last_seen is None else None,
                settings.get("_last_original_obs") is not None,
            )
        return policy_of(weights, settings["policy_kwargs"], training, source)
    except CheckpointError:
        raise
    except FAULTS as fault:
        cause = repr(str(fault)[:100])[1:-1]
        raise CheckpointError(f"{source}: the zip file is cut off or damaged ({cause})") from None


def _array_in(setting: dict[str, Any] | None) -> NDArray[Any] | None:
    """The numbers of a pickled array: its opcodes hold their bytes, and a type such as `f4`."""
    if not setting:
        return None
    opcodes = pickletools.genops(base64.b64decode(setting[":serialized:"]))
    values = [value for _, value, _ in islice(opcodes, _OPCODES_OF_AN_ARRAY)]
    numbers = [it for it in values if isinstance(it, bytes | bytearray) and len(it) > 1]
    types = [it for it in values if isinstance(it, str) and re.fullmatch(r"[fiu][1248]", it)]
    return np.frombuffer(numbers[0], types[0]) if numbers and types else None


def _second_moments(
    archive: zipfile.ZipFile, max_bytes: int
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """Of the first two parameters. A model that has not learned has none, nor has plain SGD."""
    try:
        saved = read_member(archive, "policy.optimizer.pth", max_bytes)
        weight, bias = (read_tensors(saved, "state", number)["exp_avg_sq"] for number in (0, 1))
    except FAULTS:
        return None
    return weight, bias
