"""RLlib's PPO on the Gymnasium environment, against greedy.

It needs the `rllib` extra, in a virtual environment of its own: RLlib pins an older Gymnasium.

    python training/train_rllib.py --game vandatta
"""

import os

# Ray reads these when it is imported. Without clusters, it takes 127.0.0.1 for its address.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

from typing import Any
from unittest import mock

import gymnasium
import ray
import torch
import typer
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import nn

from vandtia_env import MaskInObservation, evaluate

GAMES, ROLLOUT = 64, 64


def start_ray() -> None:
    """On loopback alone. Even with the dashboard and usage statistics off, Ray would start the
    dashboard's process, which asks cloud metadata addresses where it runs. No option stops that."""
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init(address="local", include_dashboard=False, num_cpus=1, object_store_memory=2**27)


def network(inputs: int, outputs: int) -> nn.Module:
    hidden = [nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """A policy that applies the masks, and a critic. With `act`, it is an agent too."""

    batched = True

    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.policy, self.critic = network(inputs, self.action_space.n), network(inputs, 1)

    def logits(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.policy(seen["observation"].float()).masked_fill(seen["action_mask"] == 0, -1e9)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, torch.Tensor]:
        return {Columns.ACTION_DIST_INPUTS: self.logits(batch[Columns.OBS])}

    def compute_values(self, batch: dict[str, Any], embeddings: None = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)

    @torch.no_grad()
    def act(self, observation: dict[str, Any]) -> Any:
        seen = {key: torch.as_tensor(value) for key, value in observation.items()}
        return self.logits(seen).softmax(dim=1).multinomial(1).numpy()


def configure(game: str, seed: int) -> PPOConfig:
    def make_env(_: object) -> MaskInObservation:
        name = f"vandtia_env:vandtia_env/{game.capitalize()}-v0"
        return MaskInObservation(gymnasium.make(name, max_moves=1_000, illegal="raise"))

    ray.tune.register_env(game, make_env)
    return (
        PPOConfig()
        .environment(game, disable_env_checking=True)  # The check would play without the masks.
        .env_runners(num_env_runners=0, num_envs_per_env_runner=GAMES)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(
            train_batch_size_per_learner=GAMES * ROLLOUT,
            minibatch_size=512,
            num_epochs=3,
            lr=1e-3,
            lambda_=0.85,
            clip_param=0.2,
            entropy_coeff=0.01,
            use_kl_loss=False,
            grad_clip=0.5,
        )
        .debugging(seed=seed)
    )


def main(game: str = "vandtia", steps: int = 200_000, seed: int = 0, games: int = 4_000) -> None:
    start_ray()
    algorithm = configure(game, seed).build_algo()
    print("Before:", evaluate(algorithm.get_module(), game=game, games=games))
    for _ in range(0, steps, GAMES * ROLLOUT):
        algorithm.train()
    print("After:", evaluate(algorithm.get_module(), game=game, games=games))
    algorithm.stop()
    ray.shutdown()


if __name__ == "__main__":
    typer.run(main)
