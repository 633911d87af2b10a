"""Starting the learners. The leader gives orders, and the others follow them and write nothing."""

import pickle
import sys
from dataclasses import fields
from enum import Enum, auto

import cloudpickle  # type: ignore[import-untyped]
import torch

from vandtia_env.engine import registry
from vandtia_env.engine.game import Game
from vandtia_env.errors import InputError, RunError, printable
from vandtia_env.learning.budget import Interrupts
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import DivergenceError, Learner, Metrics, SavedAgent, State
from vandtia_env.learning.machine import check_memory, reporting_memory_faults, torch_threads
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup, WorkerLostError, join_leader
from vandtia_env.support.extras import plugins
from vandtia_env.support.user_code import is_from_user_code, own_traceback


def start_learner(config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> Learner:
    """It talks to no other worker until it iterates."""
    check_memory(config, group.local_size)
    torch.set_num_threads(torch_threads(config, group.size, group.local_size))
    if config.algorithm == "selfplay":
        return SelfPlay(config, group, init)
    return plugins[config.algorithm]()(config, init)


class Order(Enum):
    ITERATE = auto()
    SEND_GAMES = auto()
    STOP = auto()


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
            group.broadcast((_pickled(config), state or learner.state()))

    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        self.group.broadcast((Order.ITERATE, progress, length))
        metrics = self.learner.iterate(progress, length)
        self.workers_signal = max(self.group.gather(0))
        return metrics

    def state(self) -> State:
        """With every worker's games."""
        self.group.broadcast((Order.SEND_GAMES, 0.0, None))
        tensors, data = self.learner.state()
        games = [part for own in self.group.gather(data["games"]) for part in own]
        return State(tensors, data | {"games": games})

    def stop(self) -> None:
        self.group.broadcast((Order.STOP, 0.0, None))
        self.learner.close()


def _pickled(config: Config) -> bytes:
    """The config that the user gave the leader, with any functions and agents of theirs in it, and
    the parts of a game that they have registered."""
    game = registry.find_game(config.game)
    parts = {part.name: getattr(game, part.name) for part in fields(game) if part.init}
    is_built_in = game.name in registry.built_in
    if not is_built_in and any(part is sys.modules["__main__"] for part in parts.values()):
        raise RunError(f"workers must import {game.title}; put it in a module, not in the script")
    try:
        return cloudpickle.dumps((config, None if is_built_in else parts))
    except (pickle.PicklingError, TypeError, RuntimeError) as fault:
        raise RunError(
            f"your model, potential or agent cannot be copied to the workers ({fault}); "
            "name it as file.py:name, so that each makes its own"
        ) from None


def serve(group: ProcessGroup) -> None:
    with Interrupts(is_quiet=True) as interrupts:
        pickled, state = group.broadcast((b"", State({}, {})))
        config, game_parts = pickle.loads(pickled)
        if game_parts:
            registry.add(Game(**game_parts))
        learner = start_learner(config, group)
        learner.restore(state)
        while True:
            order, progress, length = group.broadcast((Order.STOP, 0.0, None))
            if order is Order.ITERATE:
                learner.iterate(progress, length)
                group.gather(interrupts.signal)
            elif order is Order.SEND_GAMES:
                group.gather(learner.state().data["games"])
            else:
                learner.close()
                return


def main() -> None:
    """A worker that `--workers` has started. It reports the faults that the leader cannot know."""
    try:
        with join_leader() as group, reporting_memory_faults():
            serve(group)
    except (WorkerLostError, KeyboardInterrupt, DivergenceError):
        sys.exit(1)
    except Exception as fault:
        if not (is_from_user_code(fault) or isinstance(fault, InputError)):
            raise
        cause = own_traceback(fault) if is_from_user_code(fault) else str(fault)
        sys.exit(printable(f"error in a worker: {cause}", keep="\n"))
