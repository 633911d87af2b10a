"""Trying a user's module as a run will use it, so that its faults show before training."""

import copy
import warnings
from contextlib import suppress

import torch
from torch import Tensor, nn

from vandtia_env.errors import ConfigError, InputError
from vandtia_env.graphs.module_calls import Samples
from vandtia_env.graphs.module_faults import refusal, stack_of
from vandtia_env.graphs.module_state import (
    Arrays,
    ModuleState,
    borrowed,
    device_of,
    lazy_names,
    plain_name,
    wipe,
)
from vandtia_env.learning.runtime.devices import seeded

_ROWS = 64


@torch.no_grad()
def wake(module: nn.Module, samples: Samples) -> None:
    """Make the first call, in which lazy layers get their weights."""
    with suppress(ConfigError):  # The rehearsal tells of faults in what it returns.
        samples.outputs(module.eval(), _ROWS)
        if lazy_names(module):
            samples.outputs(module.train(), _ROWS)
    module.train()
    if not any(weight.requires_grad for weight in module.parameters()):
        raise ConfigError("the model has no parameters to train")
    if names := lazy_names(module):
        raise refusal(module, f"the network never uses its lazy {names[0]}, so that has no size")


def rehearse(state: ModuleState, samples: Samples, fewest_rows: int) -> set[str]:
    """Play, learn and resume, and leave the module as it was. A minibatch may be of `fewest_rows`.

    Returns the names of the buffers in which it keeps statistics.
    """
    module, stored = state.module, state.dump()
    weights = dict(module.named_parameters())
    before = _play(module, samples, _ROWS)
    _play(module, samples, 1)
    with borrowed(module):
        for rows in (_ROWS, fewest_rows, _ROWS // 2):
            _learn(module.train(), samples, rows)
        for name, weight in module.named_parameters():
            if weight is not weights.get(name):
                cause = f"the network makes its parameter {name} as it learns, so it is not trained"
                raise refusal(module, f"{cause}; make it in __init__")
        learned = state.dump()
        with torch.no_grad():
            samples.finite_outputs(module.eval(), _ROWS - 1)
        module.train()
        state.load(stored)
        if not before.allclose(_play(module, samples, _ROWS), 1e-4, 1e-4):
            raise refusal(
                module,
                "with the same weights and inputs, the network does not play the same twice. "
                "Keep what it remembers in a buffer, and draw random numbers only in train mode",
            )
    state.load(stored)  # Its extra state may lie outside the module.
    kept = (n for n in stored.keys() & learned.keys() if stored[n].shape == learned[n].shape)
    moved = {name for name in kept if stored[name].tobytes() != learned[name].tobytes()}
    floats = (name for name, buffer in module.named_buffers() if buffer.is_floating_point())
    return {name for name in floats if plain_name(name) in moved}


@torch.no_grad()
def take_twin(module: nn.Module, samples: Samples) -> nn.Module | None:
    """A copy of a borrowed module, which is wiped. None unless the copy plays as the module did,
    with no help from it, and is not changed by playing."""
    try:
        wanted = samples.play(*samples.outputs(module, _ROWS))
        twin = ModuleState(copy.deepcopy(module))
        wipe(module)
        before = twin.dump()
        found = samples.play(*samples.outputs(twin.module, _ROWS))
    except Exception:
        return None
    is_same = found.allclose(wanted, 1e-4, 1e-4) and _contents(before) == _contents(twin.dump())
    return twin.module if is_same else None


def _contents(arrays: Arrays) -> dict[str, bytes]:
    return {name: array.tobytes() for name, array in arrays.items()}


@torch.no_grad()
def _play(module: nn.Module, samples: Samples, rows: int) -> Tensor:
    """With the same random numbers each time: the export tells which line draws them."""
    with borrowed(module), seeded(0, device_of(module)):
        return samples.play(*samples.finite_outputs(module.eval(), rows))


def _learn(module: nn.Module, samples: Samples, rows: int) -> None:
    try:
        _backward(module, samples, rows)
    except InputError:
        raise
    except Exception as fault:
        # In anomaly mode, a warning tells the line in forward.
        with (
            warnings.catch_warnings(record=True, action="always") as told,
            torch.autograd.set_detect_anomaly(True),
            suppress(Exception),
        ):
            _backward(module, samples, rows)
        stack = "".join(str(warning.message) for warning in told).rpartition(__file__)[2]
        cause = f"the network's backward failed: {str(fault).partition('Hint:')[0].strip()}"
        raise refusal(module, cause, stack + stack_of(fault)) from fault


def _backward(module: nn.Module, samples: Samples, rows: int) -> None:
    logits, value = samples.finite_outputs(module, rows)
    (logits.logsumexp(1).mean() + value.mean()).backward()
    for name, weight in module.named_parameters():
        if weight.grad is not None and not weight.grad.to_dense().isfinite().all():
            raise ArithmeticError(f"the gradient of {name} is NaN or infinite")
