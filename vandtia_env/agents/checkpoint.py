"""The checkpoint format: a safetensors file with JSON metadata. docs/formats.md describes it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field

from vandtia_env import __version__
from vandtia_env.agents.importers import sb3_zip
from vandtia_env.agents.network import Layer, Network, NetworkAgent
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import find_game
from vandtia_env.errors import CheckpointError, OptionError
from vandtia_env.files import parse_json, read_bytes, save_file
from vandtia_env.schema import Real, Schema, Whole, refuse_newer

FORMAT_VERSION = 1
MAX_BYTES = 512 * 2**20
MAX_WIDTH = 8_192
MAX_LAYERS = 16

_METADATA_KEY = "vandtia_env"
Tensors = dict[str, NDArray[Any]]
Widths = Annotated[list[Annotated[Whole, Field(ge=1, le=MAX_WIDTH)]], Field(max_length=MAX_LAYERS)]


class _Shape(Schema):
    kind: Literal["mlp"]
    hidden: Widths
    activation: Literal["relu", "tanh"]
    features: Literal[0, 1] = 0
    """The version of the game's features that it reads, or 0 for the observation itself."""


class _Metadata(Schema):
    format_version: Whole = Field(ge=1)
    package_version: str
    game: str
    layout_version: Whole
    network: _Shape
    temperature: Real = Field(ge=0)
    whim: Real = Field(default=0.0, ge=0, le=1)
    steps: Whole = Field(ge=0)
    config: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    game: Game
    network: Network
    temperature: float = 1.0
    steps: int = 0
    """How many decisions it has learned from."""
    config: dict[str, Any] = field(default_factory=dict)
    package_version: str = __version__
    whim: float = 0.0

    def agent(
        self, name: str = "checkpoint", seed: int | None = None, temperature: float | None = None
    ) -> NetworkAgent:
        """At a `temperature` that is given, it follows its policy exactly, with no whims."""
        if temperature is not None:
            return NetworkAgent(self.game, name, self.network, temperature, seed)
        return NetworkAgent(self.game, name, self.network, self.temperature, seed, self.whim)

    def save(self, path: str | Path) -> None:
        save_file(Path(path), self.to_bytes(), CheckpointError)

    def to_bytes(self) -> bytes:
        network = self.network
        layers = {f"hidden.{index}": layer for index, layer in enumerate(network.hidden)}
        layers |= {"policy": network.policy} | ({"value": network.value} if network.value else {})
        tensors: Tensors = {"inputs": np.ascontiguousarray(network.inputs, np.int32)}
        for name, layer in layers.items():
            for part, values in layer._asdict().items():
                tensors[f"{name}.{part}"] = np.ascontiguousarray(values, np.float32)
        widths = [len(layer.bias) for layer in network.hidden]
        metadata = _Metadata(
            format_version=FORMAT_VERSION,
            package_version=self.package_version,
            game=self.game.name,
            layout_version=self.game.version,
            network=_Shape(
                kind="mlp",
                hidden=widths,
                activation=network.activation,
                features=1 if network.features else 0,
            ),
            temperature=self.temperature,
            whim=self.whim,
            steps=self.steps,
            config=self.config,
        )
        return safetensors.numpy.save(tensors, {_METADATA_KEY: json.dumps(metadata.model_dump())})

    @classmethod
    def load(cls, path: str | Path, game: str | Game | None = None) -> "Checkpoint":
        """Read and check a checkpoint or a MaskablePPO `.zip`. With `game`, refuse any other's."""
        return cls.from_bytes(read_bytes(Path(path), CheckpointError, MAX_BYTES), path, game)

    @classmethod
    def from_bytes(cls, content: bytes, source: object, game: str | Game | None) -> "Checkpoint":
        read = _read_sb3_model if sb3_zip.is_zip(content) else _read_safetensors
        tensors, metadata = read(content, source)
        made_for = _game_of(metadata, source)
        if game is not None and (wanted := find_game(game)) is not made_for:
            raise CheckpointError(
                f"{source}: this is a checkpoint for {made_for.title} ({made_for.name}), "
                f"not for {wanted.title} ({wanted.name})"
            )
        return cls(
            made_for,
            _read_network(tensors, metadata.network, made_for, source),
            metadata.temperature,
            metadata.steps,
            metadata.config,
            metadata.package_version,
            metadata.whim,
        )


def _read_safetensors(content: bytes, source: object) -> tuple[Tensors, _Metadata]:
    try:
        tensors = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as fault:
        cause = "it is cut off, damaged or not a safetensors file"
        raise CheckpointError(f"{source}: {cause} ({str(fault)[:80]})") from None
    return tensors, _read_metadata(content, source)


def _read_sb3_model(content: bytes, source: object) -> tuple[Tensors, _Metadata]:
    """At temperature 0, it picks what SB3's `predict(deterministic=True)` picks."""
    policy = sb3_zip.read_policy(content, source, MAX_BYTES)
    data = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "game": policy.game.name,
        "layout_version": policy.game.version,
        "network": {"kind": "mlp", "hidden": policy.hidden, "activation": policy.activation},
        "temperature": 0,
        "steps": policy.steps,
        "config": {},
    }
    return policy.tensors, _Metadata.parse(data, CheckpointError, source)


def _read_metadata(content: bytes, source: object) -> _Metadata:
    """The safetensors library gives out the metadata of a named file only, not of bytes."""
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    text = (header.get("__metadata__") or {}).get(_METADATA_KEY)
    if text is None:
        raise CheckpointError(f"{source}: a safetensors file, but not a vandtia_env checkpoint")
    data = parse_json(text, CheckpointError, source)
    refuse_newer(data, FORMAT_VERSION, CheckpointError, source)
    return _Metadata.parse(data, CheckpointError, source)


def _game_of(metadata: _Metadata, source: object) -> Game:
    try:
        game = find_game(metadata.game)
    except OptionError as fault:
        raise CheckpointError(f"{source}: {fault}") from None
    if metadata.layout_version != game.version:
        raise CheckpointError(
            f"{source}: made for {game.name}_v{metadata.layout_version}, "
            f"but this version of vandtia_env has {game.id}"
        )
    return game


def _read_network(tensors: Tensors, shape: _Shape, game: Game, source: object) -> Network:
    def take(name: str, dtype: type, *dimensions: int) -> NDArray[Any]:
        tensor = tensors.pop(name, None)
        if tensor is None or tensor.dtype != dtype or tensor.shape != dimensions:
            wanted = f"{np.dtype(dtype)} of shape {dimensions}"
            raise CheckpointError(f"{source}: the tensor {name} is missing, or is not {wanted}")
        if not np.isfinite(tensor).all():
            raise CheckpointError(f"{source}: the tensor {name} holds NaN or infinity")
        return np.array(tensor)

    def layer(name: str, inputs: int, outputs: int) -> Layer:
        weight = take(f"{name}.weight", np.float32, outputs, inputs)
        return Layer(weight, take(f"{name}.bias", np.float32, outputs))

    inputs = take("inputs", np.int32, np.size(tensors.get("inputs", ())) // 3, 3)
    columns = len(game.columns(bool(shape.features)))
    if not len(inputs) or inputs.min() < 0 or inputs[:, 0].max() >= columns:
        raise CheckpointError(f"{source}: its inputs are not columns of a {game.id} observation")
    widths = [len(inputs), *shape.hidden]
    hidden = tuple(layer(f"hidden.{i}", widths[i], widths[i + 1]) for i in range(len(shape.hidden)))
    policy = layer("policy", widths[-1], len(game.moves))
    value = layer("value", widths[-1], 1) if "value.weight" in tensors else None
    if tensors:
        raise CheckpointError(f"{source}: unexpected tensor {min(tensors)[:60]!r}")
    return Network(inputs, hidden, policy, value, shape.activation, bool(shape.features))
