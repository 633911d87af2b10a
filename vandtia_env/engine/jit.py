"""How the package uses Numba: `inlined` for helpers, and `kernel` for entry points.

Compiled code allocates nothing and counts no references, so records and array views are free.
It checks no bounds either: Python checks every index before it is handed over. Signed
arithmetic must never overflow, since LLVM optimises as if it could not.
"""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack
from types import ModuleType
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral
from numba.extending import overload

from vandtia_env.engine.cache import KernelCache
from vandtia_env.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
Struct = Any
"""One element of a structured array. Compiled code gets it by reference, with fields by name."""

_BARE: dict[str, Any] = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

if numba.config.DISABLE_JIT:
    raise InputError("NUMBA_DISABLE_JIT is set, but the engine runs only compiled; unset it")


class _ForLinkingOnly(Compiler):  # type: ignore[misc]
    """Numba would optimise each helper and make machine code of it, which is never run."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library._optimize_final_module = library._optimize_functions = lambda *_: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        self.state.library, self.state.flags.no_compile = library, True
        return super().compile_extra(function)


class _Helper(CPUDispatcher):  # type: ignore[misc]
    def add_overload(self, result: Any) -> None:
        result = result._replace(entry_point=object())  # It is only the key that callers look up.
        self.overloads[tuple(result.signature.args)] = result
        self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile it anew for each constant that it is given."""
        plain = {name: unliteral(kind) for name, kind in keywords.items()}
        return super().get_call_template(tuple(map(unliteral, arguments)), plain)

    def __reduce__(self) -> Any:
        """By name if it can be imported. A copy would lack the `by_type` helpers that it calls."""
        home = None if self.__module__ == "__main__" else sys.modules.get(self.__module__)
        return self.__name__ if getattr(home, self.__name__, None) is self else super().__reduce__()

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            f"{self.__name__} checks none of its input, so only compiled code can call it"
        )


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        """Numba makes so many objects that looking for garbage among them takes seconds."""
        with ExitStack() as stack:
            if gc.isenabled():
                gc.disable()
                stack.callback(gc.enable)
            return super().compile(signature)


def inlined(function: Function) -> Function:
    """Compile a helper into its callers. Python cannot call it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_BARE}
    return cast(Function, _Helper(function, {}, options, pipeline_class=_ForLinkingOnly))


def by_type(choose: Callable[..., Any]) -> Callable[..., Any]:
    """A helper whose body depends on its arguments' types. `choose` gets those, and returns it."""

    def helper(*_: object) -> NoReturn:
        raise TypeError(f"only compiled code can call {choose.__name__}")

    helper.implementation = choose  # type: ignore[attr-defined]
    overload(helper, jit_options={"forceinline": True, **_BARE})(choose)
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
        dispatcher = _Kernel(function, {}, {"nogil": True, **_BARE, **options})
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
