"""A GRU over the last events, trained with sb3-contrib's MaskablePPO. Needs the `train` extra.

python training/train_sb3_recurrent.py --game vandatta
"""

from typing import Any

import numpy as np
import torch
import typer
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from vandtia_env import Features, evaluate
from vandtia_env.sb3 import CardVecEnv

EVENTS, WIDTH = 8, 32


class Recall(BaseFeaturesExtractor):
    """The game's features, some of them large counts, beside what a GRU makes of the history."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, spaces.flatdim(space["observation"]) + WIDTH)
        # A history's columns are the event, the seat, the move, the card and a number.
        sizes = space["history"].high[0].tolist()
        self.embeddings = nn.ModuleList(nn.Embedding(high + 1, WIDTH) for high in sizes)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)

    def forward(self, seen: dict[str, Tensor]) -> Tensor:
        columns = seen["history"].long().unbind(-1)
        events = sum(embed(it) for embed, it in zip(self.embeddings, columns, strict=True))
        return torch.cat([seen["observation"].log1p(), self.gru(events)[1][0]], dim=1)


class Player:
    """The model in the arena, which gives it the plain observation and the history it asks for."""

    name, batched, history = "recurrent", True, EVENTS

    def __init__(self, model: MaskablePPO, game: str, is_trained: bool) -> None:
        self.model, self.features, self.is_trained = model, Features(game), is_trained

    def act(self, observation: dict[str, Any]) -> Any:
        encoded = self.features.encode(observation["observation"], observation["action_mask"])
        seen = {
            "observation": encoded.features.astype(np.float32),
            "history": observation["history"],
        }
        actions, _ = self.model.predict(
            seen, deterministic=self.is_trained, action_masks=encoded.mask
        )
        return encoded.to_moves(actions)


def main(game: str = "vandatta", steps: int = 400_000, seed: int = 0, games: int = 4_000) -> None:
    torch.set_num_threads(1)
    # MaskablePPO asks the environment for the masks. An illegal move would raise.
    env = CardVecEnv(game, 256, history=EVENTS, features=True, skip_forced=True, max_moves=1_000)
    model = MaskablePPO(
        "MultiInputPolicy",
        env,
        n_steps=32,
        batch_size=512,
        n_epochs=1,
        learning_rate=lambda remaining: 2e-3 * remaining,
        gamma=1.0,  # With a discount, a policy that expects to lose learns to draw the game out.
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={
            "features_extractor_class": Recall,
            "net_arch": [128, 64],
            "activation_fn": nn.ReLU,
            "ortho_init": False,  # Its first values would be noise, far larger than the rewards.
        },
        seed=seed,
    )

    print("Before:", evaluate(Player(model, game, False), game=game, games=games, max_moves=1_000))
    model.learn(steps)
    print("After:", evaluate(Player(model, game, True), game=game, games=games, max_moves=1_000))


if __name__ == "__main__":
    typer.run(main)
