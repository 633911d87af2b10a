"""A user's potential, for potential-based shaping (Ng, Harada and Russell, 1999)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vandtia_env.arrays import Floats, Int8s
from vandtia_env.errors import ConfigError, brief
from vandtia_env.learning.references import at_home, load_function
from vandtia_env.user_code import call_user_code

Potential = Callable[[Int8s], Floats]
"""From observations, a row each, to a number for each."""


def load_potential(reference: Any) -> Potential | None:
    """The function that a config's `shaping` stands for, with its answers checked."""
    if reference is None:
        return None
    function = load_function(reference, "shaping")

    def potential(observations: Int8s) -> Floats:
        with at_home(reference):
            answer = call_user_code("the shaping potential", function, observations.copy())
        return _checked(answer, len(observations))

    return potential


def _checked(answer: Any, count: int) -> Floats:
    try:
        with np.errstate(over="ignore"):
            potentials = np.asarray(answer, np.float32)
    except (TypeError, ValueError, RuntimeError):
        raise ConfigError(f"shaping: the potential gave {brief(answer)}, not numbers") from None
    if potentials.shape not in ((count,), (count, 1)):
        raise ConfigError(
            f"shaping: the potential must give a number for each of its {count} observations, "
            f"but gave the shape {potentials.shape}"
        )
    if not np.isfinite(potentials).all():
        raise ConfigError("shaping: the potential gave NaN or infinity")
    return potentials.ravel()
