"""Learns where the unseen cards are in two-player Vändtia, and searches with that. Needs `train`.

python training/learn_belief.py
"""

from typing import Any

import numpy as np
import torch
import typer
from torch import Tensor, nn

from vandtia_env import SearchAgent, evaluate, load_agent, vandtia_v0

CARDS = len(vandtia_v0.CARDS)


class Belief(nn.Sequential):
    """For each rank, the log-odds that an unseen card of it is in the other's hand."""

    def __init__(self) -> None:
        super().__init__(nn.Linear(vandtia_v0.LAYOUT.size, 128), nn.ReLU(), nn.Linear(128, CARDS))

    def logits(self, observations: Any) -> Tensor:
        return self(torch.as_tensor(observations).float() / 4)

    def weights(self, observations: Any) -> Any:
        """Rows by players by cards. The observer's own are not read."""
        odds = self.logits(observations).detach().exp().numpy()
        return np.stack([np.ones_like(odds), odds], axis=1)


def hidden_hands(hidden: Any) -> Any:
    return vandtia_v0.HIDDEN.decode(hidden)["seats"][1]["hand"]


def watch(games: int, seed: int) -> tuple[Any, Any]:
    """Observations from games of `champion:2`, each with what it hides of the other's hand."""
    batch = vandtia_v0.batch(games, seed=seed, hidden=True, max_moves=300)
    champion, result, rows = load_agent("champion:2", game="vandtia", seed=seed), batch.reset(), []
    for _ in range(300):
        hands = hidden_hands(result.hidden)
        rows.append((result.observation[hands.any(axis=1)], hands[hands.any(axis=1)]))
        result = batch.step(champion.act(result))
    observations, hands = map(np.concatenate, zip(*rows, strict=True))
    return observations, hands


def fit(belief: Belief, observations: Any, hands: Any, epochs: int) -> None:
    unseen = torch.tensor(vandtia_v0.LAYOUT.decode(observations)["unseen"]).float()
    held, optimiser = (
        torch.tensor(hands) / unseen.clamp(min=1),
        torch.optim.Adam(belief.parameters()),
    )
    for _ in range(epochs):
        for rows in torch.randperm(len(hands)).split(256):
            logits = belief.logits(observations[rows.numpy()])
            loss = nn.functional.binary_cross_entropy_with_logits(logits, held[rows], unseen[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


def main(watched: int = 2_000, epochs: int = 6, games: int = 1_000, seed: int = 0) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    fit(belief := Belief(), *watch(watched, seed), epochs)

    observations, hands = watch(watched // 4, seed + 1)
    trials = vandtia_v0.batch(len(hands), seed=seed, hidden=True)
    ways: dict[str, dict[str, Any]] = {
        "No weights": {},
        "The game's own": {"weighted": True},
        "The learned ones": {"weights": belief.weights(observations)},
    }
    for name, way in ways.items():
        imagined = hidden_hands(trials.imagine(observations, **way).hidden)
        right = np.minimum(imagined, hands).sum() / hands.sum()
        print(f"{name}: {right:.1%} of {hands.sum():,} imagined cards are in the real hand")

    champion = load_agent("champion:2", game="vandtia")
    agent = SearchAgent(vandtia_v0.GAME, champion, budget=600, belief=belief.weights)
    print(evaluate(agent, champion, game="vandtia", games=games, max_moves=1_000, seed=seed))


if __name__ == "__main__":
    typer.run(main)
