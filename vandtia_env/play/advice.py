"""What an agent thinks of each legal move."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent, ScriptedAgent, Turns, new_episodes
from vandtia_env.engine.history import WIDTH
from vandtia_env.engine.state import Options
from vandtia_env.envs.records import retrace
from vandtia_env.play.chances import outlook
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.arrays import Int8s, Int16s

_TRIALS, _TRIALS_IF_SLOW = 2_000, 32


class Advice(NamedTuple):
    agent: str
    moves: list[tuple[str, float]]
    """Every legal move with its probability, the likeliest first."""
    value: float | None
    """The reward that the agent expects, if it estimates one. It is within what the table pays."""


def advise(
    agent: Agent, options: Options, observations: Int8s, mask: Int8s, history: Int16s | None = None
) -> Advice:
    """The agent's view, averaged over observations that are equally likely and share one mask.

    An agent that has no `assess` is asked to choose many times.
    """
    trials = _TRIALS if isinstance(agent, ScriptedAgent) else _TRIALS_IF_SLOW
    count = len(observations) if hasattr(agent, "assess") else trials
    rows = np.resize(observations, (count, observations.shape[1]))
    past = np.zeros((agent.history, WIDTH), np.int16) if history is None else history
    turns = Turns(rows, np.tile(mask, (count, 1)), np.tile(past, (count, 1, 1)))
    if not hasattr(agent, "assess"):
        chosen = agent.decide_once(turns if agent.history else turns._replace(history=None))
        return _ranked(agent, turns, np.bincount(chosen, minlength=len(mask)) / count)
    seen = {"observation": rows, "action_mask": turns.masks, "history": turns.history}
    probabilities, values = agent.assess(seen)
    value = float(np.clip(np.mean(values), *options.reward_range))
    return _ranked(agent, turns, probabilities.mean(axis=0), value)


def hint(adviser: Agent, playing: SingleGame) -> Advice:
    """Advice for the seat on turn. An adviser that remembers first sees its earlier turns."""
    adviser.check_table(playing.options)
    seat, length = playing.turn, adviser.history
    if not adviser.remembers:
        history = playing.history_array(seat, length) if length else None
        return advise(adviser, playing.options, playing.observation[None], playing.mask, history)

    episode = new_episodes(1)
    try:
        for then, _ in retrace(playing):
            if then.turn == seat:
                past = then.history_array(seat, length)[None] if length else None
                turns = Turns(then.observation[None], then.mask[None], past, episode)
                chosen = adviser.decide(turns)
    finally:
        adviser.forget(int(episode[0]))
    return _ranked(adviser, turns, np.bincount(chosen, minlength=len(playing.mask)))


def _ranked(agent: Agent, turns: Turns, shares: NDArray[Any], value: float = np.nan) -> Advice:
    names = agent.version_of(turns.observations, turns.masks).moves
    legal = sorted(np.flatnonzero(turns.masks[0]), key=lambda action: -shares[action])
    moves = [(names[action], round(float(shares[action]), 4)) for action in legal]
    return Advice(agent.name, moves, round(value, 4) if np.isfinite(value) else None)


def advice_as_text(
    advice: Advice, options: Options, language: str = "en", label: Callable[[str], str] = str
) -> str:
    moves = [(label(move), share) for move, share in advice.moves]
    width = max(len(move) for move, _ in moves)
    lines = [f"  {move:{width}}  {share:6.1%}" for move, share in moves]
    estimate = [] if advice.value is None else [outlook(advice.value, options, language)]
    return "\n".join(lines + estimate)
