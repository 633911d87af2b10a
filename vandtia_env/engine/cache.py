"""The disk cache of compiled kernels. It is only a cache: whatever is wrong with it, we compile.

A file holds one kernel for one signature, and is named after all that went into it. So nothing is
ever stale, and processes that compile at the same time can only write the same thing. The files
are pickles, so one that another user could have put there is never read.
"""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

from vandtia_env.engine.fingerprint import fingerprint
from vandtia_env.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of Numba's own cache in a dispatcher."""

    def __init__(self, dispatcher: FunctionType) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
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
        return fingerprint(self._dispatcher)

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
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
