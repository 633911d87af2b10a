"""Refusing a user's torch module, with the line of theirs that is at fault."""

import inspect
import linecache
import re
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import nn

from vandtia_env.errors import ConfigError
from vandtia_env.homes import SITE_PACKAGES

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


def _forwards(module: nn.Module) -> Iterator[tuple[str, int]]:
    for part in module.modules():
        forward = inspect.unwrap(inspect.getattr_static(type(part), "forward"))
        if code := getattr(forward, "__code__", None):
            yield code.co_filename, code.co_firstlineno
