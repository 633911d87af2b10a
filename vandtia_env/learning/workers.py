"""Starting the learners. The leader gives orders, and the others follow them and write nothing."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import torch

from vandtia_env.agents.loading import SavedAgent
from vandtia_env.engine.game import Game, add_game, code_names, find_game, imported_game
from vandtia_env.errors import InputError, RunError, printable
from vandtia_env.learning.budget import Interrupts
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import DivergenceError, Learner, Metrics, State
from vandtia_env.learning.machine import check_memory, reporting_memory_faults, torch_threads
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup, WorkerLostError, join_leader
from vandtia_env.support.extras import built_in, plugins
from vandtia_env.support.user_code import is_from_user_code, own_traceback

_ITERATE, _SEND_GAMES = "iterate", "send games"


def start_learner(config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> Learner:
    """It talks to no other worker until it iterates."""
    check_memory(config, group.local_size)
    torch.set_num_threads(torch_threads(config, group.size, group.local_size))
    if config.algorithm == "selfplay":
        return SelfPlay(config, group, init)
    return plugins[config.algorithm]()(config, init)


class Leader:
    """Starts the others from `state`, or else from a copy of its own learner."""

    def __init__(
        self, config: Config, group: ProcessGroup, learner: Learner, state: State | None = None
    ) -> None:
        self.group = group
        self.learner = learner
        self.workers_signal = 0
        """A signal that one of the others has got."""
        if group.size > 1:
            game = _pickled(_way_to_import(find_game(config.game)))
            group.broadcast((game, _pickled(config), state or learner.state()))

    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        self.group.broadcast((_ITERATE, progress, length))
        metrics = self.learner.iterate(progress, length)
        self.workers_signal = max(self.group.gather(0))
        return metrics

    def state(self) -> State:
        """With every worker's games."""
        self.group.broadcast((_SEND_GAMES,))
        tensors, data = self.learner.state()
        games = [part for own in self.group.gather(data["games"]) for part in own]
        return State(tensors, data | {"games": games})

    def stop(self) -> None:
        self.group.broadcast(None)
        self.learner.close()


def serve(group: ProcessGroup) -> None:
    """Follow the leader's orders until there are no more."""
    with reporting_memory_faults(), Interrupts(is_quiet=True) as interrupts:
        import_game, config, state = group.broadcast()
        pickle.loads(import_game)()  # First, since an agent in the config refers to its game.
        learner = start_learner(pickle.loads(config), group)
        learner.restore(state)
        for order, *arguments in iter(group.broadcast, None):
            if order == _ITERATE:
                learner.iterate(*arguments)
                group.gather(interrupts.signal)
            else:
                group.gather(learner.state().data["games"])
        learner.close()


def main() -> None:
    """A worker that `--workers` has started. It reports the faults that the leader cannot know."""
    try:
        with join_leader() as group:
            serve(group)
    except (WorkerLostError, KeyboardInterrupt, DivergenceError):
        sys.exit(1)
    except Exception as fault:
        if not (is_from_user_code(fault) or isinstance(fault, InputError)):
            raise
        cause = own_traceback(fault) if is_from_user_code(fault) else str(fault)
        sys.exit(printable(f"error in a worker: {cause}", keep="\n"))


def _way_to_import(game: Game) -> Callable[[], Any]:
    """For a worker: as the leader did, or else from the parts that a user has registered."""
    if game in code_names or game.name in built_in:
        return partial(imported_game, code_names.get(game, game.id))
    parts = {part.name: getattr(game, part.name) for part in fields(game) if part.name != "extends"}
    if any(part is sys.modules["__main__"] for part in parts.values()):
        raise RunError(f"workers must import {game.title}; put it in a module, not in the script")
    older = game.extends and _way_to_import(game.extends)
    return lambda: add_game(Game(**parts, extends=older and find_game(older())))


def _pickled(value: object) -> bytes:
    """With any functions and agents that the user gave the leader."""
    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError, RuntimeError) as fault:
        raise RunError(
            f"your model, potential or agent cannot be copied to the workers ({fault}); "
            "name it as file.py:name, so that each makes its own"
        ) from None
