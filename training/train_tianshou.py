"""Tianshou's PPO on the Gymnasium environment, against greedy. Needs the `tianshou` extra.

python training/train_tianshou.py --game vandatta
"""

from typing import Any

import gymnasium
import numpy as np
import torch
import typer
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

from vandtia_env import MaskInObservation, evaluate

GAMES, ROLLOUT = 64, 64


class Critic(torch.nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = MLP(input_dim=inputs, output_dim=1, hidden_sizes=[128, 64])

    def forward(self, seen: Any) -> torch.Tensor:
        return self.layers(seen["observation"])


class MaskedActor(torch.nn.Module):
    """Tianshou's PPO ignores masks, so the actor applies them. With `act`, it is an agent too."""

    batched = True

    def __init__(self, inputs: int, moves: int) -> None:
        super().__init__()
        self.layers = MLP(input_dim=inputs, output_dim=moves, hidden_sizes=[128, 64])

    def forward(self, seen: Any, state: None = None, info: Any = None) -> tuple[torch.Tensor, None]:
        forbidden = torch.as_tensor(seen["action_mask"]) == 0
        return self.layers(seen["observation"]).masked_fill(forbidden, -1e9), state

    @torch.no_grad()
    def act(self, observation: dict[str, Any]) -> Any:
        return self(observation)[0].softmax(dim=1).multinomial(1).numpy()


def main(game: str = "vandtia", steps: int = 400_000, seed: int = 0, games: int = 4_000) -> None:
    def make_env() -> MaskInObservation:
        name = f"vandtia_env/{game.capitalize()}-v0"
        return MaskInObservation(gymnasium.make(name, max_moves=1_000, illegal="raise"))

    torch.manual_seed(seed)
    np.random.seed(seed)
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(seed * GAMES)
    inputs, moves = envs.observation_space[0].shape[0], envs.action_space[0]  # Unwrapped.
    actor = MaskedActor(inputs, moves.n)
    algorithm = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=moves),
        critic=Critic(inputs),
        optim=AdamOptimizerFactory(lr=1e-3),
        gae_lambda=0.85,
        max_grad_norm=0.5,
        max_batchsize=GAMES * ROLLOUT,
    )

    print("Before:", evaluate(actor, game=game, games=games))
    collector = Collector(algorithm, envs, VectorReplayBuffer(GAMES * ROLLOUT, GAMES))
    algorithm.run_training(
        OnPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=GAMES * ROLLOUT,
            update_step_num_repetitions=2,
            batch_size=512,
            verbose=False,
            show_progress=False,
        )
    )
    print("After:", evaluate(actor, game=game, games=games))


if __name__ == "__main__":
    typer.run(main)
