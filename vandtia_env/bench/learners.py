"""Our learner, vector environment and inference, and those of Stable-Baselines3. Needs torch."""

import time
from contextlib import ExitStack
from functools import partial
from itertools import cycle, pairwise
from statistics import median
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torch import Tensor, nn

from vandtia_env.agents.loading import load_agent
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.arena.evaluation import evaluate
from vandtia_env.bench.environments import PLAYERS, Work
from vandtia_env.engine.game import Game
from vandtia_env.envs.batch import Batch
from vandtia_env.learning.config import Config, NetworkSettings, load_config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.machine import torch_threads
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup, assemble
from vandtia_env.learning.workers import Leader
from vandtia_env.sb3.learner import SB3Learner, shared_layers
from vandtia_env.sb3.vec_env import CardVecEnv


class PlainMLP(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        widths = [inputs, *NetworkSettings().hidden]
        layers = ((nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(widths))
        self.body = nn.Sequential(*(part for layer in layers for part in layer))
        self.policy, self.value = nn.Linear(widths[-1], actions), nn.Linear(widths[-1], 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(x)
        return self.policy(hidden), self.value(hidden)


def _default_run(game: Game, threads: int) -> Config:
    """It learns from every decision, as the peer does."""
    ppo = {"sample_share": 1}
    return load_config(game.name).replace(players=2, threads=threads, device="cpu", ppo=ppo)


def self_play(game: Game, threads: int) -> Work:
    return _iterations(_default_run(game, threads), ProcessGroup())


def own_module(game: Game) -> Work:
    return _iterations(_default_run(game, 1).replace(network={"module": PlainMLP}), ProcessGroup())


def _iterations(config: Config, members: ProcessGroup) -> Work:
    learner = SelfPlay(config, members)
    leader = Leader(config, members, learner)

    def work() -> int:
        torch.set_num_threads(torch_threads(config, members.size, members.local_size))
        before = learner.steps
        leader.iterate(0.0)
        return learner.steps - before

    return work


def two_workers(game: Game, stack: ExitStack) -> Work:
    return _iterations(_default_run(game, 1), stack.enter_context(assemble(workers=2)))


def maskable_ppo(game: Game, threads: int) -> Work:
    """With the network, batch and epochs of our default run, against the cheap `greedy`."""
    config = _default_run(game, threads)
    model = MaskablePPO(
        "MlpPolicy",
        CardVecEnv(game, config.ppo.games, players=2, seed=0),
        n_steps=config.ppo.rollout,
        batch_size=config.ppo.minibatch,
        n_epochs=config.ppo.epochs,
        policy_kwargs=shared_layers(config.network.hidden),
        device="cpu",
    )
    model.set_logger(Logger(folder=None, output_formats=[]))

    def work() -> int:
        torch.set_num_threads(threads)
        before = model.num_timesteps
        model.learn(1, reset_num_timesteps=False)
        return model.num_timesteps - before

    return work


def native_vec_env(game: Game, size: int) -> Work:
    return _vec_env_loop(game, CardVecEnv(game, size, players=PLAYERS))


def dummy_vec_env(game: Game, size: int) -> Work:
    make = partial(gymnasium.make, f"vandtia_env/{game.name.capitalize()}-v0", players=PLAYERS)
    return _vec_env_loop(game, DummyVecEnv([make] * size))


def _vec_env_loop(game: Game, env: VecEnv) -> Work:
    """The masks are fetched as MaskablePPO fetches them, and our `random` picks the moves."""
    player = load_agent("random", game=game, seed=0)
    env.seed(0)
    env.reset()
    unread = np.zeros((env.num_envs, game.layout.size), np.int8)

    def work() -> int:
        masks = np.stack(env.env_method("action_masks"))
        env.step(player.choose(unread, masks.view(np.int8)))
        return env.num_envs

    return work


def champion_act(game: Game) -> Work:
    champion, situations = load_agent("champion", game=game, seed=0), cycle(_choices(game))

    def work() -> int:
        for _ in range(100):
            champion.act(next(situations))
        return 100

    return work


def sb3_predict(game: Game) -> Work:
    champion = load_agent("champion", game=game)
    assert isinstance(champion, NetworkAgent)
    hidden = [len(layer.bias) for layer in champion.network.hidden]
    model = MaskablePPO(
        "MlpPolicy", CardVecEnv(game, 1), policy_kwargs=shared_layers(hidden), device="cpu"
    )
    situations = cycle(
        (seen["observation"].astype(np.float32), seen["action_mask"].astype(np.bool_))
        for seen in _choices(game)
    )

    def work() -> int:
        torch.set_num_threads(1)
        for _ in range(100):
            observation, mask = next(situations)
            model.predict(observation, action_masks=mask)
        return 100

    return work


def _choices(game: Game) -> list[dict[str, Any]]:
    """Observations with several legal moves, since our agent would not think about a forced one."""
    games = Batch(game, 1_000, seed=0, players=PLAYERS)
    result = games.reset()
    for _ in range(40):
        games.step(games.sample())
    pairs = zip(result.observation, result.action_mask, strict=True)
    return [{"observation": seen, "action_mask": mask} for seen, mask in pairs if mask.sum() > 1]


SEEDS = (0, 1, 2)
LIMIT = 180.0
"""In seconds, which is the default run's budget. The learners' rates fall to 0 over it."""

_GAMES = 4_000
_FIRST_LOOK, _GROWTH = 1.0, 1.2


def measure(game: Game) -> dict[str, float | None]:
    torch.set_num_threads(1)
    shipped = {path.stem: path for path in game.configs}
    peer = load_config(shipped.get(f"{game.name}-sb3-quick", f"{game.name}-sb3"))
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
            if result.win_rate >= (game.learning_target or 1):
                return spent
    return float("inf")


def _learner(config: Config) -> Learner:
    return SB3Learner(config) if config.algorithm == "sb3" else SelfPlay(config, ProcessGroup())
