"""How the package uses Numba: `inlined` for helpers, and `kernel` for entry points.

Compiled code allocates nothing and counts no references, so records and array views are free.
It checks no bounds either: Python checks every index before it is handed over. Signed
arithmetic must never overflow, since LLVM optimises as if it could not.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload

from vandtia_env.engine.cache import KernelCache
from vandtia_env.engine.compiler import BARE, Helper, Kernel
from vandtia_env.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
Struct = Any
"""One element of a structured array. Compiled code gets it by reference, with fields by name."""

if numba.config.DISABLE_JIT:
    raise InputError("NUMBA_DISABLE_JIT is set, but the engine runs only compiled; unset it")


def inlined(function: Function) -> Function:
    """Compile a helper into its callers. Python cannot call it."""
    return cast(Function, Helper(function))


def by_type(choose: Callable[..., Any]) -> Callable[..., Any]:
    """A helper whose body depends on its arguments' types. `choose` gets those, and returns it."""

    def helper(*_: object) -> NoReturn:
        raise TypeError(f"only compiled code can call {choose.__name__}")

    helper.implementation = choose  # type: ignore[attr-defined]
    overload(helper, jit_options={"forceinline": True, **BARE})(choose)
    return helper


@inlined
def index(number: int) -> int:
    """Mark an index as not negative, which spares the code that counts from an array's end."""
    return np.uint32(number)  # type: ignore[return-value]


@inlined
def offset(number: int) -> int:
    """`index` for a sum in a hot loop: the processor can add it to an address as it is."""
    return np.uint64(number)  # type: ignore[return-value]


def kernel(variant: object = "", **options: Any) -> Callable[[Function], Function]:
    """Compile an entry point on its first call, and cache it on disk. It releases the GIL.

    A function that is built once for each game gives the game's id, or the module that it
    closes over, as its `variant`.
    """

    def compile_lazily(function: Function) -> Function:
        prefix = str(getattr(variant, "__name__", variant)).replace(".", "_")
        function.__name__ = function.__qualname__ = f"{prefix}_{function.__name__}".lstrip("_")
        dispatcher = Kernel(function, {}, options)
        dispatcher._cache = KernelCache(dispatcher)
        return cast(Function, dispatcher)

    return compile_lazily


def part(name: str, **members: object) -> Any:
    """A module of these members, for a part of a game that shares its file with others.

    Kernels are named after it, so give it a name of its own, such as `my_game.rules`.
    """
    module = ModuleType(name)
    vars(module).update(members)
    return module


def specialized(dispatcher: Any, *examples: object) -> Callable[..., Any]:
    """A kernel for arguments of exactly the types of `examples`, which it no longer checks."""
    return dispatcher.compile(tuple(map(numba.typeof, examples)))
