"""A model and its optimisers as plain arrays, so that a run is stored without pickle."""

import torch
from torch.optim import Optimizer

from vandtia_env.learning.learner import Tensors


def pack(model: torch.nn.Module, *optimisers: Optimizer) -> Tensors:
    named = {f"model.{name}": value for name, value in model.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, moments in optimiser.state_dict()["state"].items():
            named |= {f"optimiser{number}.{index}.{name}": value for name, value in moments.items()}
    named |= {name: value.float() for name, value in named.items() if value.dtype == torch.bfloat16}
    return {name: value.detach().cpu().numpy().copy() for name, value in named.items()}


def unpack(tensors: Tensors, model: torch.nn.Module, *optimisers: Optimizer) -> None:
    def under(prefix: str) -> dict[str, torch.Tensor]:
        names = (name for name in tensors if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(tensors[name]) for name in names}

    model.load_state_dict(under("model."))
    for number, optimiser in enumerate(optimisers):
        weights = [weight for group in optimiser.param_groups for weight in group["params"]]
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in under(f"optimiser{number}.").items():
            index, name = key.split(".", 1)
            if value.ndim and value.shape != weights[int(index)].shape:
                raise ValueError(f"the optimiser's {key} has the wrong shape")
            state.setdefault(int(index), {})[name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
