"""torch's ONNX exporter, and what it takes to make its graph fit to play and to share."""

import contextlib
import io
import logging
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import onnx
import torch
from onnx import TensorProto, numpy_helper
from torch import Tensor, nn
from torch._export import utils as export_utils
from torch.nn.utils.parametrize import is_parametrized

from vandtia_env.errors import ConfigError
from vandtia_env.graphs.module_calls import refusal, stack_of, standard
from vandtia_env.graphs.module_state import tensors_of
from vandtia_env.graphs.policy import parts_of, remove_notes
from vandtia_env.graphs.tracing import OPSET

PREFIX = "module."
"""Of the initializers that hold the module's state. No other name in a graph has it."""
INPUTS = "x", "history"

_NARROW = TensorProto.BFLOAT16, TensorProto.FLOAT16
_CAUSES = (
    (
        "DataDependent|got FakeTensor|pack_padded",
        "a branch or a shape depends on a tensor's values, as a packed sequence's does; "
        "use a mask or torch.where",
    ),
    ("inferred a static shape", "forward fixes the size of the batch, as a loop over rows does"),
)
"""Plain words for the exporter's commonest faults."""


class Exported(NamedTuple):
    model: onnx.ModelProto
    stacks: dict[str, str]
    """The traceback of each node, by its name."""
    is_widened: bool
    """Whether torch computes in 16 bits where the graph uses 32."""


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


def simplify(module: nn.Module) -> None:
    """Take out of a borrowed module what its graph has no need of, and the exporter fails on."""
    for part in list(module.modules()):
        if isinstance(part, nn.DataParallel):
            part.device_ids = []
        if isinstance(part, torch.jit.RecursiveScriptModule) and "forward" in vars(part):
            vars(part)["forward"] = part._c._get_method("forward")  # Without its Python twin.
        if is_parametrized(part):
            formulas: Any = part.parametrizations
            formulas.update({name: _Computed(formula()) for name, formula in formulas.items()})


def exported(module: nn.Module, inputs: list[Tensor]) -> Exported:
    """Not optimised, so that each of the module's tensors stays an initializer of its own."""
    names = {own.data_ptr(): name for name, own in tensors_of(module).items() if own.numel()}
    program = _program(module, inputs)
    graph = program.model.graph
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
    stacks = {n.name: n.metadata_props.get("pkg.torch.onnx.stack_trace", "") for n in graph}
    model = program.model_proto
    remove_notes(model)
    return Exported(model, stacks, is_widened=sum(map(_widen, list(parts_of(model)))) > 0)


def unexportable(module: nn.Module, cause: str, stack: str = "") -> ConfigError:
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        cause += ". The exporter follows only some TorchScript; try it without torch.jit"
    return refusal(module, f"the network cannot be exported to ONNX: {cause}", stack)


def _program(module: nn.Module, inputs: list[Tensor]) -> Any:
    # The types that the exporter asserts are wrong under autocast. Older ones assert none.
    trusting = getattr(export_utils, "_disable_aten_to_metadata_assertions", contextlib.nullcontext)
    try:
        with _quietly(), trusting():
            return torch.onnx.export(
                _Standard(module).eval(),
                (inputs,),
                input_names=INPUTS[: len(inputs)],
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
        raise unexportable(module, cause, stack_of(fault)) from fault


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
