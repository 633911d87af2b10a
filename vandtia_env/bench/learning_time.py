"""How long a learner trains before it beats `greedy` by a set margin. Needs torch."""

import time
from statistics import median

import torch

from vandtia_env.arena.evaluation import evaluate
from vandtia_env.engine.game import Game
from vandtia_env.learning.config import Config, load_config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.sb3.learner import SB3Learner

TARGETS = {"vandtia": 0.65, "vandatta": 0.37}
"""Win rates at each game's default table."""
SEEDS = (0, 1, 2)
LIMIT = 180.0
"""In seconds, which is the default run's budget. The learners' rates fall to 0 over it."""
PEER_TUNING = {"vandtia": {"minibatch": 1024, "learning_rate": 1.5e-3, "epochs": 2}}
"""Where MaskablePPO reaches the target sooner than with its shipped config."""

_GAMES = 4_000
_FIRST_LOOK, _GROWTH = 1.0, 1.2


def measure(game: Game) -> dict[str, float | None]:
    torch.set_num_threads(1)
    peer = load_config(f"{game.name}-sb3").replace(ppo=PEER_TUNING.get(game.name))
    configs = {
        "self-play PPO": load_config(game.name),
        "MaskablePPO": peer.replace(network={"features": False}),
        "MaskablePPO on our features": peer,
    }
    return {name: _median_seconds(game, config) for name, config in configs.items()}


def _median_seconds(game: Game, config: Config) -> float | None:
    """None if most seeds are short of the target at the limit."""
    config = config.replace(threads=1, device="cpu")
    _learner(config).iterate(0.0)  # Compiling is not training.
    seconds = median(_seconds(game, config.replace(seed=seed)) for seed in SEEDS)
    return seconds if seconds < float("inf") else None


def _seconds(game: Game, config: Config) -> float:
    """The clock stands still during each look, which comes a fifth later than the last."""
    learner, spent, next_look = _learner(config), 0.0, _FIRST_LOOK
    while spent < LIMIT:
        began_at = time.perf_counter()
        learner.iterate(spent / LIMIT)
        spent += time.perf_counter() - began_at
        if spent >= min(next_look, LIMIT):
            next_look = spent * _GROWTH
            saved = learner.saved_agent(config.network.temperature, config.network.epsilon, {})
            agent = learner.player(saved, config.algorithm)
            result = evaluate(agent, game=game, games=_GAMES, seed=config.seed, max_moves=1_000)
            if result.win_rate >= TARGETS[game.name]:
                return spent
    return float("inf")


def _learner(config: Config) -> Learner:
    return SB3Learner(config) if config.algorithm == "sb3" else SelfPlay(config, ProcessGroup())
