"""Keeping apart the modules that lie beside users' code, such as two agents' `settings.py`.

Python has one table of modules by name. So while one folder's code is imported or called, other
folders' modules are out of that table. Between calls, a name means what a plain import finds.
"""

import importlib
import os
import pkgutil
import site
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

SITE_PACKAGES = (*site.getsitepackages(), site.getusersitepackages())

_lock = threading.RLock()
_homes: dict[str, "Home"] = {}
_entered: list["Home"] = []


def home_at(folder: str) -> "Home":
    return _homes.setdefault(folder := os.path.realpath(folder), Home(folder))


class Home:
    """A folder of a user's code. Nothing in it hides an installed package."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.comes_first = False
        """Whether its modules go before the program's own, as those beside a script do."""
        self.names: set[str] = set()
        self._folders = [folder]
        """First come those that its code has put in `sys.path`."""
        self._added: set[str] = set()
        """Those of them that are in `sys.path` for its sake alone."""
        self._stays: dict[str, bool] = {}
        """By a module's name: whether a plain import would find this one."""
        self._put_away: dict[str, ModuleType] = {}

    def survey(self) -> None:
        """Note which modules it has, and put it last in `sys.path`."""
        importlib.invalidate_caches()
        with _lock:
            if _Neighbours not in sys.meta_path:
                sys.meta_path.insert(0, _Neighbours)
            for folder in self._folders:
                self.names.update(name for name in _names_in(folder) if not _is_installed(name))
                if folder not in map(os.path.realpath, sys.path):
                    sys.path.append(folder)
                    self._added.add(folder)

    def share(self) -> None:
        """From now on its modules count as the program's own, which all other code can import."""
        self._added.clear()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Imports then find what they would if no other user's code had been loaded."""
        with _lock:
            others = [home for home in _homes.values() if home is not self]
            foreign = {f for home in others for f in home._added}.difference(self._folders)
            loaded = self.names.union(*(home.names for home in others)) & sys.modules.keys()
            hidden = _take(name for name in loaded if self._must_not_see(name, foreign))
            sys.modules.update(self._put_away)
            outside = sys.path.copy()
            inside = self._folders[:-1] + [f for f in outside if f not in foreign] + [self.folder]
            sys.path[:] = inside
            _entered.append(self)
            try:
                yield
            finally:
                _entered.pop()
                self._leave(
                    [folder for folder in sys.path if folder not in inside], outside, hidden
                )

    def _must_not_see(self, name: str, foreign: set[str]) -> bool:
        folder = _folder_of_loaded(name)
        is_outdone = self.comes_first and name in self.names and folder not in self._folders
        return is_outdone or folder in foreign

    def _leave(self, new: list[str], outside: list[str], hidden: dict[str, ModuleType]) -> None:
        """`new` are the folders that have come into `sys.path` during the call."""
        ours = [f for f in new if not (str(f).startswith(SITE_PACKAGES) or f in _homes)]
        self._folders[:0] = map(os.path.realpath, ours)
        names = self.names.union(*map(_names_in, ours)) & sys.modules.keys()
        own = [name for name in names if _folder_of_loaded(name) in self._folders]
        sys.path[:] = outside + [folder for folder in new if folder not in ours]
        if ours:
            self.survey()
        for name in set(own) - self._stays.keys():
            self._stays[name] = _folder_of(PathFinder.find_spec(name)) in self._folders
        self._put_away = _take(name for name in own if name in hidden or not self._stays[name])
        sys.modules.update(hidden)

    def __reduce__(self) -> tuple[Any, ...]:
        return home_at, (self.folder,)


class _Neighbours:
    """The finder that lets a home come first."""

    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> ModuleSpec | None:
        for home in _entered[-1:]:
            if home.comes_first and name in home.names:
                return PathFinder.find_spec(name, home._folders)
        return None


def _take(names: Iterable[str]) -> dict[str, ModuleType]:
    """These modules and their submodules, out of `sys.modules`."""
    taken = {name: sys.modules.pop(name) for name in list(names)}
    if packages := tuple(f"{name}." for name, it in taken.items() if hasattr(it, "__path__")):
        inner = [name for name in list(sys.modules) if name.startswith(packages)]
        taken |= {name: sys.modules.pop(name) for name in inner}
    return taken


def _names_in(folder: str) -> set[str]:
    """A folder with no `__init__.py` is a package too, if it has code near its top."""
    files = (file for depth in ("*/*.py", "*/*/*.py") for file in Path(folder).glob(depth))
    packages = {file.relative_to(folder).parts[0] for file in files}
    return packages | {module.name for module in pkgutil.iter_modules([folder])}


def _is_installed(name: str) -> bool:
    if name in sys.stdlib_module_names or name in ("vandtia_env", "__main__"):
        return True
    return bool((spec := PathFinder.find_spec(name, SITE_PACKAGES)) and spec.origin)


def _folder_of_loaded(name: str) -> str | None:
    return _folder_of(getattr(sys.modules[name], "__spec__", None))


def _folder_of(spec: ModuleSpec | None) -> str | None:
    """The one in which the module or the package was found."""
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return _real_parent(place) if place else None


@cache
def _real_parent(place: str) -> str:
    return os.path.realpath(os.path.dirname(place))
