"""The Gymnasium environment."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from vandtia_env import load_agent, vandtia_v0
from vandtia_env.errors import IllegalMoveError, OptionError


def make(game, **options):
    return gymnasium.make(f"vandtia_env/{game.capitalize()}-v0", **options)


def play(env, game, seed):
    """One game by greedy: what the learner saw, and its last reward."""
    greedy, seen, done = load_agent("greedy", game=game, seed=0), [], False
    observation, info = env.reset(seed=seed)
    while not done:
        seen.append(observation.tolist())
        assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
        move = greedy.act({"observation": observation, "action_mask": info["action_mask"]})
        observation, reward, terminated, truncated, info = env.step(move)
        done = terminated or truncated
    return seen, reward


class Witness:
    """Plays its first legal move, and notes the seats that it was asked for."""

    def __init__(self, layout):
        self.layout, self.seats = layout, set()

    def act(self, observation):
        self.seats.add(self.layout.decode(observation["observation"])["seat"])
        return observation["action_mask"].argmax()


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_gymnasiums_own_checks(game):
    check_env(make(game).unwrapped, skip_render_check=True)


def test_it_shows_the_numbers_of_the_aec_environment(module, game):
    aec = module.env()
    aec.reset(seed=4)
    observation, info = make(game, seat=0).reset(seed=4)
    assert observation.dtype == np.float32
    assert np.array_equal(observation, aec.last()[0]["observation"])
    assert np.array_equal(info["action_mask"], aec.last()[0]["action_mask"])


def test_a_seed_fixes_the_seat_the_deal_and_the_opponents(game):
    env = make(game, opponents="random", players=3)
    assert play(env, game, 1) == play(env, game, 1) != play(env, game, 2)
    assert play(copy.deepcopy(env), game, None) == play(env, game, None)


def test_every_seat_is_drawn_unless_one_is_set(game):
    drawing, fixed = make(game, players=3), make(game, players=3, seat=2)
    assert {drawing.reset(seed=seed)[1]["seat"] for seed in range(30)} == {0, 1, 2}
    assert {fixed.reset(seed=seed)[1]["seat"] for seed in range(5)} == {2}


def test_a_list_of_opponents_sits_in_playing_order(module, game):
    first, second = Witness(module.LAYOUT), Witness(module.LAYOUT)
    play(make(game, players=3, seat=1, opponents=[first, second], max_moves=100), game, 0)
    assert (first.seats, second.seats) == ({2}, {0})


def test_a_loss_on_an_opponents_move_is_rewarded():
    env = make("vandtia", seat=0)
    env.reset(options={"position": {"seats": [{"hand": "3 4"}, {"hand": "K"}]}})
    assert env.step(vandtia_v0.MOVES.index("play 3x1"))[1:4] == (-1, True, False)


def test_an_illegal_action_forfeits_by_default(game):
    env = make(game)
    action = env.reset(seed=0)[1]["action_mask"].argmin()
    with pytest.warns(UserWarning, match="forfeited"):
        _, reward, terminated, _, info = env.step(action)
    assert (reward, terminated, info["illegal"]) == (-1, True, True)
    strict = make(game, illegal="raise")
    strict.reset(seed=0)
    with pytest.raises(IllegalMoveError):
        strict.step(action)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"opponents": ["greedy"] * 5}, "not a list of 5"), ({"seat": 4}, "seat must be")],
)
def test_wrong_seating_is_named(game, options, message):
    with pytest.raises(OptionError, match=message):
        make(game, **options)
