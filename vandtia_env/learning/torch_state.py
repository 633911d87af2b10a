"""A model and its optimiser as plain arrays, so that a run is stored without pickle."""

from typing import Any

import torch
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]


def pack(model: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    named = {f"model.{name}": value for name, value in model.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        named |= {f"optimiser.{index}.{name}": value for name, value in moments.items()}
    return {name: value.detach().cpu().numpy().copy() for name, value in named.items()}


def unpack(tensors: Tensors, model: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
    def under(prefix: str) -> dict[str, torch.Tensor]:
        names = (name for name in tensors if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(tensors[name]) for name in names}

    model.load_state_dict(under("model."))
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in under("optimiser.").items():
        index, name = key.split(".", 1)
        state.setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
