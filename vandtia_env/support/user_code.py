"""Importing the code that a user names, calling it, and telling its failures from ours."""

import hashlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from vandtia_env.errors import UserCodeError, unknown
from vandtia_env.support.homes import Home, home_at

T = TypeVar("T")


def call_user_code(who: str, function: Callable[..., T], *arguments: Any) -> T:
    """What it raises passes on with a note of `who`, unless a loop would take it for its end."""
    try:
        return function(*arguments)
    except (StopIteration, StopAsyncIteration, GeneratorExit) as fault:
        raise UserCodeError(_report(who, fault)) from fault
    except (Exception, SystemExit) as fault:
        fault.add_note(f"This was raised by {who}")
        raise


def is_from_user_code(fault: BaseException) -> bool:
    return not isinstance(fault, UserCodeError | KeyboardInterrupt) and any(
        frame.f_code is call_user_code.__code__
        for frame, _ in traceback.walk_tb(fault.__traceback__)
    )


def own_traceback(fault: BaseException) -> str:
    """As Python prints it, notes and all, from the first line of the user's own code."""
    report = traceback.TracebackException.from_exception(fault)
    files = [frame.filename for frame in report.stack]
    start = files.index(__file__) if __file__ in files else 0
    plumbing = (__file__, importlib.__file__, "<frozen importlib")
    report.stack[:] = [f for f in report.stack[start:] if not f.filename.startswith(plumbing)]
    return "".join(report.format()).rstrip()


def _report(who: str, fault: BaseException) -> str:
    return f"{who} failed:\n{own_traceback(fault)}"


def is_code_name(text: str) -> bool:
    """Whether it has the form `package.module:name` or `file.py:name`."""
    source, _, name = text.rpartition(":")
    return _is_dotted(name) and (_is_file_name(source) or _is_dotted(source))


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _is_file_name(text: str) -> bool:
    return text.lower().endswith(".py")


def anchored(code_name: str, folder: Path) -> str:
    """The same name, with a file that is found from `folder` and not from the working one."""
    source, _, name = code_name.rpartition(":")
    if not _is_file_name(source):
        return code_name
    return f"{os.path.abspath(folder / os.path.expanduser(source))}:{name}"


def home_of(code_name: str) -> Home:
    """Enter it to call what the name stands for, so that its imports stay its own."""
    source = code_name.rpartition(":")[0]
    return home_at(str(_real_file(source).parent) if _is_file_name(source) else os.getcwd())


def import_code(code_name: str, shared: bool = False) -> Any:
    """What `package.module:name` or `file.py:name` names. It runs that code, so the name must come
    from the person who started the program, and never from a stored file or a request.

    A module is also looked for in the working folder, and a file can import those beside it.
    A game is `shared`: Numba and pickle import its modules by name, whoever's code is running.
    """
    if not is_code_name(code_name):
        raise UserCodeError(f"{code_name!r} is neither package.module:name nor file.py:name")
    source, _, name = code_name.rpartition(":")
    is_file = _is_file_name(source)
    if is_file and not os.path.isfile(os.path.expanduser(source)):
        raise UserCodeError(f"{code_name}: there is no file {source}")
    home = home_of(code_name)
    home.comes_first |= is_file
    home.survey()
    load = _loader_of(_real_file(source)) if is_file else partial(import_module, source)
    with home.entered():
        found: Any = run_or_report(code_name, load)
    if shared:
        home.share()
    for part in name.split("."):
        if not hasattr(found, part):
            known = [other for other in dir(found) if not other.startswith("_")]
            raise UserCodeError(f"{code_name}: {unknown('name', part, known)}")
        found = getattr(found, part)
    return found


def run_or_report(who: str, function: Callable[..., T], *arguments: Any) -> T:
    """For setting up: whatever it raises becomes a `UserCodeError` that holds the traceback."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as fault:
        raise UserCodeError(_report(who, fault)) from fault


def _real_file(name: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(name)))


def _loader_of(path: Path) -> Callable[[], ModuleType]:
    """The file goes by its own name if a plain import of that would find it."""
    is_plain = path.stem.isidentifier() and _file_of(path.stem) == path
    return partial(import_module, path.stem) if is_plain else partial(_import_file, path)


def _import_file(path: Path) -> ModuleType:
    """Once for each path."""
    key = f"user_file_{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"
    if key not in sys.modules:
        spec = importlib.util.spec_from_loader(key, loader := SourceFileLoader(key, str(path)))
        assert spec
        sys.modules[key] = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(sys.modules[key])
        except BaseException:
            del sys.modules[key]
            raise
    return sys.modules[key]


def _file_of(module: str) -> Path | None:
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
    else:
        file = getattr(importlib.util.find_spec(module), "origin", None)
    return Path(os.path.realpath(file)) if file else None
