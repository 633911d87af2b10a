"""Train on Kuhn poker by self-play, and measure the policy exactly with OpenSpiel."""

import tempfile
from typing import Any

import kuhn_poker
import pyspiel
import typer
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

from vandtia_env import CardEnv, Config, load_agent, train

CONFIG = {
    "game": "kuhn",
    "threads": 1,
    "network": {"hidden": [32], "temperature": 1, "epsilon": 0},
    "ppo": {"games": 256, "rollout": 32, "minibatch": 2048, "entropy": 0.2, "move_cost": 0}
    | {"entropy_fade": 0.9, "muon_rate": 0.003, "learning_rate": 0.003, "gae_lambda": 1},
    "evaluation": {"against": "random", "times": 1, "games": 2, "final_games": 2},
}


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


def main(steps: int = 3_000_000, seed: int = 0) -> dict[str, tuple[float, float]]:
    spiel_game = pyspiel.load_game("kuhn_poker")
    with tempfile.TemporaryDirectory() as folder:
        train(Config.model_validate(CONFIG | {"steps": steps, "seed": seed}), folder)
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
