"""Does the history help the two-player champion? Needs the `train` extra.

python training/try_history.py vandatta-champion-3-two-tenth runs/history-1 --seed 1
python training/try_history.py vandatta-champion-3-two-tenth runs/blind-1 --seed 1 --blind

The champion's network stays as it is, and a second one learns to correct it, against the opponents
of the config. That one also reads the history, unless it is blind. Compare several runs of each.
"""

from functools import partial
from pathlib import Path
from typing import Any

import torch
import typer
from torch import Tensor, nn
from torch.nn.functional import linear

from vandtia_env import load_agent, load_config, train

LATEST, WIDTH = 4, 16
"""The latest events are read one by one, and all of them as a mean."""


class Corrected(nn.Module):
    history = 48

    def __init__(self, inputs: int, actions: int, champion: Any, blind: bool) -> None:
        super().__init__()
        self.blind, self.actions = blind, actions
        self.columns, self.floors, self.spans = torch.tensor(champion.inputs).long().T
        self.fixed = [tuple(map(torch.tensor, layer)) for layer in champion.layers.values()]
        self.moves = nn.Embedding(2 * (actions + 1), WIDTH)
        read = len(champion.hidden[-1].bias) + WIDTH * (LATEST + 1)
        self.body = nn.Sequential(nn.Linear(read, 128), nn.ReLU())
        self.correction = nn.Linear(128, actions + 1)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def forward(self, x: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        *hidden, policy, value = self.fixed
        signal = (x[:, self.columns] - self.floors).relu().minimum(self.spans)
        for layer in hidden:
            signal = linear(signal, *layer).relu()
        seat, move = history[:, :, 1].clamp(max=1), history[:, :, 2]
        events = self.moves((2 * move + seat) * (not self.blind))
        read = torch.cat([signal, events[:, -LATEST:].flatten(1), events.mean(1)], dim=1)
        logits, worth = self.correction(self.body(read)).split([self.actions, 1], dim=1)
        return linear(signal, *policy) + logits, linear(signal, *value) + worth


def main(
    config: str, out: Path, blind: bool = False, steps: int = 5_000_000, seed: int = 0
) -> None:
    stage = load_config(config).replace(init=None, steps=steps, seed=seed)
    champion: Any = load_agent("champion", game=stage.game)
    member = champion.member_for(champion.game, stage.tables())
    model = partial(Corrected, champion=member.network, blind=blind)
    print(train(stage.replace(evaluation={"games": 20, "final_games": 20}), out, model=model))


if __name__ == "__main__":
    typer.run(main)
