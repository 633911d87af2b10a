"""Stable-Baselines3's MaskablePPO, against greedy and its own past. Needs the `train` extra.

python training/train_sb3.py --game vandatta
"""

from pathlib import Path

import torch
import typer
from sb3_contrib import MaskablePPO

from vandtia_env import evaluate
from vandtia_env.sb3 import CardVecEnv, SelfPlayCallback, checkpoint_of


def main(game: str = "vandtia", steps: int = 1_000_000, seed: int = 0, games: int = 4_000) -> None:
    # MaskablePPO asks the environment for the masks. An illegal move would raise.
    env = CardVecEnv(game, 256, skip_forced=True, max_moves=1_000, illegal="raise")
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=512,
        n_epochs=1,
        learning_rate=lambda remaining: 2e-3 * remaining,
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 64], "activation_fn": torch.nn.ReLU},
        seed=seed,
    )

    print("Before:", evaluate(checkpoint_of(model).agent(temperature=1), game=game, games=games))
    model.learn(steps, SelfPlayCallback(every=100_000, size=2, keep=["greedy", "greedy"]))
    Path("runs").mkdir(exist_ok=True)
    model.save(path := f"runs/{game}-sb3.zip")
    print("After:", evaluate(path, game=game, games=games))


if __name__ == "__main__":
    typer.run(main)
