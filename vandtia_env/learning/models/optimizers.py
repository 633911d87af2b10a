"""The Muon optimiser, and a model and its optimisers as plain arrays, to store without pickle.

torch has one, but it computes in bfloat16, which is very slow on a CPU that has to emulate it.
"""

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.optimizer import ParamsT

from vandtia_env.learning.learner import Tensors

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5


class Muon(torch.optim.Optimizer):
    """For matrices. At a given `lr`, its steps are about as large as Adam's."""

    def __init__(self, matrices: ParamsT, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self.weight_decay = weight_decay
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                direction = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).to(self.dtype))
                weight.mul_(1 - group["lr"] * self.weight_decay)
                length = group["lr"] * 0.2 * max(weight.shape) ** 0.5
                weight.add_(direction, alpha=-min(length, torch.finfo(weight.dtype).max))


def _orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values brought near to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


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
