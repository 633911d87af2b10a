"""What an agent thinks of each legal move."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.arrays import Int8s
from vandtia_env.display.words import phrase
from vandtia_env.envs.core.single import SingleGame

_TRIALS, _TRIALS_IF_SLOW = 2_000, 32


class Advice(NamedTuple):
    agent: str
    moves: list[tuple[str, float]]
    """Every legal move with its probability, the likeliest first."""
    value: float | None
    """The reward that the agent expects, if it estimates one."""


def advise(agent: Agent, observations: Int8s, mask: Int8s) -> Advice:
    """The agent's view, averaged over observations that are equally likely and share one mask.

    An agent that has no `assess` is asked to choose many times.
    """
    if hasattr(agent, "assess"):
        masks = np.tile(mask, (len(observations), 1))
        probabilities, values = agent.assess({"observation": observations, "action_mask": masks})
        shares, value = probabilities.mean(axis=0), float(np.mean(values))
    else:
        count = _TRIALS_IF_SLOW if agent.is_slow else _TRIALS
        trials = np.resize(observations, (count, observations.shape[1]))
        chosen = agent.choose(trials, np.tile(mask, (count, 1)))
        shares, value = np.bincount(chosen, minlength=len(mask)) / count, np.nan
    legal = sorted(np.flatnonzero(mask), key=lambda action: -shares[action])
    moves = [(agent.game.moves[action], round(float(shares[action]), 4)) for action in legal]
    return Advice(agent.name, moves, round(value, 4) if np.isfinite(value) else None)


def hint(adviser: Agent, playing: SingleGame) -> Advice:
    """Advice for the seat on turn."""
    observation, mask = playing.observe(playing.turn)
    return advise(adviser, observation[None], mask)


def advice_as_text(advice: Advice, language: str = "en", label: Callable[[str], str] = str) -> str:
    moves = [(label(move), share) for move, share in advice.moves]
    width = max(len(move) for move, _ in moves)
    lines = [f"  {move:{width}}  {share:6.1%}" for move, share in moves]
    estimate = [] if advice.value is None else [phrase("expected", language, value=advice.value)]
    return "\n".join(lines + estimate)
