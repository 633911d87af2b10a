"""Our learner, vector environment and inference, and those of Stable-Baselines3. Needs torch."""

from contextlib import ExitStack
from functools import partial
from itertools import cycle
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from vandtia_env.agents.loading import load_agent
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.bench.environments import PLAYERS
from vandtia_env.bench.plain_module import PlainMLP
from vandtia_env.bench.timing import Work
from vandtia_env.engine.game import Game
from vandtia_env.envs.batch import Batch
from vandtia_env.learning.config import Config, load_config
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.runtime.launch import assemble
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.runtime.threads import torch_threads
from vandtia_env.learning.runtime.worker import Leader
from vandtia_env.sb3.learner import shared_layers
from vandtia_env.sb3.vec_env import CardVecEnv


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
