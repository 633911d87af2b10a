"""A user's torch module as an agent's graph."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from vandtia_env.agents.network import checked_sampling
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.agents.onnx_graph import import_onnxruntime
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import find_game
from vandtia_env.errors import CheckpointError, ConfigError, brief
from vandtia_env.graphs.module_calls import SAMPLE_ROWS, Samples, history_of, refusal
from vandtia_env.graphs.module_onnx import INPUTS, PREFIX, exported, simplify, unexportable
from vandtia_env.graphs.module_state import (
    Arrays,
    ModuleState,
    as_array,
    borrowed,
    lazy_names,
    tensors_of,
)
from vandtia_env.graphs.policy import Array, Player, policy_graph, serialised
from vandtia_env.graphs.tracing import Trace
from vandtia_env.support.files import save_file

_TOLERANCE, _TOLERANCE_OF_16_BITS = 2e-3, 0.1
_TRACED_ROWS, _CHECKED_ROWS = 7, 64
_RANDOM = re.compile("Random|Bernoulli|Multinomial|Dropout")
_EXPORTING_AGAIN = (
    "Exporting the network again, since something other than its tensors has changed how it "
    "plays. Keep that in a buffer, and saves are much faster."
)


class ModuleGraph:
    """Exports a module once, which takes seconds, and then takes its new tensors at once.

    The module maps float32 rows of features, or of observations, and an int64 `history` if it reads
    one, to a logit for each action and a value. It is always left as it was.
    """

    def __init__(self, module: nn.Module, game: Game, features: bool, history: int = 0) -> None:
        self.game, self.features, self.history = game, features, history
        self._samples = Samples(game, features, history)
        with _playing(module):
            self._samples.finite_outputs(module, _CHECKED_ROWS)
        self._export(module)
        with borrowed(module):
            _nudge(module)
            self._require_agreement(module, _CHECKED_ROWS, SAMPLE_ROWS, 1)
        try:
            OnnxAgent.from_bytes(self.to_bytes(module), "the network's graph", game)
        except CheckpointError as fault:
            raise unexportable(module, str(fault)) from None

    def to_bytes(
        self,
        module: nn.Module,
        temperature: float = 1.0,
        epsilon: float = 0.0,
        state: ModuleState | None = None,
        **details: Any,
    ) -> bytes:
        """An `.onnx` file that plays as the module does now. `details` are `steps` and `config`.

        With `state`, it also holds what only learning needs.
        """
        temperature, epsilon = checked_sampling(temperature, epsilon)
        if not self._agrees(module, _CHECKED_ROWS):
            logging.getLogger(__name__).warning(_EXPORTING_AGAIN)
            self._export(module)
            self._require_agreement(module, _CHECKED_ROWS)
        player = Player(self._forward, temperature, epsilon)
        model = policy_graph(self.game, self.features, self.history, {0: player})
        if state:
            with borrowed(module):
                module.eval()
                arrays = state.dump()
            held = {tensor.name for tensor in model.graph.initializer}
            tensors = (numpy_helper.from_array(a, PREFIX + name) for name, a in arrays.items())
            model.graph.initializer.extend(t for t in tensors if t.name not in held)
        return serialised(model, self.game, temperature=temperature, epsilon=epsilon, **details)

    def _export(self, module: nn.Module) -> None:
        import_onnxruntime()
        with _playing(module), torch.compiler.set_stance("default"):  # For torch.cond.
            inputs = self._samples.inputs(_TRACED_ROWS)
            self._model, self._stacks, is_widened = exported(module, inputs)
        self._tolerance = _TOLERANCE_OF_16_BITS if is_widened else _TOLERANCE

    def _forward(self, trace: Trace, x: Array, history: Array | None) -> tuple[Array, Array]:
        inputs = {"x": x} | ({} if history is None else {"history": history.astype(np.int64)})
        examples = np.zeros((1, len(self.game.moves)), np.float32), np.zeros((1, 1), np.float32)
        logits, value = trace.call(
            self._model, "network/", inputs, logits=examples[0], value=examples[1]
        )
        return logits, value

    def _require_agreement(self, module: nn.Module, *sizes: int) -> None:
        for rows in sizes:
            if not self._agrees(module, rows):
                drawn = (
                    node.name for node in self._model.graph.node if _RANDOM.match(node.op_type)
                )
                raise unexportable(
                    module,
                    f"for a batch of {rows}, the graph does not give what torch gives. In eval "
                    "mode, forward may not draw random numbers, or branch on the size of the batch",
                    self._stacks.get(next(drawn, ""), ""),
                )

    def _agrees(self, module: nn.Module, rows: int) -> bool:
        """Put the module's tensors in the graph, and compare the two. One row in many may differ,
        since a tie inside the network can be broken either way."""
        with _playing(module):
            held = {PREFIX + name: as_array(own) for name, own in tensors_of(module).items()}
            wanted = self._samples.play(*self._samples.outputs(module, rows))
        for tensor in self._model.graph.initializer:
            if tensor.name in held:
                if np.isnan(held[tensor.name]).any() and wanted.isnan().any():
                    name = tensor.name.removeprefix(PREFIX)
                    raise CheckpointError(f"the network's {name} holds NaN")
                tensor.CopyFrom(numpy_helper.from_array(held[tensor.name], tensor.name))
        found = self._samples.play(*self._run(module, rows))
        is_close = found.isclose(wanted, self._tolerance, self._tolerance, equal_nan=True)
        return int((~is_close).any(1).sum()) <= rows // _CHECKED_ROWS

    def _run(self, module: nn.Module, rows: int) -> list[Tensor]:
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        feed = dict(zip(INPUTS, map(Tensor.numpy, self._samples.inputs(rows)), strict=False))
        try:
            content = self._model.SerializeToString()
            session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
            return list(map(torch.from_numpy, session.run(None, feed)))
        except Exception as fault:  # onnxruntime's errors have no common class.
            stacks = (self._stacks.get(word, "") for word in re.findall(r"\w+", str(fault)))
            cause = " ".join(str(fault).split())[-300:]
            raise unexportable(module, f"for a batch of {rows}, {cause}", "".join(stacks)) from None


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
    if not isinstance(module, nn.Module):
        raise ConfigError(f"export_module takes a torch.nn.Module, not {brief(module)}")
    if names := lazy_names(module):
        raise refusal(module, f"the network's lazy {names[0]} has never run, and has no weights")
    graph = ModuleGraph(module, find_game(game), features, history_of(module))
    save_file(Path(path), graph.to_bytes(module, temperature, epsilon), CheckpointError)


def weights_of(content: bytes) -> Arrays:
    """As `ModuleState.load` takes them. Pass only what an `OnnxAgent` has accepted."""
    return {
        tensor.name.removeprefix(PREFIX): numpy_helper.to_array(tensor).copy()
        for tensor in onnx.load_from_string(content).graph.initializer
        if tensor.name.startswith(PREFIX)
    }


@contextmanager
def _playing(module: nn.Module) -> Iterator[None]:
    """Borrow it as its graph plays: on the CPU, in eval mode, and not compiled."""
    with (
        borrowed(module, device="cpu"),
        torch.no_grad(),
        torch.random.fork_rng([]),
        torch.compiler.set_stance("force_eager"),
    ):
        module.eval()
        simplify(module)
        yield


@torch.no_grad()
def _nudge(module: nn.Module) -> None:
    """So that the check shows that new weights reach the graph, even if some start at 0."""
    generator = torch.Generator().manual_seed(0)
    for weight in module.parameters():
        if weight.is_floating_point() and weight.requires_grad:
            weight.data.add_(torch.randn(weight.shape, generator=generator).to(weight), alpha=0.01)
