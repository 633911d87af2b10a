"""Self-play training, from a config to an opponent."""

import json

import gymnasium
import kuhn_poker
import numpy as np
import pytest
import torch
from PIL import Image
from runs import log, tiny, weights, write_config
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from vandtia_env import evaluate
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.errors import CheckpointError, ConfigError
from vandtia_env.learning.config import load_config
from vandtia_env.learning.models.policy import OUTCOME
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.run import train

pytestmark = pytest.mark.slow


def test_the_command_leaves_a_run_folder_whose_agent_is_an_opponent(vandtia, tmp_path):
    flags = "--game", "Vändåtta", "--players", 3, "--rule", "Lappen=manual", "--seed", 5
    result = vandtia("train", write_config(tmp_path), *flags)
    assert "against greedy (95% interval" in result.stdout
    folder = tmp_path / "runs" / "vandatta-1"

    config = load_config(folder / "config.toml")
    assert (config.game, config.players, config.seed) == ("vandatta", [3], 5)
    assert config.rules == {"max_moves": [300], "lappen": ["manual"]}
    saved = Checkpoint.load(folder / "agent.safetensors")
    assert saved.config == config.as_data()
    assert (saved.temperature, saved.epsilon) == (
        config.network.temperature,
        config.network.epsilon,
    )
    assert saved.steps == log(folder)[-1]["steps"] >= 4_000

    figures = {
        "mean_reward",
        "win_rate",
        "game_length",
        "truncated_share",
        "entropy",
        "kl",
        "decisions_per_second",
    }
    assert figures <= {name for row in log(folder) for name in row}
    assert figures <= set(EventAccumulator(str(folder / "tensorboard")).Reload().Tags()["scalars"])
    assert Image.open(folder / "curve.png").width > 500

    gymnasium.make("vandtia_env/Vandatta-v0", opponents=folder / "agent.safetensors").reset()
    result = vandtia("eval", "greedy", "--against", folder, *flags, "--games", 30, "--json")
    assert json.loads(result.stdout)["games"] == 30


@pytest.mark.parametrize(("game", "least"), [("vandtia", 0.4), ("vandatta", 0.4)])
def test_self_play_learns_to_stand_up_to_greedy(game, least, tmp_path):
    config = tiny(
        game=game,
        players=2,
        steps=600_000,
        network={"hidden": [64]},
        ppo={"games": 256, "rollout": 48, "minibatch": 1_024, "move_limit": 300},
        evaluation={"games": 400, "final_games": 2_000},
    )
    result = train(config, tmp_path)
    assert log(tmp_path)[0]["win_rate_high"] < 0.2
    assert result.evaluation.ci95[0] > least


def test_a_seed_gives_the_same_weights(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        train(tiny(seed=seed, threads=2), tmp_path / name)
    assert weights(tmp_path / "first") == weights(tmp_path / "again") != weights(tmp_path / "other")


def test_a_saved_agent_is_the_network_that_was_trained(module, game):
    learner = SelfPlay(tiny(game=game, players=[2, 5], network={"hidden": [16, 8]}), ProcessGroup())
    for _ in range(3):
        learner.iterate(0.0)
    encoding, arrays = learner.policy.encoding, learner.games.arrays
    inputs, allowed = learner.rollout.inputs[0], learner.rollout.masks[0]
    real_moves = encoding.encode(arrays.observation, arrays.action_mask, inputs, allowed)
    with torch.no_grad():
        trained = learner.policy.predictor()(inputs - encoding.usual, allowed, None)
    logits = torch.full(allowed.shape, -np.inf)
    logits[trained.rows, trained.actions] = trained.logits

    probabilities, values = Checkpoint(module.GAME, learner.policy.export()).agent().assess(arrays)
    found = np.take_along_axis(probabilities, real_moves, axis=1) * allowed
    assert found == pytest.approx(logits.softmax(dim=1).numpy(), abs=1e-4)
    assert values == pytest.approx(trained.values[:, OUTCOME].numpy(), abs=1e-4)


def test_the_update_and_the_rollout_agree_on_the_odds_of_each_move(game):
    learner = SelfPlay(tiny(game=game, ppo={"learning_rate": 0.03}), ProcessGroup())
    assert all(learner.iterate(0.0)["kl"] > 1e-5 for _ in range(5))
    assert learner.iterate(1.0)["kl"] == pytest.approx(0, abs=1e-7)  # The rates have fallen to 0.


def test_a_mix_of_tables_and_opponents_is_played_in_its_shares(tmp_path):
    rival = train(tiny(), tmp_path).agent
    config = tiny(
        players=[2, 6],
        rules={"jokers": [False, True]},
        opponents={"self": 4, "pool": 2, "greedy": 1, str(rival): 1},
        pool={"size": 2, "every": 500},
    )
    learner = SelfPlay(config, ProcessGroup())
    for _ in range(6):
        learner.iterate(0.0)
    tables = [(table.players, table.jokers) for table in learner.games.tables]
    assert [tables.count(table) for table in set(tables)] == [8, 8, 8, 8]
    agents, seating = learner.opponents()
    names = ["self" if row.max() < 0 else agents[row.max()].name for row in seating]
    assert [names.count(name) for name in config.opponents] == [16, 8, 4, 4]
    assert len(learner.pool) == 2
    for row, name in enumerate(names):
        assert (len(set(learner.rollout.players[:, row])) == 1) == (name != "self")


def test_an_agent_plays_at_tables_that_it_was_not_trained_for(tmp_path):
    agent = train(tiny(), tmp_path).agent
    options = {"players": 8, "swap": True, "jokers": True, "max_moves": 200}
    assert evaluate(agent, game="vandtia", games=16, **options).games == 16


def first_layer_after_an_update(progress, **ppo):
    learner = SelfPlay(tiny(ppo=ppo), ProcessGroup())
    learner.iterate(progress)
    return learner.policy.export().hidden[0].weight


def test_the_entropy_bonus_fades_evenly_over_the_budget():
    faded = first_layer_after_an_update(0.5, entropy=1, entropy_fade=0.5)
    assert np.array_equal(faded, first_layer_after_an_update(0.5, entropy=0.75))
    assert not np.array_equal(faded, first_layer_after_an_update(0.5, entropy=1))


def test_weight_decay_shrinks_the_hidden_weights():
    plain, decayed = (first_layer_after_an_update(0.0, weight_decay=decay) for decay in (0, 10))
    assert np.linalg.norm(decayed) == pytest.approx(0.92**3 * np.linalg.norm(plain), rel=0.05)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"opponents": {"gone.safetensors": 1}}, CheckpointError),
        ({"device": "cuda:99"}, ConfigError),
    ],
)
def test_a_run_that_cannot_start_leaves_its_folder_free(tmp_path, changes, error):
    with pytest.raises(error):
        train(tiny(**changes), tmp_path)
    assert train(tiny(), tmp_path).steps


def test_a_game_from_outside_trains_with_no_features_greedy_or_config(tmp_path):
    config = load_config(kuhn_poker.GAME.name).replace(steps=60_000, threads=1, ppo={"games": 64})
    evaluation = train(config, tmp_path).evaluation
    assert (evaluation.against, config.network.features) == ("random", False)
    assert evaluation.mean_reward > 0.1
