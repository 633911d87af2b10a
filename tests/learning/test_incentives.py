"""What the learner plays for, where its games start, and the magnet that holds it."""

import signal

import numpy as np
import pytest
import safetensors.numpy
from runs import at_step, situations, tiny, weights

from vandtia_env import load_agent, load_config, solve, vandtia_v0
from vandtia_env.errors import ConfigError, PositionError
from vandtia_env.learning.ppo.advantages import estimate_advantages
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.run import train
from vandtia_env.sb3.learner import SB3Learner

pytestmark = pytest.mark.slow


def self_play_returns(ppo, **changes):
    """What seat 0 gets in all from games that are cut after 12 moves, with the learner's costs."""
    config = tiny(ppo={"move_limit": 12, "gae_lambda": 1} | ppo, **changes)
    learner = SelfPlay(config, ProcessGroup())
    assert learner.iterate(1.0)["truncated_share"] == 1
    return estimate_advantages(learner.rollout, config.ppo)[0].returns[:32].sum(axis=1)


def sb3_returns(ppo):
    learner = SB3Learner(tiny(algorithm="sb3", ppo={"move_limit": 12} | ppo))
    env, is_first = learner.games, learner.seats.seats == 0
    env.reset()
    returns, goes_on = np.zeros(32), np.ones(32, bool)
    while goes_on.any():
        _, rewards, is_done, _ = env.step(env.action_masks().argmax(axis=1))
        returns += rewards * goes_on
        goes_on &= ~is_done
    return returns[is_first]


@pytest.mark.parametrize("returns", [self_play_returns, sb3_returns])
@pytest.mark.parametrize(
    ("ppo", "wanted"),
    [
        ({"move_cost": 0}, 0),
        ({"move_cost": 0.01}, -0.06),
        ({"move_cost": 0.01, "free_moves": 8}, -0.02),
        ({"move_cost": 0.01, "free_moves": 12}, 0),
    ],
)
def test_a_truncated_game_costs_only_its_later_moves(returns, ppo, wanted):
    found = returns(ppo)
    assert (found.min(), found.max()) == pytest.approx((wanted, wanted), abs=1e-4)


@pytest.mark.parametrize(
    ("table", "least_loss"),
    [
        ({"players": 2}, 1),
        ({"players": 5}, 1 / 4),
        ({"game": "vandatta", "players": 2, "rules": {"reward": "points"}}, 0.05),
    ],
)
def test_no_cost_makes_a_loss_better_than_a_draw(table, least_loss):
    found = self_play_returns({"move_cost": 100, "move_limit": 6}, **table)
    assert found.tolist() == pytest.approx([-least_loss / 2] * 32, abs=1e-4)


def is_solvable(position, table):
    try:
        solve(position, max_states=10, **table.model_dump(exclude_defaults=True))
    except PositionError as refusal:
        return "max_states" in str(refusal)
    return True


def test_a_share_of_the_games_of_two_start_as_endgames():
    rules = {"swap": [False, True], "jokers": [False, True], "decks": [1, 2]}
    config = tiny(players=[2, 3], rules=rules, ppo={"games": 400, "endgame_share": 0.75})
    learner = SelfPlay(config, ProcessGroup())
    positions = [learner.games.position(row) for row in range(400)]
    endgames = [p for p, it in zip(positions, learner.tables, strict=True) if is_solvable(p, it)]
    assert len(endgames) == len(set(map(str, endgames))) == 150


def test_house_rules_get_their_share_of_endgames_and_of_whole_games():
    ppo = {"games": 100, "endgame_share": 0.2}
    config = tiny(rules={"jokers": [False, *[True] * 6]}, rule_variety=0.2, ppo=ppo)
    learner = SelfPlay(config, ProcessGroup())
    tables = {row: table for row, table in enumerate(learner.tables) if table.jokers}
    endgames = [is_solvable(learner.games.position(row), table) for row, table in tables.items()]
    assert 0.1 < np.mean(endgames) < 0.3


def test_an_endgame_that_goes_round_in_a_circle_is_cut_early():
    learner = SelfPlay(tiny(ppo={"games": 64, "endgame_share": 0.5}), ProcessGroup())
    longest = np.zeros(64, int)
    for _ in range(20):
        learner.iterate(1.0)
        longest = np.maximum(longest, learner.rollout.moves_after.max(axis=0))
    assert longest[::2].max() == 80 < longest[1::2].max()


def test_a_game_without_endgames_cannot_start_in_one():
    with pytest.raises(ConfigError, match=r"endgame_share: Vändåtta has no endgames"):
        tiny(game="vandatta", ppo={"endgame_share": 0.1})


def test_a_run_from_an_agent_is_held_near_it_unless_the_magnet_is_off(tmp_path):
    seen = situations(vandtia_v0)
    start = load_agent("champion:1", game="vandtia").assess(seen)[0]

    def drift(name, **ppo):
        agent = train(tiny(init="champion:1", steps=60_000, ppo=ppo), tmp_path / name).agent
        return np.abs(load_agent(agent, game="vandtia").assess(seen)[0] - start).mean()

    assert drift("held") < 0.8 * drift("free", magnet=0)


def test_a_run_from_scratch_has_no_magnet_unless_it_asks_for_one(tmp_path):
    for name, ppo in {"plain": {}, "off": {"magnet": 0}, "on": {"magnet": 1}}.items():
        train(tiny(ppo=ppo), tmp_path / name)
    assert weights(tmp_path / "plain") == weights(tmp_path / "off") != weights(tmp_path / "on")


def test_a_run_with_a_magnet_and_endgames_resumes_exactly(here):
    config = tiny(ppo={"magnet": 1, "endgame_share": 0.5})
    train(config, "unbroken")
    train(config, "broken", on_progress=at_step(3, lambda: signal.raise_signal(signal.SIGINT)))
    assert "magnet.0" in safetensors.numpy.load_file("broken/state.safetensors")
    train(config, "broken", resume=True)
    assert weights(here / "broken") == weights(here / "unbroken")


def test_a_beginner_learns_matches_of_several_deals(tmp_path):
    config = load_config("vandatta").replace(
        rules={"deals": 3},
        steps=3_000_000,
        evaluation={"times": 1, "games": 4, "final_games": 1_000},
    )
    result = train(config, tmp_path).evaluation
    assert result.ci95[0] > result.even_share
