"""Calling a user's torch module: what it is given, and what it must give back."""

from numbers import Number

import torch
from torch import Tensor, nn

from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.errors import brief
from vandtia_env.features import Features
from vandtia_env.graphs.module_faults import refusal
from vandtia_env.graphs.policy import NEVER
from vandtia_env.graphs.samples import sample_turns
from vandtia_env.user_code import run_or_report

SAMPLE_ROWS = 256


def history_of(module: nn.Module) -> int:
    """How many events it reads. A layer or a list that is named `history` asks for none."""
    inner = module.module if isinstance(module, nn.DataParallel) else module
    length = getattr(inner, "history", None)
    return history_length(length) if isinstance(length, Number | str) else 0


def standard(logits: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    """In float32, and without the minus infinity that would make an entropy NaN."""
    return logits.float().clamp(min=NEVER), value.float().reshape(-1, 1)


class Samples:
    """Decisions from real games, to try a module on."""

    def __init__(self, game: Game, features: bool, history: int) -> None:
        turns = sample_turns(game, [game.parse_options({})], SAMPLE_ROWS // 16, history)
        encoded = Features(game, plain=not features).encode(turns.observations, turns.masks)
        order = torch.randperm(SAMPLE_ROWS, generator=torch.Generator().manual_seed(0))
        self._is_legal = torch.from_numpy(encoded.mask != 0)[order]
        self._inputs = [torch.from_numpy(encoded.features).float()[order]]
        self._inputs += [torch.from_numpy(turns.history).long()[order]] if history else []

    def inputs(self, rows: int, device: torch.device | None = None) -> list[Tensor]:
        """Copies, since a module may change them."""
        return [part[:rows].to(device, copy=True) for part in self._inputs]

    def outputs(self, module: nn.Module, rows: int) -> tuple[Tensor, Tensor]:
        """What the module gives, once its form has been checked."""
        mode = "train" if module.training else "eval"
        case = f"for {'one row' if rows == 1 else f'{rows} rows'} in {mode} mode"
        inputs = self.inputs(rows, next((w.device for w in module.parameters()), None))
        outputs = run_or_report(f"the network's forward, {case},", module, *inputs)
        is_pair = isinstance(outputs, tuple | list) and len(outputs) == 2
        if not (is_pair and all(isinstance(part, Tensor) for part in outputs)):
            wanted = "the network's forward should return (logits, value)"
            raise refusal(module, f"{case}, {wanted}, not {brief(type(outputs))}")
        actions = self._is_legal.shape[1]
        shapes: list[list[tuple[int, ...]]] = [[(rows, actions)], [(rows,), (rows, 1)]]
        for name, part, allowed in zip(("logits", "value"), outputs, shapes, strict=True):
            is_squeezed = rows == 1 and part.shape == allowed[0][1:]
            if not ((part.shape in allowed or is_squeezed) and part.is_floating_point()):
                raise refusal(
                    module,
                    f"{case}, the network's {name} should be float32 of shape {allowed[0]}, "
                    f"not {part.dtype} of shape {tuple(part.shape)}",
                )
        return standard(outputs[0].reshape(rows, actions), outputs[1])

    def finite_outputs(self, module: nn.Module, rows: int) -> tuple[Tensor, Tensor]:
        logits, value = self.outputs(module, rows)
        for name, part in ("logits", logits), ("value", value):
            if not part.isfinite().all():
                raise refusal(module, f"the network gives NaN or infinity as its {name}")
        return logits, value

    def play(self, logits: Tensor, value: Tensor) -> Tensor:
        """For each row, the probabilities of the actions and then the value."""
        is_legal = self._is_legal[: len(logits)]
        return torch.cat([logits.cpu().where(is_legal, -torch.inf).softmax(1), value.cpu()], 1)
