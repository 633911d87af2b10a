"""The disk cache of compiled kernels. It is only a cache: whatever is wrong with it, we compile.

A file holds one kernel for one signature, and is named after all that went into it. So nothing is
ever stale, and processes that compile at the same time can only write the same thing.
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
            content = self._path(signature, context.codegen()).read_bytes()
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
        path, pickled = self._path(signature, result.codegen), serialize.dumps(result._reduce())
        with suppress(OSError):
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
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        return Path(root, "vandtia_env", f"{self._dispatcher.__name__}-{digest}.kernel")


def _in_full(kind: Any) -> object:
    """A type's own name leaves out the order of a named tuple's fields."""
    return str(kind), getattr(kind, "fields", ()), [*map(_in_full, getattr(kind, "types", ()))]
