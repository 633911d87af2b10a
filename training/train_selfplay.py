"""Self-play PPO, the trainer of this package. Needs the `train` extra.

python training/train_selfplay.py --game vandatta
"""

import typer

from vandtia_env import RunFolder, evaluate, load_config, train


def main(game: str = "vandtia", steps: int = 5_000_000, seed: int = 0, games: int = 4_000) -> None:
    config = load_config(game).replace(steps=steps, seed=seed, evaluation={"final_games": games})
    folder = RunFolder.numbered(config.game, resume=False)

    # The trainer applies the masks itself. Before it learns, its moves are all but uniform.
    print("Before:", evaluate("random", game=game, games=games))
    train(config, folder.path)
    print("After:", evaluate(folder.agent, game=game, games=games))


if __name__ == "__main__":
    typer.run(main)
