"""Refusing a graph that could reach outside its own file, before onnxruntime sees it.

The field numbers are those of `onnx.proto`. Reading them directly spares the package `onnx`.
"""

from collections.abc import Iterator
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from vandtia_env.errors import CheckpointError, brief

MAX_NESTING = 60

_PARTS = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
"""For each kind of message, the fields that lead to nodes or tensors."""
_EXTERNAL_DATA, _DATA_LOCATION = 13, 14
_OPERATOR, _NODE_DOMAIN = 4, 7
_FUNCTION_NAME, _FUNCTION_DOMAIN = 1, 10
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_RUNTIME_DOMAINS = "com.m"  # com.microsoft and com.ms, where onnxruntime's own operators would win.

Fields = dict[int, Any]


def refuse_unsafe(content: bytes, source: object) -> None:
    try:
        messages = list(_messages(content, "model", 0))
    except DecodeError:
        messages = []
    if not any(kind == "graph" for kind, _ in messages):
        raise CheckpointError(f"{source}: it is cut off, damaged or not an ONNX file")
    functions = {
        (_text(fields, _FUNCTION_DOMAIN), _text(fields, _FUNCTION_NAME))
        for kind, fields in messages
        if kind == "function"
    }
    for kind, fields in messages:
        if kind == "tensor" and (_EXTERNAL_DATA in fields or fields.get(_DATA_LOCATION)):
            raise CheckpointError(
                f"{source}: its weights are in another file (external data), and a graph may not "
                "read other files. Save it as one file; in torch.onnx.export, external_data=False"
            )
        if kind == "node" and (domain := _text(fields, _NODE_DOMAIN)) not in _STANDARD_DOMAINS:
            operator = _text(fields, _OPERATOR)
            if (domain, operator) not in functions or domain.startswith(_RUNTIME_DOMAINS):
                raise CheckpointError(
                    f"{source}: it uses the custom operator {brief(f'{domain}.{operator}')}; "
                    "only standard ONNX operators are run"
                )


def _messages(content: bytes, kind: str, depth: int) -> Iterator[tuple[str, Fields]]:
    if depth > MAX_NESTING:
        raise DecodeError
    fields: Fields = {}
    for field in UnknownFieldSet(Empty.FromString(content)):
        number, data = field.field_number, field.data
        if number in _PARTS[kind] and isinstance(data, bytes):
            yield from _messages(data, _PARTS[kind][number], depth + 1)
        elif kind == "tensor" and number == _DATA_LOCATION:
            fields[number] = fields.get(number) or data
        elif isinstance(data, bytes):
            fields[number] = data
    yield kind, fields


def _text(fields: Fields, number: int) -> str:
    return fields.get(number, b"").decode(errors="replace")
