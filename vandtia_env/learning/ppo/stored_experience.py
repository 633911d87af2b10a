"""A rollout that has not been learned from yet, as part of a run's state."""

from typing import Any

from vandtia_env.arrays import Int64s
from vandtia_env.learning.learner import Tensors
from vandtia_env.learning.ppo.advantages import Experience
from vandtia_env.learning.ppo.rollout import Rollout

_USABLE = "collected.usable"
_NAMES = [f"collected.{name}" for name in Experience._fields]


def stored(experience: Experience, usable: Int64s) -> Tensors:
    parts: list[Any] = [*experience, usable]
    return dict(zip([*_NAMES, _USABLE], parts, strict=True))


def restored(tensors: Tensors, rollout: Rollout) -> tuple[Experience, Int64s] | None:
    """None if the state has none. Raises `ValueError` if it is not of such a rollout."""
    if _USABLE not in tensors:
        return None
    parts, usable = [tensors[name] for name in _NAMES], tensors[_USABLE]
    seen = rollout.inputs, rollout.masks, rollout.histories
    sources = *seen, rollout.actions, rollout.log_probs, rollout.log_probs, rollout.values
    rows = rollout.actions.size
    for name, part, source in zip(_NAMES, parts, sources, strict=True):
        if (part.shape, part.dtype) != ((rows, *source.shape[2:]), source.dtype):
            raise ValueError(f"{name} has the wrong shape or type")
    if usable.ndim != 1 or usable.dtype.kind != "i" or not ((usable >= 0) & (usable < rows)).all():
        raise ValueError(f"{_USABLE} does not list rows of the rollout")
    return Experience(*parts), usable
