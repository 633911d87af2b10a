"""How long a learner trains before it beats `greedy` by a set margin. Needs torch."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from vandtia_env.agents.base import Agent
from vandtia_env.arena.evaluation import evaluate
from vandtia_env.engine.game import Game
from vandtia_env.learning.config import load_config
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.sb3 import CardVecEnv, checkpoint_of

TARGETS = {"vandtia": 0.65, "vandatta": 0.37}
"""Win rates at each game's default table."""
SEEDS = (0, 1, 2)
LIMIT = 180.0
"""In seconds, which is the default run's budget. Both learners' rates fall to 0 over it."""

_GAMES = 4_000
_FIRST_LOOK, _GROWTH = 1.0, 1.2

Training = tuple[Callable[[float], object], Callable[[], Agent]]
"""Learns for a moment, given the spent share of the limit; and gives the agent as it is."""
Start = Callable[[Game, int], Training]


def measure(game: Game) -> dict[str, float | None]:
    return {name: _median_seconds(game, start) for name, start in LEARNERS.items()}


def _median_seconds(game: Game, start: Start) -> float | None:
    """None if most seeds are short of the target at the limit."""
    torch.set_num_threads(1)
    start(game, len(SEEDS))[0](0.0)  # Compiling is not training.
    seconds = median(_seconds(game, start, seed) for seed in SEEDS)
    return seconds if seconds < float("inf") else None


def _seconds(game: Game, start: Start, seed: int) -> float:
    """The clock stands still during each look, which comes a fifth later than the last."""
    (learn, agent), spent, next_look = start(game, seed), 0.0, _FIRST_LOOK
    while spent < LIMIT:
        began_at = time.perf_counter()
        learn(spent / LIMIT)
        spent += time.perf_counter() - began_at
        if spent >= min(next_look, LIMIT):
            next_look = spent * _GROWTH
            result = evaluate(agent(), game=game, games=_GAMES, seed=seed, max_moves=1_000)
            if result.win_rate >= TARGETS[game.name]:
                return spent
    return float("inf")


def self_play(game: Game, seed: int) -> Training:
    config = load_config(game.name).replace(seed=seed, threads=1, device="cpu")
    learner, network = SelfPlay(config, ProcessGroup()), config.network

    def agent() -> Agent:
        return learner.player(learner.saved_agent(network.temperature, network.epsilon, {}), "ours")

    return learner.iterate, agent


def maskable_ppo(game: Game, seed: int, features: bool = False, rate: float = 3e-3) -> Training:
    """It trains against `greedy` itself, on the batched form of the Gymnasium environment."""
    env = CardVecEnv(game, 256, skip_forced=True, max_moves=1_000, features=features)
    progress = [0.0]
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=512,
        n_epochs=1,
        learning_rate=lambda _: rate * (1 - progress[0]),
        gamma=1.0,
        gae_lambda=0.7,
        ent_coef=0.02,
        policy_kwargs={"net_arch": [128, 64], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(folder=None, output_formats=[]))

    def learn(share: float) -> None:
        progress[0] = share
        model.learn(1, reset_num_timesteps=False)

    return learn, lambda: checkpoint_of(model).agent(temperature=0.5, seed=seed)


LEARNERS: dict[str, Start] = {
    "self-play PPO": self_play,
    "MaskablePPO": maskable_ppo,
    "MaskablePPO on our features": partial(maskable_ppo, features=True),
}
