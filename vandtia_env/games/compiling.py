"""How the package uses Numba: two decorators, and a disk cache that cannot go stale.

Compiled code allocates nothing and counts no references, so records and array views are free.
It checks no bounds either: Python checks every index before it is handed over. Signed
arithmetic must never overflow, since LLVM optimises as if it could not.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any
"""One element of a structured array. Compiled code gets it by reference, with fields by name."""

_GAMES = Path(__file__).parent
_BARE: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """Compile a helper into its callers. Python cannot call it."""
    helper = numba.njit(forceinline=True, no_cpython_wrapper=True, **_BARE)(function)
    return cast(Function, helper)


@inlined
def index(number: int) -> int:
    """Mark an index as not negative, which spares the code that counts from an array's end."""
    return np.uint32(number)  # type: ignore[return-value]


def kernel(variant: str = "", **options: Any) -> Callable[[Function], Function]:
    """Compile an entry point on its first call, and cache it on disk. It releases the GIL.

    A function that is built once for each game names the game as its `variant`. It may close
    over modules and numbers, but over no compiled function: Numba would never find it again.
    """

    def compile_lazily(function: Function) -> Function:
        function.__qualname__ = "_".join(
            filter(None, [variant.replace(".", "_"), function.__name__])
        )
        folder = _cache_folder(Path(function.__code__.co_filename).parent)
        settings: Any = numba.config
        users_folder, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
        try:
            flags = {"cache": folder is not None, "nogil": True, **_BARE, **options}
            return cast(Function, numba.njit(**flags)(function))
        finally:
            settings.CACHE_DIR = users_folder

    return compile_lazily


@cache
def _cache_folder(source_folder: Path) -> Path | None:
    """A writable folder named after all the source that a kernel of `source_folder` can call.

    Numba itself watches only the file that defines a kernel. So compiled code may use what is
    in its own folder and in `games`, and a change to any of that starts a new cache.
    """
    digest = hashlib.sha256()
    for path in sorted({*_GAMES.rglob("*.py"), *source_folder.glob("*.py")}):
        digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    folder = Path(root, "vandtia_env", digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
