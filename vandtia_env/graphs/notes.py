"""Exporters leave notes all over a graph, which hold tracebacks and so the user's folders."""

from collections.abc import Iterator
from typing import Any

import onnx
from google.protobuf.message import Message

_NOTES = {"metadata_props", "doc_string"}


def remove_notes(model: onnx.ModelProto) -> None:
    """What the model says of itself as a whole is kept."""
    for part in parts_of(model):
        for field in _NOTES.intersection(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)


def parts_of(message: Any) -> Iterator[Any]:
    """All that it holds, at any depth: nodes, subgraphs, functions, tensors and types."""
    for field, held in message.ListFields():
        if field.message_type:
            for part in [held] if isinstance(held, Message) else held:
                yield part
                yield from parts_of(part)
