"""A user's torch module as an agent's graph, by way of torch's ONNX exporter."""

import io
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, numpy_helper
from torch import Tensor, nn
from torch._export import utils as export_utils
from torch.nn.utils.parametrize import is_parametrized

from vandtia_env.agents.network import checked_sampling
from vandtia_env.agents.onnx_agent import Graph, import_onnxruntime, open_session, parts_of
from vandtia_env.engine.game import Game, find_game
from vandtia_env.errors import CheckpointError, ConfigError, brief
from vandtia_env.graphs.module_calls import ALL_ROWS, ROWS, Samples, refusal, stack_of, standard
from vandtia_env.graphs.module_state import as_array, borrowed, lazy_names, tensors_of
from vandtia_env.graphs.policy import Array, Player, policy_graph, remove_notes
from vandtia_env.graphs.tracing import OPSET, Trace
from vandtia_env.support.arrays import Tensors
from vandtia_env.support.files import save_file

PREFIX = "module."
"""Of the initializers that hold the module's state. No other name in a graph has it."""

_INPUTS = "x", "history"
_TRACED_ROWS = 7
_TOLERANCE, _TOLERANCE_OF_16_BITS = 2e-3, 0.1
_NARROW = TensorProto.BFLOAT16, TensorProto.FLOAT16
_RANDOM = re.compile("Random|Bernoulli|Multinomial|Dropout")
_STACK = "pkg.torch.onnx.stack_trace"
"""The note in which a node has its traceback."""
_CAUSES = (
    (
        "DataDependent|got FakeTensor|pack_padded",
        "a branch or a shape depends on a tensor's values, as a packed sequence's does; "
        "use a mask or torch.where",
    ),
    ("inferred a static shape", "forward fixes the size of the batch, as a loop over rows does"),
)
"""Plain words for the exporter's commonest faults, most of which have no class of their own."""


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
    game = find_game(game)
    graph = ModuleGraph(module, Samples(module, game, features and game.features is not None))
    save_file(Path(path), graph.to_bytes({}, temperature, epsilon), CheckpointError)


def weights_of(content: bytes) -> Tensors:
    """As `ModuleState.load` takes them. Pass only what a `Graph` has accepted."""
    return {
        tensor.name.removeprefix(PREFIX): numpy_helper.to_array(tensor).copy()
        for tensor in onnx.load_from_string(content).graph.initializer
        if tensor.name.startswith(PREFIX)
    }


class ModuleGraph:
    """Exports a module once, which takes seconds, and then takes its new tensors at once.

    The module maps float32 rows of features, or of observations, and an int64 `history` if it reads
    one, to a logit for each action and a value. It is always left as it was.
    """

    def __init__(self, module: nn.Module, samples: Samples) -> None:
        self._module, self._samples = module, samples
        with _playing(module):
            samples.finite_outputs(module)
        self._export()
        with borrowed(module):
            _nudge(module)
            self._require_agreement(ROWS, ALL_ROWS, 1)
        try:
            Graph(self.to_bytes({}), "the network's graph", samples.game)
        except CheckpointError as fault:
            raise _unexportable(module, str(fault)) from None

    def to_bytes(
        self, state: Tensors, temperature: float = 1.0, epsilon: float = 0.0, **details: Any
    ) -> bytes:
        """An `.onnx` file that plays as the module does now. `details` are `steps` and `config`.

        It also holds the arrays of `state` that only learning needs.
        """
        temperature, epsilon = checked_sampling(temperature, epsilon)
        if not self._agrees(ROWS):
            logging.getLogger(__name__).warning(
                "Exporting the network again, since something other than its tensors has changed "
                "how it plays. Keep that in a buffer, and saves are much faster."
            )
            self._export()
            self._require_agreement(ROWS)
        samples, players = self._samples, {0: Player(self._forward, temperature, epsilon)}
        details |= {"temperature": temperature, "epsilon": epsilon}
        model = policy_graph(samples.game, samples.features, samples.history, players, **details)
        held = {tensor.name for tensor in model.graph.initializer}
        tensors = (numpy_helper.from_array(array, PREFIX + name) for name, array in state.items())
        model.graph.initializer.extend(tensor for tensor in tensors if tensor.name not in held)
        return model.SerializeToString()

    def _export(self) -> None:
        import_onnxruntime()
        with _playing(self._module), torch.compiler.set_stance("default"):  # For torch.cond.
            tensors = tensors_of(self._module).items()
            names = {own.data_ptr(): name for name, own in tensors if own.numel()}
            program = _program(self._module, self._samples.inputs(_TRACED_ROWS))
            _name_initializers(program.model.graph, names)
            self._model = program.model_proto
        self._stacks = {n.name: n.metadata_props.get(_STACK, "") for n in program.model.graph}
        remove_notes(self._model)
        widened = [_widen(part) for part in list(parts_of(self._model))]
        self._tolerance = _TOLERANCE_OF_16_BITS if any(widened) else _TOLERANCE

    def _forward(self, trace: Trace, x: Array, history: Array | None) -> list[Array]:
        inputs = {"x": x} | ({} if history is None else {"history": history.astype(np.int64)})
        widths = {"logits": len(self._samples.game.moves), "value": 1}
        return trace.call(self._model, "network/", inputs, widths)

    def _require_agreement(self, *sizes: int) -> None:
        for rows in sizes:
            if not self._agrees(rows):
                drawn = (n.name for n in self._model.graph.node if _RANDOM.match(n.op_type))
                raise _unexportable(
                    self._module,
                    f"for a batch of {rows}, the graph does not give what torch gives. In eval "
                    "mode, forward may not draw random numbers, or branch on the size of the batch",
                    self._stacks.get(next(drawn, ""), ""),
                )

    def _agrees(self, rows: int) -> bool:
        """Put the module's tensors in the graph, and compare the two. One row in many may differ,
        since a tie inside the network can be broken either way."""
        with _playing(self._module):
            held = {PREFIX + name: as_array(own) for name, own in tensors_of(self._module).items()}
            wanted = self._samples.play(*self._samples.outputs(self._module, rows))
        for tensor in self._model.graph.initializer:
            if tensor.name in held:
                if np.isnan(held[tensor.name]).any() and wanted.isnan().any():
                    name = tensor.name.removeprefix(PREFIX)
                    raise CheckpointError(f"the network's {name} holds NaN")
                tensor.CopyFrom(numpy_helper.from_array(held[tensor.name], tensor.name))
        found = self._samples.play(*self._run(rows))
        is_close = found.isclose(wanted, self._tolerance, self._tolerance, equal_nan=True)
        return int((~is_close).any(1).sum()) <= rows // ROWS

    def _run(self, rows: int) -> list[Tensor]:
        feed = dict(zip(_INPUTS, map(Tensor.numpy, self._samples.inputs(rows)), strict=False))
        try:
            session = open_session(self._model.SerializeToString())
            return list(map(torch.from_numpy, session.run(None, feed)))
        except Exception as fault:  # onnxruntime's errors have no common class.
            stack = "".join(self._stacks.get(word, "") for word in re.findall(r"\w+", str(fault)))
            cause = " ".join(str(fault).split())[-300:]
            raise _unexportable(self._module, f"for a batch of {rows}, {cause}", stack) from None


class _Standard(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        return standard(*self.module(*(part.clone() for part in inputs)))


class _Computed(nn.Module):
    def __init__(self, tensor: Tensor) -> None:
        super().__init__()
        self.register_buffer("as computed", tensor.clone())

    def forward(self) -> Tensor:
        return self.get_buffer("as computed")


@contextmanager
def _playing(module: nn.Module) -> Iterator[None]:
    """Borrow it as its graph plays: on the CPU, in eval mode, and not compiled. What the graph has
    no need of, and the exporter fails on, is taken out."""
    with (
        borrowed(module, device="cpu"),
        torch.no_grad(),
        torch.random.fork_rng([]),
        torch.compiler.set_stance("force_eager"),
    ):
        for part in list(module.eval().modules()):
            if isinstance(part, nn.DataParallel):
                part.device_ids = []
            if isinstance(part, torch.jit.RecursiveScriptModule) and "forward" in vars(part):
                vars(part)["forward"] = part._c._get_method("forward")  # Without its Python twin.
            if is_parametrized(part):
                formulas: Any = part.parametrizations
                formulas.update({name: _Computed(value()) for name, value in formulas.items()})
        yield


@torch.no_grad()
def _nudge(module: nn.Module) -> None:
    """So that the check shows that new weights reach the graph, even if some start at 0."""
    generator = torch.Generator().manual_seed(0)
    for weight in module.parameters():
        if weight.is_floating_point() and weight.requires_grad:
            weight.data.add_(torch.randn(weight.shape, generator=generator).to(weight), alpha=0.01)


def _program(module: nn.Module, inputs: list[Tensor]) -> Any:
    """Not optimised, so that each of the module's tensors stays an initializer of its own."""
    # The types that the exporter asserts are wrong under autocast. Older ones assert none.
    trusting = getattr(export_utils, "_disable_aten_to_metadata_assertions", nullcontext)
    try:
        with _quietly(), trusting():
            return torch.onnx.export(
                _Standard(module).eval(),
                (inputs,),
                input_names=_INPUTS[: len(inputs)],
                output_names=["logits", "value"],
                dynamic_shapes=([{0: torch.export.Dim.DYNAMIC} for _ in inputs],),
                opset_version=OPSET,
                dynamo=True,
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as fault:
        root: BaseException = fault
        while root.__cause__:
            root = root.__cause__
        cause = " ".join(f"{type(root).__name__}: {root}".partition("\n\n")[0].split())[:300]
        cause = next((words for sign, words in _CAUSES if re.search(sign, cause)), cause)
        raise _unexportable(module, cause, stack_of(fault)) from fault


def _name_initializers(graph: Any, names: dict[int, str]) -> None:
    """As the module's tensors are named, by their addresses. Twins and unused ones are dropped."""
    found: dict[str | None, Any] = {}
    for value in list(graph.initializers.values()):
        tensor = getattr(value.const_value, "raw", None)
        name = names.get(tensor.data_ptr()) if isinstance(tensor, Tensor) else None
        del graph.initializers[value.name]
        if name in found:
            value.replace_all_uses_with(found[name])
        elif value.uses():
            value.name = PREFIX + name if name else f"fixed_{len(found)}"
            found[name or value.name] = value
    for value in found.values():
        graph.register_initializer(value)


def _unexportable(module: nn.Module, cause: str, stack: str = "") -> ConfigError:
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        cause += ". The exporter follows only some TorchScript; try it without torch.jit"
    return refusal(module, f"the network cannot be exported to ONNX: {cause}", stack)


def _widen(part: Any) -> bool:
    """Turn 16-bit floats into float32, since onnxruntime has few operators for them."""
    if isinstance(part, TensorProto) and part.data_type in _NARROW:
        wide = numpy_helper.to_array(part).astype("float32")
        part.CopyFrom(numpy_helper.from_array(wide, part.name))
    elif isinstance(part, onnx.TypeProto.Tensor) and part.elem_type in _NARROW:
        part.elem_type = TensorProto.FLOAT
    elif isinstance(part, onnx.AttributeProto) and part.name == "to" and part.i in _NARROW:
        part.i = TensorProto.FLOAT
    else:
        return False
    return True


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and prints whole graphs when it fails."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)
