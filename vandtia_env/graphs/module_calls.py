"""Calling a user's torch module, and refusing it with the line of theirs that is at fault."""

import inspect
import linecache
import re
import sysconfig
import traceback
from collections.abc import Iterator
from numbers import Number
from pathlib import Path

import torch
from torch import Tensor, nn

from vandtia_env.agents.features import Features
from vandtia_env.arena.collecting import sample_turns
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.errors import ConfigError, brief
from vandtia_env.graphs.policy import NEVER
from vandtia_env.support.homes import SITE_PACKAGES
from vandtia_env.support.user_code import run_or_report

ROWS, ALL_ROWS = 64, 256
"""Of the samples: those that most trials use, and all that there are."""

_LIBRARIES: tuple[str | Path, ...] = (
    sysconfig.get_path("stdlib"),
    *SITE_PACKAGES,
    Path(torch.__file__).parent,
    Path(__file__).parents[1],
)
_FRAME = re.compile(r'File "(.+)", line (\d+)')


def is_users_file(file: str) -> bool:
    return not file.startswith("<") and not any(map(Path(file).is_relative_to, _LIBRARIES))


def refusal(module: nn.Module, cause: str, stack: str = "") -> ConfigError:
    """With the user's last line in the printed `stack`, or else where their `forward` begins."""
    lines = [*reversed(_FRAME.findall(stack)), *_forwards(module)]
    for file, number in lines:
        if is_users_file(file):
            source = linecache.getline(file, int(number)).strip()
            return ConfigError(f'{cause}\n  File "{file}", line {number}\n    {source}'.rstrip())
    return ConfigError(cause)


def stack_of(fault: BaseException) -> str:
    """Its traceback, and those of its causes. torch's exporter works on a recording of the user's
    code, so the line is often known only to the node that it was at."""
    frames = (frame.f_locals for frame, _ in traceback.walk_tb(fault.__traceback__))
    nodes = (own["node"] for own in frames if isinstance(own.get("node"), torch.fx.Node))
    stacks = [*traceback.format_tb(fault.__traceback__), *(n.stack_trace or "" for n in nodes)]
    return "".join([*stacks, str(fault), stack_of(fault.__cause__) if fault.__cause__ else ""])


def standard(logits: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    """In float32, and without the minus infinity that would make an entropy NaN."""
    return logits.float().clamp(min=NEVER), value.float().reshape(-1, 1)


class Samples:
    """Decisions from real games, to try a module on, with as much history as it reads."""

    def __init__(self, module: nn.Module, game: Game, features: bool) -> None:
        self.game, self.features, self.history = game, features, _history_of(module)
        turns = sample_turns(game, [game.parse_options({})], ALL_ROWS // 16, self.history)
        encoded = Features(game, plain=not features).encode(turns.observations, turns.masks)
        order = torch.randperm(ALL_ROWS, generator=torch.Generator().manual_seed(0))
        self._is_legal = torch.from_numpy(encoded.mask != 0)[order]
        self._inputs = [torch.from_numpy(encoded.features).float()[order]]
        self._inputs += [torch.from_numpy(turns.history).long()[order]] if self.history else []

    def inputs(self, rows: int, device: torch.device | None = None) -> list[Tensor]:
        """Copies, since a module may change them."""
        return [part[:rows].to(device, copy=True) for part in self._inputs]

    def outputs(self, module: nn.Module, rows: int = ROWS) -> tuple[Tensor, Tensor]:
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

    def finite_outputs(self, module: nn.Module, rows: int = ROWS) -> tuple[Tensor, Tensor]:
        logits, value = self.outputs(module, rows)
        for name, part in ("logits", logits), ("value", value):
            if not part.isfinite().all():
                raise refusal(module, f"the network gives NaN or infinity as its {name}")
        return logits, value

    def play(self, logits: Tensor, value: Tensor) -> Tensor:
        """For each row, the probabilities of the actions and then the value."""
        is_legal = self._is_legal[: len(logits)]
        return torch.cat([logits.cpu().where(is_legal, -torch.inf).softmax(1), value.cpu()], 1)


def _history_of(module: nn.Module) -> int:
    """How many events it reads. A layer or a list that is named `history` asks for none."""
    inner = module.module if isinstance(module, nn.DataParallel) else module
    length = getattr(inner, "history", None)
    return history_length(length) if isinstance(length, Number | str) else 0


def _forwards(module: nn.Module) -> Iterator[tuple[str, int]]:
    for part in module.modules():
        forward = inspect.unwrap(inspect.getattr_static(type(part), "forward"))
        if code := getattr(forward, "__code__", None):
            yield code.co_filename, code.co_firstlineno
