"""Train on Kuhn poker by self-play, and measure the policy exactly with OpenSpiel."""

import tempfile
from pathlib import Path
from typing import Any

import kuhn_poker
import pyspiel
import typer
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

from vandtia_env import CardEnv, load_agent, load_config, train

CONFIG = Path(__file__).with_name("kuhn.toml")


def as_policy(agent: Any, spiel_game: Any) -> Any:
    """OpenSpiel names an information state by the card's number and the moves: `1pb`."""
    policy, env = TabularPolicy(spiel_game), CardEnv(kuhn_poker.GAME)
    for name in policy.state_lookup:
        moves = [{"p": "pass", "b": "bet"}[letter] for letter in name[1:]]
        cards = list(kuhn_poker.CARDS)
        cards.insert(len(moves) % 2, cards.pop(int(name[0])))
        env.reset(options={"position": {"cards": " ".join(cards), "moves": " ".join(moves)}})
        probabilities = agent.assess(env.last()[0])[0].astype(float)
        policy.policy_for_key(name)[:] = probabilities / probabilities.sum()
    return policy


def main(steps: int = 10_000_000, seed: int = 0) -> dict[str, tuple[float, float]]:
    spiel_game = pyspiel.load_game("kuhn_poker")
    with tempfile.TemporaryDirectory() as folder:
        train(load_config(CONFIG).replace(steps=steps, seed=seed), folder)
        trained = as_policy(load_agent(folder, game="kuhn"), spiel_game)
    results = {}
    for name, policy in (("uniform", TabularPolicy(spiel_game)), ("trained", trained)):
        value = policy_value(spiel_game.new_initial_state(), [policy, policy])[0]
        results[name] = exploitability(spiel_game, policy), value
        print(
            "{}: exploitability {:.4f}, first player's value {:+.4f}".format(name, *results[name])
        )
    return results


if __name__ == "__main__":
    typer.run(main)
