"""The checkpoint format: a safetensors file with JSON metadata. docs/formats.md describes it."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field

from vandtia_env.agents import sb3_files
from vandtia_env.agents.base import compatible_versions
from vandtia_env.agents.network import Layer, Network, NetworkAgent
from vandtia_env.engine.game import Game, find_game, versions_of
from vandtia_env.errors import CheckpointError, InputError
from vandtia_env.support import __version__, files
from vandtia_env.support.arrays import Tensors
from vandtia_env.support.schema import Real, Schema, Whole, refuse_newer

FORMAT_VERSION = 2
MAX_BYTES = 512 * 2**20
MAX_WIDTH = 8_192
MAX_LAYERS = 16

_METADATA_KEY = "vandtia_env"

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
    layout_digest: str | None = None
    network: _Shape
    temperature: Real = Field(ge=0)
    whim: Real = Field(default=0.0, ge=0, le=1)
    """The epsilon."""
    steps: Whole = Field(ge=0)
    config: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A network with the game that it fits, and how it plays."""

    game: Game
    network: Network
    temperature: float = 1.0
    steps: int = 0
    """How many decisions it has learned from."""
    config: dict[str, Any] = field(default_factory=dict)
    package_version: str = __version__
    epsilon: float = 0.0
    """The share of its moves that are picked at random."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", find_game(self.game))
        self.agent()  # Which checks the rest.

    def agent(
        self, name: str = "checkpoint", seed: int | None = None, temperature: float | None = None
    ) -> NetworkAgent:
        """At a `temperature` that is given, it follows its policy exactly, with an epsilon of 0."""
        if temperature is not None:
            return NetworkAgent(self.game, name, self.network, temperature, seed)
        return NetworkAgent(self.game, name, self.network, self.temperature, seed, self.epsilon)

    def save(self, path: str | Path) -> None:
        files.save_file(Path(path), self.to_bytes(), CheckpointError)

    def to_bytes(self) -> bytes:
        network = self.network
        network.check(self.game)
        tensors: Tensors = {"inputs": np.ascontiguousarray(network.inputs, np.int32)}
        for name, (weight, bias) in network.layers.items():
            tensors[f"{name}.weight"] = np.ascontiguousarray(weight, np.float32)
            tensors[f"{name}.bias"] = np.ascontiguousarray(bias, np.float32)
        data = {
            "format_version": FORMAT_VERSION,
            "package_version": self.package_version,
            "game": self.game.name,
            "layout_version": self.game.version,
            "layout_digest": _layout_digest(self.game, network.features),
            "network": {
                "kind": "mlp",
                "hidden": [len(bias) for _, bias in network.hidden],
                "activation": network.activation,
                "features": int(bool(network.features)),
            },
            "temperature": self.temperature,
            "whim": self.epsilon,
            "steps": self.steps,
            "config": self.config,
        }
        refusal = CheckpointError, "this checkpoint cannot be saved"
        metadata = _Metadata.parse(data, *refusal)
        text = files.readable_json(lambda: json.dumps(metadata.model_dump()), *refusal).decode()
        content = safetensors.numpy.save(tensors, {_METADATA_KEY: text})
        files.check_size(len(content), MAX_BYTES, *refusal)
        return content

    @classmethod
    def load(cls, path: str | Path, game: str | Game | None = None) -> "Checkpoint":
        """Read and check a checkpoint or a MaskablePPO `.zip`. With `game`, refuse any other's."""
        content = files.read_bytes(saved_as(Path(path)), CheckpointError, MAX_BYTES)
        return cls.from_bytes(content, path, game)

    @classmethod
    def from_bytes(cls, content: bytes, source: object, game: str | Game | None) -> "Checkpoint":
        if sb3_files.is_zip(content):
            return cls.from_sb3(*sb3_files.read_policy(content, source, MAX_BYTES), source, game)
        return cls._checked(*_read_safetensors(content, source), source, game)

    @classmethod
    def from_sb3(
        cls, tensors: Tensors, facts: dict[str, Any], source: object, game: str | Game | None = None
    ) -> "Checkpoint":
        """At temperature 0, it picks what SB3's `predict(deterministic=True)` picks."""
        stamp = {"format_version": FORMAT_VERSION, "package_version": __version__}
        data = stamp | facts | {"temperature": 0, "config": {}}
        return cls._checked(tensors, _Metadata.parse(data, CheckpointError, source), source, game)

    @classmethod
    def _checked(
        cls, tensors: Tensors, metadata: _Metadata, source: object, game: str | Game | None
    ) -> "Checkpoint":
        wanted = None if game is None else find_game(game)
        try:
            made_for = _game_of(metadata, wanted)
            network = _read_network(tensors, metadata.network, made_for)
            network.packed_for(made_for)
        except InputError as fault:
            raise CheckpointError(f"{source}: {fault}") from None
        return cls(
            made_for,
            network,
            metadata.temperature,
            metadata.steps,
            metadata.config,
            metadata.package_version,
            metadata.whim,
        )


def saved_as(path: Path) -> Path:
    """As Stable-Baselines3 finds a model: by the name itself, or else by that and `.zip`."""
    return next(filter(os.path.exists, (path, Path(f"{path}.zip"))), path)


def _read_safetensors(content: bytes, source: object) -> tuple[Tensors, _Metadata]:
    try:
        tensors = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as fault:
        cause = "it is cut off, damaged or not a safetensors file"
        raise CheckpointError(f"{source}: {cause} ({str(fault)[:80]})") from None
    # The library gives out the metadata of a named file only, not of bytes.
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    text = (header.get("__metadata__") or {}).get(_METADATA_KEY)
    if text is None:
        raise CheckpointError(f"{source}: a safetensors file, but not a vandtia_env checkpoint")
    data = files.parse_json(text, CheckpointError, source, files.MAX_JSON_VALUES)
    refuse_newer(data, FORMAT_VERSION, CheckpointError, source)
    return tensors, _Metadata.parse(data, CheckpointError, source)


def _layout_digest(game: Game, features: bool) -> str:
    """Changes with the name, place or bound of any column that a network reads, and of any move."""
    columns = [*game.layout.columns, *(game.columns(True) if features else ())]
    text = json.dumps([[(column.name, column.high) for column in columns], game.moves])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _game_of(metadata: _Metadata, wanted: Game | None) -> Game:
    versions = versions_of(find_game(metadata.game).name)
    game = next((game for game in versions if game.version == metadata.layout_version), None)
    if game is None:
        raise CheckpointError(
            f"made for {versions[0].name}_v{metadata.layout_version}, "
            f"but this version of vandtia_env has {' and '.join(game.id for game in versions)}"
        )
    digest, ours = metadata.layout_digest, _layout_digest(game, bool(metadata.network.features))
    if digest not in (None, ours):  # Format 1 states none.
        raise CheckpointError(
            f"made for another layout of {game.id}: the columns or moves that it "
            f"learned (digest {digest[:16]}) are not this game's ({ours})"
        )
    if wanted and wanted not in compatible_versions(game):
        raise CheckpointError(
            f"this is a checkpoint for {game.title} ({game.short_id}), "
            f"not for {wanted.title} ({wanted.short_id})"
        )
    return game


def _read_network(tensors: Tensors, shape: _Shape, game: Game) -> Network:
    def take(name: str, dtype: type, *dimensions: int) -> NDArray[Any]:
        tensor = tensors.pop(name, None)
        if tensor is None or tensor.dtype != dtype or tensor.shape != dimensions:
            wanted = f"{np.dtype(dtype)} of shape {dimensions}"
            raise CheckpointError(f"the tensor {name} is missing, or is not {wanted}")
        return np.array(tensor)

    def layer(name: str, inputs: int, outputs: int) -> Layer:
        weight = take(f"{name}.weight", np.float32, outputs, inputs)
        return Layer(weight, take(f"{name}.bias", np.float32, outputs))

    inputs = take("inputs", np.int32, np.size(tensors.get("inputs", ())) // 3, 3)
    widths = [len(inputs), *shape.hidden]
    hidden = tuple(layer(f"hidden.{i}", widths[i], widths[i + 1]) for i in range(len(shape.hidden)))
    policy = layer("policy", widths[-1], len(game.moves))
    value = layer("value", widths[-1], 1) if "value.weight" in tensors else None
    if tensors:
        raise CheckpointError(f"unexpected tensor {min(tensors)[:60]!r}")
    return Network(inputs, hidden, policy, value, shape.activation, bool(shape.features))
