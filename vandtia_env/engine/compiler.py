"""Numba's compiler, without the work that kernels have no use for. A first start is mostly this.

It rests on Numba's private hooks, which is why its version has an upper bound. Other code in the
process is compiled as ever.
"""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from types import CodeType
from typing import Any, NoReturn

import llvmlite.binding as llvm
from numba.core import typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral
from numba.core.typing.templates import _OverloadFunctionTemplate

BARE: dict[str, Any] = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], local_types: Any, options: Any) -> None:
        super().__init__(function, local_types, {"nogil": True, **BARE, **options}, _KernelCompiler)
        self._compiler.compile = partial(_compile_briskly, self._compiler.compile)


class Helper(CPUDispatcher):  # type: ignore[misc]
    """Compiled only into its callers."""

    def __init__(self, function: Callable[..., Any], *_: object) -> None:
        options = {"forceinline": True, "no_cpython_wrapper": True, **BARE}
        super().__init__(function, {}, options, _HelperCompiler)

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


# From Python to LLVM


class _Compiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        code = self.state.func_id.code
        idle = {typed_passes.AnnotateTypes, typed_passes.IRLegalization}  # It frees references.
        if not any(isinstance(constant, CodeType) for constant in code.co_consts):
            idle.add(untyped_passes.InlineClosureLikes)
        if "literal_unroll" not in code.co_names:
            idle.add(typed_passes.NopythonRewrites)
        (manager,) = super().define_pipelines()
        manager.passes = [step for step in manager.passes if step[0] not in idle]
        manager._runPass = partial(_run_pass, manager._analysis)
        return [manager]


class _KernelCompiler(_Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(_Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        return super().compile_extra(function)


def _run_pass(analysis: Any, _: int, step: Any, state: Any) -> None:
    """With no timing, events or self-checks."""
    step.analysis = analysis
    step.run_pass(state)


# From LLVM to machine code


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Optimised once. Numba's two earlier rounds are for getting rid of reference counts."""

    def add_ir_module(self, module: Any) -> None:
        """Our loops are short. Unrolling one of unknown length makes it slower, and larger."""
        hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        loop = module.add_metadata([hint])
        loop.operands = loop, hint
        for block in (block for function in module.functions for block in function.blocks):
            if block.terminator.opname == "br":
                block.terminator.set_metadata("llvm.loop", loop)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_Library):
    """Never optimised by itself. What it calls is linked in once, when a kernel needs it."""

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        whole, *called = reversed(self._modules({}).values())
        whole = whole.clone()
        for module in called:
            whole.link_in(module, preserve=True)
        return whole

    def _modules(self, found: dict[Any, Any]) -> dict[Any, Any]:
        """By their libraries. Each comes after those that it calls."""
        for library in self._linking_libraries:
            if not isinstance(library, _HelperLibrary):
                found.setdefault(library, library._get_module_for_linking())
            elif library not in found:
                library._modules(found)
        found[self] = super()._get_module_for_linking()
        return found


# While a kernel is compiled


def _compile_briskly(compile_kernel: Callable[..., Any], *arguments: Any) -> Any:
    from numba.np import linalg

    with global_compiler_lock, ExitStack() as stack:
        stack.enter_context(_no_garbage_collection())
        stack.enter_context(_replaced(types.BaseFunction, "get_call_type", _type_of_call))
        stack.enter_context(_replaced(_OverloadFunctionTemplate, "_get_jit_decorator", _jit_for))
        with _replaced(linalg, "ensure_blas", lambda: None):
            import numba.np.arraymath  # noqa: F401  It would import SciPy, just to see that it can.
        return compile_kernel(*arguments)


# CPython maps and unmaps memory whenever its frames cross the end of a small block, which the
# compiler's do 100,000 times. A large frame gets a large block, with room for those that follow.
_compile_briskly.__code__ = _compile_briskly.__code__.replace(co_stacksize=2**17)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Numba makes so many objects that looking for garbage among them takes seconds."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # They join the old objects, which are seldom looked at.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


_usual_type_of_call = types.BaseFunction.get_call_type
_usual_jit_for = _OverloadFunctionTemplate._get_jit_decorator


def _type_of_call(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """An operator is looked up once for each kind of operands, and not four times for each use."""
    if getattr(function.typing_key, "__module__", "") == "_operator" and not keywords:
        return _type_of_operation(function, context, tuple(arguments))
    return _usual_type_of_call(function, context, arguments, keywords)


@cache
def _type_of_operation(operator: Any, context: Any, operands: tuple[Any, ...]) -> Any:
    return _usual_type_of_call(operator, context, operands, {})


def _jit_for(template: Any) -> Callable[..., Any]:
    """Numba writes these three in Python, and would make machine code of each kind of call."""
    return (lambda **_: Helper) if template.key in (min, max, int) else _usual_jit_for(template)
