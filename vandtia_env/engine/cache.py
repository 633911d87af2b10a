"""The disk cache of compiled kernels. It is only a cache: whatever is wrong with it, we compile.

Numba inlines other functions and freezes the globals that they read, but its own cache watches
only the file that defines the function. So the digest follows names to their values, in any module.

A file holds one kernel for one signature, and is named after all that went into it. So nothing is
ever stale, and processes that compile at the same time can only write the same thing. The files
are pickles, so one that another user could have put there is never read.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from vandtia_env.support.files import write_atomically

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
"""Their versions stand for their code."""
_COMPILER = hashlib.sha256(Path(__file__).with_name("compiler.py").read_bytes()).hexdigest()
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of Numba's own cache in a dispatcher."""

    def __init__(self, dispatcher: FunctionType) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Not the whole `refresh`, which only compiling needs.
        try:
            content = _read_own(self._path(signature, context.codegen()))
        except OSError:
            return None
        checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(pickled).digest() != checksum:
            return None
        with suppress(ImportError, AttributeError):  # It names a type that has moved since.
            return compiler.CompileResult._rebuild(context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Addresses mean nothing to another process.
            return
        with suppress(OSError):
            path, pickled = self._path(signature, result.codegen), serialize.dumps(result._reduce())
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(pickled).digest() + pickled)

    @cached_property
    def _source(self) -> str:
        """Taken at the first call, as Numba reads a function's globals only then."""
        digest = hashlib.sha256()
        for part in _Walk().everything_from(self._dispatcher):
            digest.update(repr(part).encode())
        return digest.hexdigest()

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT), _COMPILER
        key = self._source, [_in_full(kind) for kind in signature], codegen.magic_tuple()
        digest = hashlib.sha256(repr((key, versions, settings)).encode()).hexdigest()[:32]
        return _folder() / f"{self._dispatcher.__name__}-{digest}.kernel"


def _folder() -> Path:
    named = os.environ.get("NUMBA_CACHE_DIR") or numba.config.CACHE_DIR
    try:  # An older platformdirs leaves a `~` that it cannot resolve.
        return Path(named or platformdirs.user_cache_dir(), "vandtia_env").expanduser()
    except RuntimeError:
        raise FileNotFoundError("the user has no home folder") from None


def _read_own(path: Path) -> bytes:
    """The folder may be a shared one, as with `HOME=/tmp`. On Windows, every owner is 0."""
    with path.open("rb") as file:
        owner = os.fstat(file.fileno()).st_uid
        if owner and owner != os.geteuid():
            raise PermissionError(f"{path} is another user's")
        return file.read()


def _in_full(kind: Any) -> object:
    """A type's own name leaves out the order of a named tuple's fields."""
    return str(kind), getattr(kind, "fields", ()), [*map(_in_full, getattr(kind, "types", ()))]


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
        is_part = is_module and not value.__spec__  # It can have any name, such as `random`.
        if id(value) in self._seen or (home.partition(".")[0] in _LIBRARIES and not is_part):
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
