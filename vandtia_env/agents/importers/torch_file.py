"""Reading the tensors that `torch.save` wrote, with neither torch nor pickle.

Such a file is a zip archive of raw numbers, and a pickle that says where each tensor lies. Here
the pickle's opcodes are only listed: a name in it stays text, and a call stays a plain record.
"""

import io
import math
import pickletools
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)
"""What reading a damaged archive can raise."""

_MAX_INDEX_BYTES = 2**18
_VALUES = {"BINUNICODE", "BININT", "BININT1", "BININT2", "BINFLOAT", "NONE", "GLOBAL"}
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


class _Call(NamedTuple):
    function: str
    arguments: Any


def read_member(archive: zipfile.ZipFile, name: str, max_bytes: int) -> bytes:
    """A member of at most `max_bytes` bytes, however well it is compressed."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed with something other than deflate")
    if member.file_size > max_bytes:
        raise ValueError(f"{name} unpacks to more than the limit of {max_bytes:,} bytes")
    with archive.open(member) as file:
        return file.read(member.file_size)


def read_tensors(content: bytes, *path: str | int) -> dict[str, NDArray[np.float32]]:
    """The float32 tensors of a state dict, or of the dict that the keys of `path` lead to.

    Together they are never larger than `content`.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        folder = archive.namelist()[0].partition("/")[0]
        index = _read_index(read_member(archive, f"{folder}/data.pkl", _MAX_INDEX_BYTES))
        for key in path:
            index = index[key]
        tensors, room = {}, len(content)
        for name, (function, (storage, offset, shape, strides, *_)) in index.items():
            if (function, storage[1]) != ("torch._utils _rebuild_tensor_v2", "torch FloatStorage"):
                raise ValueError(f"{name} is not a float32 tensor")
            if not (len(shape) <= 2 and all(type(size) is int for size in shape)):
                raise ValueError(f"{name} is neither a matrix nor a vector")
            if type(storage[2]) is not str:
                raise ValueError(f"{name} has no storage")
            numbers = read_member(archive, f"{folder}/data/{storage[2]}", room)
            room -= len(numbers)
            if math.prod(shape) * 4 > len(numbers):
                raise ValueError(f"{name} is cut off")
            steps = [4 * int(stride) for stride in strides]
            tensors[name] = np.ndarray(shape, "<f4", numbers, 4 * int(offset), steps)
    return tensors


def _read_index(pickled: bytes) -> dict[Any, Any]:
    """Follow the few opcodes that a pickled state dict is made of."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def take(start: int) -> tuple[Any, ...]:
        taken = tuple(stack[start:])
        del stack[start:]
        return taken

    for opcode, argument, _ in pickletools.genops(pickled):
        name = opcode.name
        if name in _VALUES:
            stack.append(argument)
        elif name in ("NEWTRUE", "NEWFALSE"):
            stack.append(name == "NEWTRUE")
        elif name in ("BINPUT", "LONG_BINPUT"):
            memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "TUPLE" or name in _TUPLES:
            stack.append(take(marks.pop() if name == "TUPLE" else len(stack) - _TUPLES[name]))
        elif name == "EMPTY_DICT":
            stack.append({})
        elif name == "EMPTY_LIST":  # Only an optimizer's settings have lists, and we skip those.
            stack.append(None)
        elif name in ("APPEND", "APPENDS"):
            take(-1 if name == "APPEND" else marks.pop())
        elif name == "REDUCE":
            call = _Call(*take(-2))
            stack.append({} if call.function == "collections OrderedDict" else call)
        elif name in ("SETITEM", "SETITEMS"):
            items = take(-2 if name == "SETITEM" else marks.pop())
            if not all(type(key) in (str, int) for key in items[::2]):
                raise ValueError("its weights are not a plain state dict")
            stack[-1].update(zip(items[::2], items[1::2], strict=True))
        elif name == "BUILD":
            stack.pop()
        elif name not in ("PROTO", "BINPERSID", "STOP"):
            raise ValueError("its weights are not a plain state dict")
    if type(stack[-1]) is not dict:
        raise ValueError("its weights are not a plain state dict")
    return stack[-1]
