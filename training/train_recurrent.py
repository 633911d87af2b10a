"""A small GRU over the last events, trained by our self-play PPO. Needs the `train` extra.

python training/train_recurrent.py --game vandatta --minutes 3
"""

from functools import partial

import torch
import typer
from torch import Tensor, nn

from vandtia_env import evaluate, load_config, train, vandatta_v0, vandtia_v0

GAMES = {"vandtia": vandtia_v0, "vandatta": vandatta_v0}


class Recurrent(nn.Module):
    history = 6

    def __init__(self, inputs: int, actions: int, event_highs: list[int]) -> None:
        super().__init__()
        self.columns = nn.ModuleList(nn.Embedding(high + 1, 16) for high in event_highs)
        self.memory = nn.GRU(16, 16, batch_first=True)
        self.body = nn.Sequential(
            nn.Linear(inputs + 16, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(64, actions), nn.Linear(64, 1)

    def forward(self, x: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        events = sum(embed(history[:, :, k]) for k, embed in enumerate(self.columns))
        _, last = self.memory(events)
        hidden = self.body(torch.cat([x.log1p(), last[0]], dim=1))  # x holds unscaled counts.
        return self.policy(hidden), self.value(hidden)


def main(
    game: str = "vandatta",
    minutes: float = 3,
    steps: int | None = None,
    seed: int = 0,
    games: int = 4_000,
) -> None:
    budget = {"steps": steps} if steps else {"minutes": minutes}
    config = load_config(game).replace(seed=seed, evaluation={"final_games": games}, **budget)
    kind_seat_and_move = GAMES[config.game].HISTORY.high[:3].tolist()

    # The trainer applies the masks itself. Before it learns, its moves are all but uniform.
    print("Before:", evaluate("random", game=game, games=games))
    result = train(config, model=partial(Recurrent, event_highs=kind_seat_and_move))
    if result:  # Under torchrun, only the first rank has one.
        print("After:", result.evaluation)


if __name__ == "__main__":
    typer.run(main)
