"""Running NumPy code on stand-ins for arrays, which record what is done as ONNX nodes.

It knows only the operations that this package's graphs use. The first axis is the batch, of any
length. Integer division rounds towards zero, so it is for numbers that are not negative.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partialmethod
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

OPSET, _IR_VERSION = 18, 10

_OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.floor_divide: "Div",
    np.matmul: "MatMul",
    np.minimum: "Min",
    np.maximum: "Max",
    np.exp: "Exp",
    np.log: "Log",
    np.tanh: "Tanh",
    np.equal: "Equal",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.invert: "Not",
}


class Trace:
    """A graph that is being built."""

    def __init__(self) -> None:
        self.model = helper.make_model(
            helper.make_graph([], "agent", [], []),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
        self.graph = self.model.graph

    def input(self, name: str, *shape: int) -> Any:
        value = Traced(self, name, np.zeros((1, *shape), np.float32))
        self.graph.input.append(value.declared_as(name))
        return value

    def output(self, name: str, value: "Traced") -> None:
        self.graph.node.append(helper.make_node("Identity", [value.name], [name]))
        self.graph.output.append(value.declared_as(name))

    def node(self, operator: str, inputs: Sequence[Any], like: Any, **attributes: Any) -> "Traced":
        """`like` is the result for a batch of one."""
        names, result = list(map(self._name_of, inputs)), f"{operator}_{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return Traced(self, result, np.zeros_like(like))

    def call(
        self, model: onnx.ModelProto, prefix: str, inputs: dict[str, Any], widths: dict[str, int]
    ) -> list[Any]:
        """The float32 outputs, named in `widths`, of another graph, which is copied in under
        `prefix`. Its initializers keep their names."""
        inner = onnx.compose.add_prefix(
            model,
            prefix,
            rename_initializers=False,
            rename_value_infos=False,
            rename_functions=False,
        )
        for name, value in inputs.items():
            self.graph.node.append(helper.make_node("Identity", [value.name], [prefix + name]))
        self.graph.node.extend(inner.graph.node)
        self.graph.initializer.extend(inner.graph.initializer)
        self.model.functions.extend(inner.functions)
        self.model.opset_import.extend(opset for opset in inner.opset_import if opset.domain)
        return [Traced(self, prefix + k, np.zeros((1, n), np.float32)) for k, n in widths.items()]

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Traced):
            return value.name
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


class Traced(NDArrayOperatorsMixin):
    """An array of a graph. Its `example` gives the type and the shape, for a batch of one."""

    def __init__(self, trace: Trace, name: str, example: Any) -> None:
        self.trace, self._name, self.example = trace, name, example
        self.dtype, self.shape = example.dtype, (-1, *example.shape[1:])

    @property
    def name(self) -> str:
        return self._name

    def declared_as(self, name: str) -> onnx.ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(name, kind, ["games", *self.shape[1:]])

    def __bool__(self) -> bool:
        raise TypeError("a graph cannot branch on its data; use np.where")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **_: Any) -> "Traced":
        with np.errstate(all="ignore"):
            like = ufunc(*map(_example, inputs))
        common = _common_type(inputs) if like.dtype == bool else like.dtype
        return self.trace.node(_OPERATORS[ufunc], [_cast(x, common) for x in inputs], like)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> "Traced":
        return _FUNCTIONS[function](self.trace, *args, **kwargs)

    def __getitem__(self, key: Any) -> "Traced":
        """Any constant index that keeps the whole batch, or a flag for each row."""
        if isinstance(key, Traced):
            return self.trace.node("Compress", [self, key], self.example, axis=0)
        return _View(self, np.arange(self.example.size).reshape(self.example.shape)[key])

    def with_rows(self, flags: "Traced", rows: "Traced") -> "Traced":
        """As it would be after `self[flags] = rows`."""
        like = np.zeros((1, 1), np.int64)
        numbers = self.trace.node("Transpose", [self.trace.node("NonZero", [flags], like)], like)
        return self.trace.node("ScatterND", [self, numbers, rows], self.example)

    def reshape(self, *shape: int) -> "Traced":
        if shape == self.shape:
            return self
        return self.trace.node("Reshape", [self, shape], self.example.reshape(shape))

    def astype(self, dtype: Any) -> "Traced":
        if dtype == self.dtype:
            return self
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.trace.node("Cast", [self], self.example.astype(dtype), to=kind)

    def any(self, axis: int, keepdims: bool = False) -> "Traced":
        return self.sum(axis, keepdims) > 0

    def argmax(self, axis: int, keepdims: bool = False) -> "Traced":
        like = self.example.argmax(axis, keepdims=keepdims)
        numbers = self.astype(np.float32)
        return self.trace.node("ArgMax", [numbers], like, axis=axis, keepdims=int(keepdims))

    def cumsum(self, axis: int) -> "Traced":
        like = self.example.cumsum(axis)
        return self.trace.node("CumSum", [self.astype(like.dtype), axis], like)

    def _reduce(self, operator: str, function: Any, axis: int, keepdims: bool = False) -> "Traced":
        like = function(self.example, axis, keepdims=keepdims)
        inputs = [self.astype(like.dtype), [axis % self.example.ndim]]
        return self.trace.node(operator, inputs, like, keepdims=int(keepdims))

    sum = partialmethod(_reduce, "ReduceSum", np.sum)
    prod = partialmethod(_reduce, "ReduceProd", np.prod)
    min = partialmethod(_reduce, "ReduceMin", np.min)
    max = partialmethod(_reduce, "ReduceMax", np.max)


class _View(Traced):
    """Some `places` in the rows of an array. Nothing is copied until it is computed with."""

    def __init__(self, whole: Traced, places: Any) -> None:
        super().__init__(whole.trace, "", np.zeros(places.shape, whole.dtype))
        self.whole, self.places = whole, places

    @cached_property
    def name(self) -> str:
        size, places = self.whole.example.size, self.places.ravel()
        part, start, stop = self.whole, places[0], places[0] + len(places)
        if not np.array_equal(places, np.arange(start, stop)):
            flat = part.reshape(-1, size)
            part = self.trace.node("Gather", [flat, self.places[0]], self.example, axis=1)
        elif len(places) < size:
            flat = part.reshape(-1, size)
            part = self.trace.node("Slice", [flat, [start], [stop], [1]], flat.example[:, places])
        return part.reshape(*self.shape).name

    def __getitem__(self, key: Any) -> Traced:
        if isinstance(key, Traced):
            return super().__getitem__(key)
        return _View(self.whole, self.places[key])

    def reshape(self, *shape: int) -> Traced:
        return _View(self.whole, self.places.reshape(shape))


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value


def _common_type(values: Sequence[Any]) -> Any:
    return np.result_type(*map(_example, values))


def _cast(value: Any, dtype: Any) -> Any:
    return value.astype(dtype) if isinstance(value, Traced) else np.asarray(value, dtype)


def _where(trace: Trace, condition: Any, *choices: Any) -> Traced:
    like = np.where(*map(_example, (condition, *choices)))
    return trace.node("Where", [condition, *(_cast(x, like.dtype) for x in choices)], like)


def _concatenate(trace: Trace, parts: Sequence[Traced], axis: int) -> Traced:
    like = np.concatenate([part.example for part in parts], axis)
    return trace.node("Concat", [part.astype(like.dtype) for part in parts], like, axis=axis)


def _take_along_axis(trace: Trace, values: Traced, indices: Traced, axis: int) -> Traced:
    like = np.take_along_axis(values.example, indices.example, axis)
    if like.size > indices.example.size:
        indices = trace.node("Expand", [indices, like.shape], like.astype(np.int64))
    return trace.node("GatherElements", [values, indices], like, axis=axis)


_FUNCTIONS: dict[Any, Callable[..., Traced]] = {
    np.where: _where,
    np.concatenate: _concatenate,
    np.take_along_axis: _take_along_axis,
    np.arange: lambda trace, stop: trace.node("Range", [0, stop, 1], np.arange(1)),
    np.clip: lambda _, x, low, high: np.minimum(np.maximum(x, low), high),
}
