"""The agent that plays an ONNX graph, which onnxruntime runs. See docs/export.md."""

import os
import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from vandtia_env.agents import base
from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.network import assessment, checked_sampling
from vandtia_env.agents.sampling import sample_moves
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.history import MAX_LENGTH
from vandtia_env.engine.state import Options
from vandtia_env.errors import CheckpointError, InputError, brief
from vandtia_env.support.arrays import Actions, Floats, Int8s
from vandtia_env.support.extras import require
from vandtia_env.support.files import MAX_JSON_VALUES, parse_json
from vandtia_env.support.schema import Real, Schema, Whole, refuse_newer

FORMAT_VERSION = 1
METADATA_KEY = "vandtia_env"
MAX_SECONDS = 10
"""For the first pass through a graph."""

_ROWS_A_PASS = 256
_INPUTS = ("observation", "action_mask", "history")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_EXACT_UP_TO = {"bool": 1, "bfloat16": 2**8, "float16": 2**11, "float": 2**24, "double": 2**53} | {
    name: np.iinfo(name).max for name in _INTEGERS
}
"""The types that an input may have, each with how far it can count."""
_OUTPUT_TYPES = ("float16", "float", "double", *_INTEGERS)
_BFLOAT16 = 16
_SILENT = 4
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_RUNTIME_DOMAINS = "com.m"  # com.microsoft and com.ms, where onnxruntime's own operators would win.


class GraphMetadata(Schema):
    """What a graph that we wrote says of itself. Other graphs need none."""

    format_version: Whole = Field(ge=1)
    package_version: str
    game: str
    layout: str
    """The digest of the observation's layout."""
    knows: str | None = None
    """The version whose rules it can play by, if that is not `game`."""
    temperature: Real = Field(default=1.0, ge=0)
    epsilon: Real = Field(default=0.0, ge=0, le=1)
    """Both are part of the logits already."""
    steps: Whole = Field(default=0, ge=0)
    config: dict[str, Any] = {}


class Graph:
    """An `.onnx` file's content, checked. It can stand where a `Checkpoint` does.

    With `game`, any other game's graph is refused. Its own `game` is the version that it reads.
    """

    def __init__(self, content: bytes, source: object, game: str | Game | None = None) -> None:
        self.content, self.source = content, str(source)
        self._options = import_onnxruntime().RunOptions()
        self._options.log_severity_level = _SILENT
        _refuse_unsafe(content, source)
        try:
            self._session = open_session(content)
        except Exception as fault:  # onnxruntime's errors have no common class.
            raise self._error(f"not a valid ONNX graph: {_cause(fault)}") from None
        self._inputs = self._checked_inputs()
        self._outputs = self._checked_outputs()
        about = self._read_metadata()
        try:
            self.game, self.knows = self._versions(about, None if game is None else find_game(game))
        except InputError as fault:
            raise self._error(str(fault)) from None
        self.steps, self.config = (about.steps, about.config) if about else (0, {})
        self.temperature, self.epsilon = (about.temperature, about.epsilon) if about else (1.0, 0.0)
        self.history = self._history_length()
        self._check_columns()
        self._try_once()

    def agent(
        self, name: str, seed: int | None = None, temperature: float | None = None
    ) -> "OnnxAgent":
        return OnnxAgent(self, name, seed, 1 if temperature is None else temperature)

    def to_bytes(self) -> bytes:
        return self.content

    @np.errstate(over="ignore")  # An illegal move's logit may be the lowest double.
    def run(self, turns: Turns) -> tuple[Floats, Floats]:
        """The logits as the graph gives them, and the values, which are NaN if it has none."""
        given: dict[str, Any] = dict(zip(_INPUTS, turns.with_history(self.history), strict=False))
        logits, values = np.empty(turns.masks.shape, np.float32), np.full(len(turns.masks), np.nan)
        step = 1 if any(shape[0] == 1 for shape, _ in self._inputs.values()) else _ROWS_A_PASS
        for start in range(0, len(logits), step):
            rows = slice(start, start + step)
            feed = {name: _cast(given[name][rows], t) for name, (_, t) in self._inputs.items()}
            found, count = self._pass(feed), len(logits[rows])
            logits[rows] = self._shaped(found, "logits", logits[rows].shape)
            if "value" in found:
                values[rows] = self._shaped(found, "value", (count,), (count, 1)).ravel()
        return logits, values.astype(np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.content, self.source, self.game)

    def _pass(self, feed: dict[str, Any]) -> dict[str, Any]:
        try:
            found = self._session.run(self._outputs, feed, self._options)
        except Exception as fault:  # onnxruntime's errors have no common class.
            cause = f"it took over {MAX_SECONDS} s" if self._options.terminate else _cause(fault)
            raise self._error(f"the graph cannot be run: {cause}") from None
        return dict(zip(self._outputs, found, strict=True))

    def _shaped(self, found: dict[str, Any], name: str, *shapes: tuple[int, ...]) -> Any:
        if found[name].shape not in shapes:
            raise self._error(
                f"its output {name} has the shape {found[name].shape}, "
                f"where {self.game.id} needs {shapes[0]}"
            )
        return found[name]

    def _checked_inputs(self) -> dict[str, tuple[list[Any], str]]:
        inputs = {put.name: put for put in self._session.get_inputs()}
        if "observation" not in inputs or inputs.keys() - set(_INPUTS):
            raise self._error(
                "an agent's graph has the inputs observation, action_mask and perhaps history, "
                f"but this one has {brief(list(inputs))}"
            )
        checked = {}
        for name, put in inputs.items():
            if _type_of(put) not in _EXACT_UP_TO:
                raise self._error(f"its input {name} should be float32, not {_type_of(put)}")
            if len(put.shape) != 2 + (name == "history"):
                raise self._error(f"its input {name} should have a row a game, not {put.shape}")
            if isinstance(put.shape[0], int) and put.shape[0] != 1:
                raise self._error(
                    f"its input {name} takes exactly {put.shape[0]} games; "
                    "export it with a first axis of any length"
                )
            checked[name] = put.shape, _type_of(put)
        return checked

    def _checked_outputs(self) -> list[str]:
        types = {put.name: _type_of(put) for put in self._session.get_outputs()}
        if "logits" not in types:
            raise self._error(f"it has no output logits, only {brief(list(types))}")
        outputs = [name for name in ("logits", "value") if name in types]
        for name in outputs:
            if types[name] not in _OUTPUT_TYPES:
                raise self._error(f"its output {name} should be float32, not {types[name]}")
        return outputs

    def _read_metadata(self) -> GraphMetadata | None:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            return None
        data = parse_json(text, CheckpointError, self.source, MAX_JSON_VALUES)
        refuse_newer(data, FORMAT_VERSION, CheckpointError, self.source)
        return GraphMetadata.parse(data, CheckpointError, self.source)

    def _versions(self, about: GraphMetadata | None, wanted: Game | None) -> tuple[Game, Game]:
        """The one that it reads, and the one whose rules it knows."""
        width = self._inputs["observation"][0][1]
        if about is None:
            is_open = not isinstance(width, int)
            game = wanted if wanted and is_open else base.made_for(width, None, None, wanted)
            return game, game
        game = base.made_for(width, about.game, about.layout, wanted)
        knows = find_game(about.knows or game)
        if knows not in base.compatible_versions(game):
            raise InputError(f"a {game.id} graph cannot know the rules of {knows.id}")
        return game, knows

    def _history_length(self) -> int:
        length = self._inputs["history"][0][1] if "history" in self._inputs else 0
        if "history" in self._inputs and not (isinstance(length, int) and 0 < length <= MAX_LENGTH):
            raise self._error(
                f"its history should have a fixed length of 1 to {MAX_LENGTH}, not {brief(length)}"
            )
        return length

    def _check_columns(self) -> None:
        game = self.game
        highs = game.layout.high, np.ones(len(game.moves), np.int8), game.history.high
        for name, (shape, kind) in self._inputs.items():
            high = highs[_INPUTS.index(name)]
            if isinstance(width := shape[-1], int) and width != len(high):
                raise self._error(f"its {name} has {width} columns, but {game.id} has {len(high)}")
            if int(high.max()) > _EXACT_UP_TO[kind]:
                raise self._error(
                    f"its input {name} is {kind}, which cannot hold the numbers up to {high.max()} "
                    f"that {game.id} has there; make it float32"
                )

    def _try_once(self) -> None:
        """With a time limit, since a graph can hold a loop that never ends."""
        blank = Turns(
            np.zeros((2, self.game.layout.size), np.int8),
            np.ones((2, len(self.game.moves)), np.int8),
        )
        timer = threading.Timer(MAX_SECONDS, setattr, (self._options, "terminate", True))
        timer.start()
        try:
            self.run(blank)
        finally:
            timer.cancel()

    def _error(self, cause: str) -> CheckpointError:
        return CheckpointError(f"{self.source}: {cause}")


def import_onnxruntime() -> Any:
    """Its official builds report their use to Microsoft unless they are told not to, beforehand."""
    require("onnx", "onnx", "onnxruntime")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def open_session(content: bytes) -> Any:
    """For a graph that is known to be safe. On one thread: callers spread games over the cores."""
    runtime = import_onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _SILENT
    options.add_session_config_entry("session.load_model_format", "ONNX")
    providers = ["CPUExecutionProvider"]
    return runtime.InferenceSession(content, options, providers, enable_fallback=False)


def parts_of(message: Any) -> Iterator[Any]:
    """All that a model holds, at any depth: nodes, subgraphs, functions, tensors and types."""
    for field, held in message.ListFields():
        if field.message_type:
            for part in [held] if hasattr(held, "ListFields") else held:
                yield part
                yield from parts_of(part)


def _type_of(put: Any) -> str:
    return put.type.removeprefix("tensor(").removesuffix(")")


def _cast(numbers: NDArray[Any], kind: str) -> Any:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    if kind != "bfloat16":
        return numbers.astype(np.float32 if kind == "float" else kind)
    halves = (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return import_onnxruntime().OrtValue.ortvalue_from_numpy_with_onnx_type(halves, _BFLOAT16)


def _refuse_unsafe(content: bytes, source: object) -> None:
    """A graph that could reach outside its own file is refused before onnxruntime sees it."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.HasField("graph"):
        raise CheckpointError(f"{source}: it is cut off, damaged or not an ONNX file")
    own_operators = {
        (function.domain, function.name)
        for function in model.functions
        if not str(function.domain).startswith(_RUNTIME_DOMAINS)
    }
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise CheckpointError(
                f"{source}: its weights are in another file (external data), and a graph may not "
                "read other files. Save it as one file; in torch.onnx.export, external_data=False"
            )
        is_custom = isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS
        if is_custom and (part.domain, part.op_type) not in own_operators:
            raise CheckpointError(
                f"{source}: it uses the custom operator {brief(f'{part.domain}.{part.op_type}')}; "
                "only standard ONNX operators are run"
            )


def _cause(fault: Exception) -> str:
    text = " ".join(str(fault).split(" : ", 3)[-1].split())
    return text if len(text) <= 300 else f"{text[:100]} ... {text[-200:]}"


class OnnxAgent(Agent):
    """Samples among the legal moves from the graph's logits, sharpened by `temperature`."""

    def __init__(self, graph: Graph, name: str, seed: int | None, temperature: float) -> None:
        super().__init__(graph.game, name, seed)
        self.graph, self.history, self.knows = graph, graph.history, graph.knows
        self.steps, self.config = graph.steps, graph.config
        self.temperature, _ = checked_sampling(temperature, 0)

    def check_table(self, table: Options) -> None:
        base.refuse_unseen_rules(table, self.knows, self.name)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self.decide_once(Turns(observations, masks))

    def decide(self, turns: Turns) -> Actions:
        return sample_moves(self.outputs(turns)[0], self.temperature, self.rng)

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The graph's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes.
        """
        turns, is_single = self.unpack(observation)
        return assessment(*self.outputs(turns), is_single)

    def outputs(self, turns: Turns) -> tuple[Floats, Floats]:
        """The logits, with illegal moves at -inf, and the values."""
        observations, masks = turns.observations, turns.masks
        logits = np.full(masks.shape, -np.inf, np.float32)
        given = self.version_of(observations, masks)
        for old, new in pairwise((given, self.knows, self.game)):
            observations, masks = base.converted(observations, masks, old, new, self.name)
        found, values = self.graph.run(Turns(observations, masks, turns.history))
        shared = slice(min(len(given.moves), len(self.game.moves)))
        np.copyto(logits[:, shared], found[:, shared], where=masks[:, shared] != 0)
        if not np.isfinite(logits.max(axis=1)[masks.any(axis=1)]).all():
            raise CheckpointError(
                f"{self.graph.source}: the graph gave NaN or infinity as the logits of legal moves"
            )
        return logits, values
