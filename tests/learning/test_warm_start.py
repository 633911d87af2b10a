"""Runs that start from an agent's weights."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from command_line import run as command
from runs import at_step, situations, tiny, weights, write_config
from sb3_contrib import MaskablePPO

from vandtia_env import collect, imitate, load_agent, vandatta_v0, vandtia_v0, vandtia_v1
from vandtia_env.errors import InputError
from vandtia_env.learning.config import load_config
from vandtia_env.learning.run import train
from vandtia_env.sb3 import CardVecEnv

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"
FROZEN = {"steps": 1, "ppo": {"learning_rate": 1e-30, "muon_rate": 1e-30}}


def assert_plays_alike(new, old, seen, values=True):
    probabilities, estimates = zip(new.assess(seen), old.assess(seen), strict=True)
    np.testing.assert_allclose(*probabilities, atol=1e-4)
    if values:
        np.testing.assert_allclose(*estimates, atol=1e-4)
    assert (new.temperature, new.epsilon) == (old.temperature, old.epsilon)


@pytest.mark.parametrize("algorithm", ["selfplay", "sb3"])
def test_a_run_from_a_network_plays_as_it_does_at_any_table(module, game, algorithm, tmp_path):
    result = train(tiny(game=game, init="champion:1", algorithm=algorithm, **FROZEN), tmp_path)
    agents = [load_agent(name, game=game) for name in (result.agent, "champion:1")]
    for players in (2, 7):
        assert_plays_alike(*agents, situations(module, players=players), algorithm == "selfplay")
    assert load_config(tmp_path / "config.toml").network.hidden == [256, 128, 128]


def test_a_released_run_for_two_goes_on_at_a_table_of_four(tmp_path):
    old = load_agent(FIXTURES / "run_vandtia", game="vandtia")
    config = tiny(init=FIXTURES / "run_vandtia", players=4, **FROZEN)
    new = load_agent(train(config, tmp_path).agent, game="vandtia")
    assert len(new.network.inputs) > len(old.network.inputs)
    assert_plays_alike(new, old, situations(vandtia_v0, players=4))


@pytest.mark.parametrize("hidden", [[8, 4], []])
def test_an_sb3_model_can_be_trained_on(hidden, tmp_path):
    model = MaskablePPO("MlpPolicy", CardVecEnv("vandatta", 1), policy_kwargs={"net_arch": hidden})
    model.policy.action_net.weight.data *= 100
    model.save(tmp_path / "model.zip")
    result = train(tiny(game="vandatta", init=tmp_path / "model.zip", **FROZEN), tmp_path / "run")
    agents = [load_agent(path, game="vandatta") for path in (result.agent, tmp_path / "model.zip")]
    assert_plays_alike(*agents, situations(vandatta_v0), values=False)


def test_moves_that_the_agent_never_had_come_to_be_tried(tmp_path):
    joker = vandtia_v0.MOVES.index("play Xx1")
    config = tiny(init=FIXTURES / "run_vandtia", rules={"jokers": True}, ppo=FROZEN["ppo"])
    biases = []

    def note(*_):
        biases.append(load_agent(tmp_path, game="vandtia").network.policy.bias[joker])

    train(config.replace(steps=30_000), tmp_path, on_progress=note)
    assert biases[0] < -9
    assert biases[-1] == pytest.approx(-2, abs=0.3)


def test_a_stopped_run_resumes_exactly_though_its_init_has_gone(here):
    shutil.copytree(FIXTURES / "run_vandtia", "old")
    config = tiny(init=here / "old", players=3, opponents={"self": 1, "pool": 1})
    train(config, "unbroken")
    train(config, "broken", on_progress=at_step(2, lambda: signal.raise_signal(signal.SIGINT)))
    shutil.rmtree("old")
    train(config, "broken", resume=True)
    assert weights(here / "broken") == weights(here / "unbroken")


def test_the_command_says_when_the_agents_shape_replaces_the_configs(here, caplog):
    config = write_config(here, steps=1)
    command("train", config, "--init", "champion:1", "--set", "network.temperature=1")
    assert "network.hidden is [256, 128, 128] in this run, as it is in champion:1" in caplog.text
    assert load_agent("runs/vandtia-1", game="vandtia").temperature == 1
    command("train", "--resume", "--steps", 2_000)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"init": "greedy"}, "no weights to start from"),
        ({"init": "bot.py:Bot"}, "not the name or the path of a trained agent"),
        ({"init": FIXTURES / "run_vandatta"}, "checkpoint for Vändåtta"),
        ({"init": "champion", "network": {"module": "net.py:make"}}, "the same module"),
    ],
)
def test_what_has_no_fitting_weights_is_refused(changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(tiny(**changes), tmp_path)


@pytest.mark.parametrize("table", [{"players": 2}, {"players": 5}, {"players": 3, "low_card": 7}])
def test_a_run_from_the_champion_takes_its_network_for_the_table(table, tmp_path):
    rules = {name: value for name, value in table.items() if name != "players"}
    result = train(tiny(init="champion", players=table["players"], rules=rules, **FROZEN), tmp_path)
    new, champion = (load_agent(name, game="vandtia") for name in (result.agent, "champion"))
    seen = situations(vandtia_v1, **table)
    for found, wanted in zip(new.assess(seen), champion.assess(seen), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-3)


def test_a_network_goes_on_at_a_table_of_the_next_version(tmp_path):
    config = tiny(
        init="champion:1", rules={"preset": "shithead", "low_card": [7, "none"]}, **FROZEN
    )
    new = load_agent(train(config, tmp_path / "new").agent, game="vandtia")
    assert new.game is vandtia_v1.GAME
    assert_plays_alike(new, load_agent("champion:1", game="vandtia"), situations(vandtia_v1))

    back = load_agent(train(tiny(init=new.name, **FROZEN), tmp_path / "back").agent, game="vandtia")
    assert_plays_alike(back, new, situations(vandtia_v1, preset="shithead", low_card=7))


def test_an_opponent_that_cannot_see_a_rule_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot see the rule low_card"):
        train(tiny(rules={"low_card": ["none", 7]}, opponents={"champion:1": 1}), tmp_path)


def test_an_imitation_can_be_trained_on(tmp_path):
    collect("greedy", game="vandatta", games=20, out=tmp_path / "games.npz")
    imitate(tmp_path / "games.npz", tmp_path / "copy", epochs=1, hidden=[8])
    result = train(tiny(game="vandatta", init=tmp_path / "copy", **FROZEN), tmp_path / "run")
    agents = [load_agent(path, game="vandatta") for path in (result.agent, tmp_path / "copy")]
    assert_plays_alike(*agents, situations(vandatta_v0))


def test_a_widened_network_starts_as_the_same_player_and_resumes(tmp_path):
    config = tiny(init="champion:1", fine_tuning={"widen": 2}, **FROZEN)
    wide = load_agent(train(config, tmp_path).agent, game="vandtia")
    assert [len(layer.bias) for layer in wide.network.hidden] == [512, 256, 256]
    assert_plays_alike(wide, load_agent("champion:1", game="vandtia"), situations(vandtia_v0))
    assert train(config.replace(steps=1_000), tmp_path, resume=True).steps >= 1_000


def test_a_network_is_not_widened_past_the_limit(tmp_path):
    with pytest.raises(InputError, match=r"fine_tuning\.widen"):
        train(tiny(init="champion:1", fine_tuning={"widen": 64}), tmp_path)
