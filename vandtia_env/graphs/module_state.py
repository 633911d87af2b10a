"""All that a user's torch module remembers: parameters, buffers, and the tensors, arrays and
numbers among its other attributes.

A module is borrowed rather than copied. Many cannot be copied, and the closures of a copy still
use the original.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, starmap
from types import NoneType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vandtia_env.graphs.module_calls import is_users_file
from vandtia_env.support.arrays import Tensors

_OF_EVERY_MODULE = frozenset(vars(nn.Module()))
_COMPILED = "_orig_mod."
_EXTRA = "_extra_state"
_LONGEST = 100
"""A longer list or dict is taken for a table or a log, and not for state."""


class _Place(NamedTuple):
    holder: Any
    key: Any
    value: Any


class ModuleState:
    """Stores a module as arrays. Of its plain numbers, only those that have changed since now."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        values = self._values()
        self._first = {name: v for name, v in values.items() if isinstance(v, int | float | None)}

    def dump(self) -> Tensors:
        """By the names of `state_dict`. What is no tensor has its kind after a colon."""
        arrays = {}
        for name, value in self._values().items():
            if isinstance(value, Tensor):
                arrays[name] = as_array(value)
            elif isinstance(value, np.ndarray | np.generic):
                arrays[f"{name}:numpy"] = np.array(value, order="C")
            elif value != self._first.get(name):
                arrays[f"{name}:number"] = np.array(value)
        return {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}

    def load(self, arrays: Tensors, extra: bool = True) -> None:
        """A tensor that `arrays` lacks stays as it is. `extra` is for `set_extra_state`, which may
        reach what `borrowed` does not put back."""
        values = self._first | dict(starmap(_decoded, self.renamed(arrays).items()))
        extras = self._extras() if extra else {}
        self._fill(_walk(list(extras.values()))[1], values)
        for part, (_, holder) in extras.items():
            part.set_extra_state(holder[_EXTRA])
        places = _walk(_parts(self.module))[1]
        for prefix, part in _parts(self.module):  # Attributes that forward has yet to make.
            for name in values.keys() - places.keys():
                key = name.removeprefix(prefix)
                if name.startswith(prefix) and key.isidentifier() and not hasattr(part, key):
                    places[name] = _Place(vars(part), key, None)
        self._fill(places, values)

    def renamed(self, arrays: Tensors) -> Tensors:
        """By the names that `dump` gives, where a shared tensor is stored by another of its own."""
        first = {id(tensor): name for name, tensor in reversed(tensors_of(self.module).items())}
        named = chain(
            self.module.named_parameters(remove_duplicate=False),
            self.module.named_buffers(remove_duplicate=False),
        )
        names = {plain_name(name): first.get(id(tensor), name) for name, tensor in named}
        given = {plain_name(name): array for name, array in arrays.items()}
        return {names.get(name, name): array for name, array in given.items()} | given

    def _values(self) -> dict[str, Any]:
        places = _walk([*_parts(self.module), *self._extras().values()])[1]
        return {name: place.value for name, place in places.items()}

    def _extras(self) -> dict[nn.Module, tuple[str, dict[str, Any]]]:
        return {
            part: (prefix, {_EXTRA: part.get_extra_state()})
            for prefix, part in _parts(self.module)
            if getattr(type(part), "set_extra_state", None) is not nn.Module.set_extra_state
            and not isinstance(part, torch.jit.ScriptModule)
        }

    def _fill(self, places: dict[str, _Place], values: dict[str, Any]) -> None:
        for name in filter(values.__contains__, places):
            (holder, key, own), value = places[name], values[name]
            if isinstance(own, Tensor) and isinstance(value, Tensor):
                value = (torch.view_as_complex(value) if own.is_complex() else value).to(own)
                if own.shape != value.shape:
                    own.data = value
                elif not own.equal(value):
                    own.data.copy_(value)
            elif not isinstance(holder, tuple):
                is_tensor = isinstance(value, Tensor)
                holder[key] = value.to(device_of(self.module)) if is_tensor else value


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    places = _walk(_parts(module))[1].items()
    return {name: value for name, (_, _, value) in places if isinstance(value, Tensor)}


@contextmanager
def borrowed(module: nn.Module, device: str | None = None) -> Iterator[None]:
    """The module works on copies of its tensors, and afterwards it is as it was."""
    parts = _parts(module)
    modes = [(part, part.training) for _, part in parts]
    holders, places = _walk(parts)
    contents = [(holder, _items(holder)) for holder in holders]
    tensors = [(own, own.data) for _, _, own in places.values() if isinstance(own, Tensor)]
    weights = [(w, w.grad, w.requires_grad) for w, _ in tensors if isinstance(w, nn.Parameter)]
    try:
        for weight, _, _ in weights:
            weight.grad = None
        for tensor, data in tensors:
            tensor.data = data.to(device, copy=True)
        for holder, key, own in places.values():
            if isinstance(own, np.ndarray) and not isinstance(holder, tuple):
                holder[key] = own.copy()
        yield
    finally:
        for holder, items in contents:
            _refill(holder, items)
        for part, mode in modes:
            if part.training != mode:
                part.training = mode
        for tensor, data in tensors:
            tensor.data = data
        for weight, gradient, learns in weights:
            weight.grad, weight.requires_grad = gradient, learns


def wipe(module: nn.Module) -> None:
    """Leave nothing of use in a borrowed module."""
    holders, places = _walk(_parts(module))
    for _, _, value in places.values():
        if isinstance(value, Tensor):
            value.data = value.new_empty(0)
    for holder in holders:
        if isinstance(holder, dict | list):
            holder.clear()


def as_array(tensor: Tensor) -> NDArray[Any]:
    """A copy, in a type that NumPy and ONNX compute with."""
    tensor = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_narrow else tensor).numpy(force=True).copy()


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def lazy_names(module: nn.Module) -> list[str]:
    """Of the tensors that wait for a first call to learn their size."""
    tensors = *module.named_parameters(), *module.named_buffers()
    return [name for name, tensor in tensors if nn.parameter.is_lazy(tensor)]


def plain_name(name: str) -> str:
    """The same whether or not a part is in `torch.compile`."""
    return name.replace(_COMPILED, "")


def _decoded(stored_name: str, array: NDArray[Any]) -> tuple[str, Any]:
    name, _, kind = stored_name.rpartition(":")
    if kind in ("number", "numpy"):
        return name, array.item() if kind == "number" else array.copy()[()]
    return stored_name, torch.tensor(array)


def _parts(module: nn.Module) -> list[tuple[str, Any]]:
    return [(plain_name(name and f"{name}."), part) for name, part in module.named_modules()]


def _walk(things: list[tuple[str, Any]]) -> tuple[list[Any], dict[str, _Place]]:
    """The dicts, lists and tuples that these named things hold, at any depth, and the places in
    those by name. A parameter that is tied has its first name only."""
    things, holders, places, seen = [*things], [], {}, {id(thing) for _, thing in things}
    for prefix, thing in things:
        own = [thing if isinstance(thing, dict | list | tuple) else vars(thing)]
        if isinstance(thing, nn.Module):
            own = [thing._parameters, thing._buffers, thing._modules, *own]
        holders += own
        for holder in own:
            for key, value in _items(holder):
                if key in _OF_EVERY_MODULE or id(value) in seen:
                    continue
                if _is_value(value):
                    places[f"{prefix}{key}"] = _Place(holder, key, value)
                    seen.update([id(value)] if isinstance(value, nn.Parameter) else [])
                elif _is_holder(value):
                    things.append((plain_name(f"{prefix}{key}."), value))
                    seen.add(id(value))
    return holders, places


def _is_value(value: object) -> bool:
    if isinstance(value, Tensor):
        return value.layout == torch.strided
    return isinstance(value, (int, float, NoneType, np.ndarray, np.generic))


def _is_holder(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return len(value) <= _LONGEST
    is_known = isinstance(value, nn.Module | SimpleNamespace)
    return is_known or (hasattr(value, "__dict__") and _is_users_home(type(value).__module__))


@cache
def _is_users_home(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return name == "__main__" or name not in sys.modules or bool(file and is_users_file(file))


def _items(holder: Any) -> list[tuple[Any, Any]]:
    return list(enumerate(holder) if isinstance(holder, list | tuple) else holder.items())


def _refill(holder: Any, items: list[tuple[Any, Any]]) -> None:
    """Only if it has changed, since some refuse all change."""
    if [(k, id(v)) for k, v in _items(holder)] == [(k, id(v)) for k, v in items]:
        return
    if isinstance(holder, list):
        holder[:] = [value for _, value in items]
        return
    if isinstance(holder, dict):  # TorchScript's are not, and have fixed keys.
        holder.clear()
    for key, value in items:
        holder[key] = value
