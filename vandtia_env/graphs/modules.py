"""A user's torch module as an agent's graph."""

import contextlib
import copy
import io
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import Tensor, nn

from vandtia_env.agents.base import Turns
from vandtia_env.agents.network import checked_sampling, softmax
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.agents.onnx_graph import import_onnxruntime
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.engine.registry import find_game
from vandtia_env.errors import CheckpointError, ConfigError, brief
from vandtia_env.features import Features
from vandtia_env.files import save_file
from vandtia_env.graphs.policy import Array, Player, policy_graph, serialised
from vandtia_env.graphs.samples import sample_turns
from vandtia_env.graphs.tracing import OPSET, Trace
from vandtia_env.user_code import run_or_report

_PREFIX = "module."
_TOLERANCE = 2e-3
_TRACED_ROWS = 7


class ModuleGraph:
    """Exports a module once, which takes seconds, and then takes its new weights at once.

    The module maps float32 rows of features, or of observations, and an int64 `history` if it reads
    one, to a logit for each action and a value. Only its parameters and buffers may change.
    """

    def __init__(self, module: nn.Module, game: Game, features: bool, history: int = 0) -> None:
        self.game, self.features, self.history = game, features, history
        turns = sample_turns(game, [game.parse_options({})], 4, history)
        self._encoded = Features(game, plain=not features).encode(turns.observations, turns.masks)
        self._inputs = [torch.from_numpy(self._encoded.features).float()]
        self._inputs += [torch.from_numpy(turns.history).long()] if history else []
        twin = run_or_report("copying the network", copy.deepcopy, module).cpu().eval()
        self._check_outputs(twin)
        self._model = _exported(twin, [rows[:_TRACED_ROWS] for rows in self._inputs])
        _nudge(twin)
        self._check_agreement(twin, turns)

    def to_bytes(
        self, module: nn.Module, temperature: float = 1.0, epsilon: float = 0.0, **details: Any
    ) -> bytes:
        """An `.onnx` file with the module's present weights. `details` are `steps` and `config`."""
        temperature, epsilon = checked_sampling(temperature, epsilon)
        weights = _weights(module)
        for tensor in self._model.graph.initializer:
            if tensor.name in weights:
                values = weights[tensor.name].detach().cpu().numpy()
                if np.isnan(values).any():
                    raise CheckpointError(f"the network's {tensor.name} holds NaN")
                tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
        player = Player(self._forward, temperature, epsilon)
        graph = policy_graph(self.game, self.features, self.history, {0: player})
        return serialised(graph, self.game, temperature=temperature, epsilon=epsilon, **details)

    def _forward(self, trace: Trace, x: Array, history: Array | None) -> tuple[Array, Array]:
        inputs = {"x": x} | ({} if history is None else {"history": history.astype(np.int64)})
        examples = np.zeros((1, len(self.game.moves)), np.float32), np.zeros((1, 1), np.float32)
        logits, value = trace.call(
            self._model, _PREFIX, inputs, logits=examples[0], value=examples[1]
        )
        return logits, value

    def _call(self, module: nn.Module) -> Any:
        with torch.no_grad():
            return run_or_report("the network's forward", module, *self._inputs)

    def _check_outputs(self, module: nn.Module) -> None:
        outputs, rows = self._call(module), len(self._inputs[0])
        is_pair = isinstance(outputs, tuple | list) and len(outputs) == 2
        if not (is_pair and all(isinstance(part, Tensor) for part in outputs)):
            raise ConfigError(
                f"the network's forward should return (logits, value), not {brief(type(outputs))}"
            )
        shapes: list[Any] = [[(rows, len(self.game.moves))], [(rows,), (rows, 1)]]
        for name, part, allowed in zip(("logits", "value"), outputs, shapes, strict=True):
            if part.shape not in allowed or part.dtype != torch.float32:
                raise ConfigError(
                    f"for {rows} rows, the network's {name} should be float32 of shape "
                    f"{allowed[0]}, not {part.dtype} of shape {tuple(part.shape)}"
                )
            if not part.isfinite().all():
                raise ConfigError(f"the network gives NaN or infinity as its {name}")

    def _check_agreement(self, module: nn.Module, turns: Turns) -> None:
        try:
            agent = OnnxAgent.from_bytes(self.to_bytes(module), "the network's graph", self.game)
            logits, values = agent.outputs(turns.observations, turns.masks, turns.history)
        except CheckpointError as fault:
            raise ConfigError(f"the network cannot be exported to ONNX: {fault}") from None
        own_logits, own_values = (part.numpy() for part in self._call(module))
        own_logits = np.take_along_axis(own_logits, self._encoded.actions, axis=1)
        wanted = softmax(np.where(turns.masks, own_logits, -np.inf))
        pairs = (softmax(logits), wanted), (values, own_values.ravel())
        if not all(np.allclose(one, other, _TOLERANCE, _TOLERANCE) for one, other in pairs):
            raise ConfigError(
                "the network cannot be exported to ONNX: the graph does not give what torch gives. "
                "In eval mode, forward may depend only on its inputs, parameters and buffers"
            )


def export_module(
    module: nn.Module,
    path: str | os.PathLike[str],
    *,
    game: str | Game,
    features: bool = True,
    temperature: float = 1.0,
    epsilon: float = 0.0,
) -> None:
    """Write the agent of a module that you trained yourself, on `Features` or on observations."""
    history = history_length(getattr(module, "history", 0))
    graph = ModuleGraph(module, find_game(game), features, history)
    save_file(Path(path), graph.to_bytes(module, temperature, epsilon), CheckpointError)


def weights_of(content: bytes) -> dict[str, NDArray[Any]]:
    """By their names in the module's `state_dict`. Pass only what an `OnnxAgent` has accepted."""
    return {
        tensor.name.removeprefix(_PREFIX): numpy_helper.to_array(tensor).copy()
        for tensor in onnx.load_from_string(content).graph.initializer
        if tensor.name.startswith(_PREFIX)
    }


def _weights(module: nn.Module) -> dict[str, Tensor]:
    parameters = module.named_parameters(remove_duplicate=False)
    return dict(parameters) | dict(module.named_buffers(remove_duplicate=False))


@torch.no_grad()
def _nudge(module: nn.Module) -> None:
    """So that the check shows that new weights reach the graph, even if some start at 0."""
    generator = torch.Generator().manual_seed(0)
    for weight in module.parameters():
        if weight.is_floating_point():
            weight.add_(torch.randn(weight.shape, generator=generator), alpha=0.01)


def _exported(module: nn.Module, inputs: list[Tensor]) -> onnx.ModelProto:
    """Not optimised, so that each weight stays a tensor of its own name."""
    import_onnxruntime()
    try:
        with _quietly():
            program = torch.onnx.export(
                module,
                tuple(inputs),
                input_names=["x", "history"][: len(inputs)],
                output_names=["logits", "value"],
                dynamic_shapes=[{0: torch.export.Dim.DYNAMIC} for _ in inputs],
                opset_version=OPSET,
                dynamo=True,
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as fault:
        cause = str(fault.__cause__ or fault).strip().partition("\n")[0][:300]
        raise ConfigError(f"the network cannot be exported to ONNX: {cause}") from fault
    assert program
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # They hold tracebacks, with the user's paths.
    return model


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and prints whole graphs when it fails."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)
