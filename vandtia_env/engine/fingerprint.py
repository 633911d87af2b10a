"""A digest of everything that Numba bakes into a compiled function.

Numba inlines other functions and freezes the globals that they read, but its own cache watches
only the file that defines the function. So the digest follows names to their values, in any module.
"""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
"""Their versions stand for their code."""


def fingerprint(function: FunctionType) -> str:
    digest = hashlib.sha256()
    for part in _Walk().everything_from(function):
        digest.update(repr(part).encode())
    return digest.hexdigest()


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, object] = {}
        self._names: dict[str, None] = {}
        self._owners: list[object] = []

    def everything_from(self, function: FunctionType) -> Iterator[object]:
        """A module can be an argument, so any name in the code may be an attribute of any one."""
        yield from self._parts(function)
        tried: set[tuple[int, str]] = set()
        while pending := [
            (owner, name)
            for owner in self._owners
            for name in self._names
            if (id(owner), name) not in tried and name in vars(owner)
        ]:
            for owner, name in pending:
                tried.add((id(owner), name))
                yield from self._parts((name, vars(owner)[name]))

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, tuple | list):
            yield len(value), getattr(value, "_fields", ())
            for item in value:
                yield from self._parts(item)
        elif isinstance(value, dict):
            yield from self._parts(list(value.items()))
        elif isinstance(value, set | frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.tobytes()
        elif isinstance(value, CodeType):
            self._names |= dict.fromkeys(value.co_names)
            yield value.co_code, value.co_names, value.co_varnames
            yield from self._parts(value.co_consts)
        elif isinstance(value, ModuleType | type) or callable(value):
            yield from self._definition(value)
        else:
            yield re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))

    def _definition(self, value: Any) -> Iterator[object]:
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else getattr(value, "__module__", None) or "numpy"
        yield home, getattr(value, "__name__", "")
        if id(value) in self._seen or home.partition(".")[0] in _LIBRARIES:
            return
        self._seen[id(value)] = value
        if is_module or isinstance(value, type):  # Such as an enum, or a named tuple.
            yield getattr(value, "_fields", ())
            self._owners.append(value)
            return
        yield from self._parts(getattr(value, "targetoptions", None))
        yield from self._parts(getattr(value, "implementation", None))
        function = inspect.unwrap(value)
        if isinstance(function, FunctionType):
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
            yield from self._parts((function.__code__, function.__defaults__, cells, used))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
