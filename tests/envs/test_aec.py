"""The PettingZoo environment."""

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from tables import choices, legal_moves

from vandtia_env import vandatta_v0, vandtia_v0
from vandtia_env.errors import IllegalMoveError, NotResetError, OptionError


@pytest.fixture
def env(module):
    env = module.env(players=3)
    env.reset(seed=1)
    return env


def an_illegal_move(env):
    return min(set(range(env.action_space("player_0").n)) - set(legal_moves(env)))


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")  # It would rather see no dicts.
@pytest.mark.parametrize("players", [2, 8])
def test_pettingzoos_own_checks(module, players):
    api_test(module.env(players=players, max_moves=300), num_cycles=400)
    seed_test(lambda: module.env(players=players, max_moves=300), num_cycles=100)


def test_the_usual_loop_gives_every_player_its_reward(env):
    moves, earned = choices(env, 0), {}
    for agent in env.agent_iter():
        _, reward, terminated, truncated, _ = env.last()
        earned[agent] = earned.get(agent, 0) + reward
        env.step(None if terminated or truncated else next(moves))
    assert sorted(earned.values()) == [-0.5, -0.5, 1]
    assert env.agents == []


def test_observations_are_fresh_int8_arrays(env):
    first = env.last()[0]
    kept = {key: value.copy() for key, value in first.items()}
    for _, move in zip(range(10), choices(env, 0), strict=False):
        env.step(move)
    for key, value in first.items():
        assert value.dtype == np.int8
        assert np.array_equal(value, kept[key])


@pytest.mark.parametrize("wrap", [np.int8, np.int64, np.uint8, np.array])
def test_an_action_may_be_any_kind_of_integer(env, wrap):
    before = env.position()
    env.step(wrap(legal_moves(env)[0]))
    assert env.position() != before


def test_an_illegal_move_is_named_beside_the_legal_ones(module, env):
    move, before = an_illegal_move(env), env.position()
    with pytest.raises(IllegalMoveError) as caught:
        env.step(move)
    assert isinstance(caught.value, ValueError)
    for named in (move, *legal_moves(env)):
        assert module.MOVES[named] in str(caught.value)
    assert env.position() == before


@pytest.mark.parametrize("action", [None, "draw", 1.0, [0], -1, 10**6, 2**64, -(2**70)])
def test_what_is_no_action_changes_nothing(env, action):
    before = env.position()
    with pytest.raises(IllegalMoveError):
        env.step(action)
    assert env.position() == before


def test_a_forfeit_loses_the_game_and_warns_once(module, recwarn):
    env = module.env(players=3, illegal="forfeit")
    for seed in range(2):
        env.reset(seed=seed)
        env.step(an_illegal_move(env))
        assert list(env.rewards.values()) == [-1, 0.5, 0.5]
        assert all(env.terminations.values())
        assert [info["illegal"] for info in env.infos.values()] == [True, False, False]
    assert len(recwarn) == 1


def test_a_game_that_is_over_takes_no_move(env):
    for move in choices(env, 0):
        env.step(move)
    with pytest.raises(IllegalMoveError, match="over"):
        env.step(0)


@pytest.mark.parametrize("use", ["step", "last", "position", "agent_iter", "state"])
def test_use_before_reset_says_so(module, use):
    with pytest.raises(NotResetError, match="reset"):
        getattr(module.env(), use)(*[0] * (use == "step"))


def test_reset_ignores_other_options(env):
    env.reset(seed=5, options={"options": 1})
    first = env.position()
    env.reset(seed=5)
    assert env.position() == first


def test_an_unknown_player_is_named(env):
    with pytest.raises(OptionError, match="player_3"):
        env.observe("player_3")


@pytest.mark.parametrize(
    ("module", "options", "message"),
    [
        (vandtia_v0, {"players": 1}, "players: .* 2, not 1"),
        (vandatta_v0, {"players": 9}, "players: .* 8, not 9"),
        (vandtia_v0, {"players": 2.5}, "players"),
        (vandtia_v0, {"players": True}, "players: should be a number"),
        (vandtia_v0, {"players": 6, "decks": 1}, "6 players need two decks"),
        (vandtia_v0, {"decks": 3}, "decks"),
        (vandtia_v0, {"max_moves": 0}, "max_moves"),
        (vandtia_v0, {"joker": True}, "unknown option 'joker'; did you mean 'jokers'"),
        (vandtia_v0, {"jokers": "maybe"}, "jokers: .* boolean"),
        (vandtia_v0, {"illegal": "ignore"}, "unknown illegal mode"),
        (vandtia_v0, {"render_mode": "ascii"}, "unknown render_mode"),
        (vandatta_v0, {"jokers": True}, "Vändåtta: unknown option 'jokers'"),
        (vandatta_v0, {"deals": 101}, "deals: .* 100"),
        (vandatta_v0, {"lappen": "loud"}, "lappen: .* 'auto' or 'manual'"),
    ],
)
def test_a_wrong_option_is_named(module, options, message):
    with pytest.raises(OptionError, match=message):
        module.env(**options)


def test_the_default_tables():
    assert vandtia_v0.env().possible_agents == ["player_0", "player_1"]
    assert len(vandatta_v0.raw_env().possible_agents) == 4
