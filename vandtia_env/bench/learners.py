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
from gymnasium.envs.registration import EnvSpec
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torch import Tensor, nn

from vandtia_env.agents.loading import load_agent
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.arena.evaluation import evaluate
from vandtia_env.bench.environments import Work, seats, under_way
from vandtia_env.engine.game import Game
from vandtia_env.envs.seat import SeatEnv
from vandtia_env.learning.config import Config, NetworkSettings, load_config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.machine import torch_threads
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup, assemble
from vandtia_env.learning.workers import Leader
from vandtia_env.sb3.learner import SB3Learner, shared_layers
from vandtia_env.sb3.vec_env import CardVecEnv

LIMIT = 180.0
"""Seconds to reach the target, as in the default run. The learners' rates fall to 0 over it."""

_SEEDS = (0, 1, 2)
_GAMES = 4_000
_FIRST_LOOK, _GROWTH = 1.0, 1.2


class _PlainMLP(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        widths = [inputs, *NetworkSettings().hidden]
        layers = ((nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(widths))
        self.body = nn.Sequential(*(part for layer in layers for part in layer))
        self.policy, self.value = nn.Linear(widths[-1], actions), nn.Linear(widths[-1], 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(x)
        return self.policy(hidden), self.value(hidden)


def self_play(
    game: Game, stack: ExitStack, threads: int = 1, workers: int = 1, module: bool = False
) -> Work:
    """With `module`, the network is a plain torch module, as a user's own is."""
    config = _default_run(game, threads)
    if module:
        config = config.replace(network={"module": _PlainMLP})
    members = stack.enter_context(assemble(workers))
    learner = SelfPlay(config, members)
    leader = Leader(config, members, learner)

    def work() -> int:
        torch.set_num_threads(torch_threads(config, members.size, members.local_size))
        before = learner.steps
        leader.iterate(0.0)
        return learner.steps - before

    return work


def maskable_ppo(game: Game, threads: int) -> Work:
    """With the network, batch and epochs of our default run, against a cheap scripted player."""
    config = _default_run(game, threads)
    model = MaskablePPO(
        "MlpPolicy",
        CardVecEnv(game, config.ppo.games, players=seats(game, 2), seed=0),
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
    return _vec_env_loop(game, CardVecEnv(game, size, players=seats(game)))


def dummy_vec_env(game: Game, size: int) -> Work:
    """Of our Gymnasium environment, in the wrappers that `gymnasium.make` puts round it."""
    spec = EnvSpec(game.id, partial(SeatEnv, game))
    make = partial(gymnasium.make, spec, players=seats(game))
    return _vec_env_loop(game, DummyVecEnv([make] * size))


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


def seconds_to_target(game: Game) -> dict[str, float | None]:
    """For each learner. The peer has the config `GAME-sb3-quick`, or else `GAME-sb3`."""
    torch.set_num_threads(1)
    ours, shipped = load_config(game.name), {path.stem: path for path in game.configs}
    tuned = shipped.get(f"{game.name}-sb3-quick") or shipped.get(f"{game.name}-sb3")
    peer = load_config(tuned) if tuned else ours.replace(algorithm="sb3")
    configs = {"self-play PPO": ours, "MaskablePPO": peer.replace(network={"features": False})}
    if game.features:
        configs["MaskablePPO on our features"] = peer
    return {name: _median_seconds(game, config) for name, config in configs.items()}


def _default_run(game: Game, threads: int) -> Config:
    """It learns from every decision, as the peer does."""
    config = load_config(game.id).replace(players=seats(game, 2), ppo={"sample_share": 1})
    return config.replace(threads=threads, device="cpu")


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


def _choices(game: Game) -> list[dict[str, Any]]:
    """Observations with several legal moves, since our agent would not think about a forced one."""
    games = under_way(game, 1_000, moves=39)
    result = games.step(games.sample())
    pairs = zip(result.observation, result.action_mask, strict=True)
    return [{"observation": seen, "action_mask": mask} for seen, mask in pairs if mask.sum() > 1]


def _median_seconds(game: Game, config: Config) -> float | None:
    """None if most seeds are short of the target at the limit."""
    config = config.replace(threads=1, device="cpu")
    _learner(config).iterate(0.0)  # Compiling is not training.
    seconds = median(_seconds(game, config.replace(seed=seed)) for seed in _SEEDS)
    return seconds if seconds < float("inf") else None


def _seconds(game: Game, config: Config) -> float:
    """The clock stands still during each look, which comes a fifth later than the last."""
    assert game.learning_target is not None
    learner, spent, next_look = _learner(config), 0.0, _FIRST_LOOK
    while spent < LIMIT:
        began_at = time.perf_counter()
        learner.iterate(spent / LIMIT)
        spent += time.perf_counter() - began_at
        if spent >= min(next_look, LIMIT):
            next_look = spent * _GROWTH
            saved = learner.saved_agent(config.network.temperature, config.network.epsilon, {})
            agent = learner.player(saved, config.algorithm)
            look = evaluate(agent, game=game, games=_GAMES, seed=config.seed, max_moves=1_000)
            if look.win_rate >= game.learning_target:
                return spent
    return float("inf")


def _learner(config: Config) -> Learner:
    return SB3Learner(config) if config.algorithm == "sb3" else SelfPlay(config, ProcessGroup())
