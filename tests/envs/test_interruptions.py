"""After an opponent raises, or Ctrl-C, no single-seat environment goes on in the wrong seat."""

import gymnasium
import numpy as np
import pytest

from vandtia_env.errors import IllegalMoveError, NotResetError, PositionError
from vandtia_env.sb3 import CardVecEnv


class Fragile:
    fault = None

    def act(self, observation):
        if self.fault:
            raise self.fault
        return observation["action_mask"].argmax()


def make(kind, game, opponent):
    name = f"vandtia_env/{game.capitalize()}-v0"
    options = {"opponents": opponent, "players": 2, "seat": 1, "illegal": "raise"}
    if kind == "single":
        return gymnasium.make(name, **options).unwrapped
    return (
        gymnasium.make_vec(name, 3, **options)
        if kind == "vector"
        else CardVecEnv(game, 3, **options)
    )


def first_legal(env):
    return env.action_masks().argmax(axis=-1)


def play_on(env, steps):
    for _ in range(steps):
        env.step(first_legal(env))


@pytest.mark.parametrize("kind", ["single", "vector", "sb3"])
@pytest.mark.parametrize("fault", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("during", ["step", "reset"])
def test_an_interrupted_call_must_be_followed_by_a_reset(game, kind, fault, during):
    env = make(kind, game, opponent := Fragile())
    env.reset()
    action, opponent.fault = first_legal(env), fault
    with pytest.raises(fault):
        env.reset() if during == "reset" else play_on(env, 50)
    opponent.fault = None
    with pytest.raises(NotResetError, match=r"cut short.*call reset"):
        env.step(action)
    with pytest.raises(NotResetError, match="cut short"):
        env.action_masks()
    if kind == "vector":
        with pytest.raises(NotResetError, match="cut short"):
            env.reset(options={"reset_mask": np.array([True, False, False])})
    env.reset()
    play_on(env, 2)


@pytest.mark.parametrize("kind", ["single", "vector", "sb3"])
def test_the_learners_own_mistake_needs_no_reset(game, kind):
    env = make(kind, game, Fragile())
    env.reset()
    with pytest.raises(IllegalMoveError):
        env.step(env.action_masks().argmin(axis=-1))
    if kind == "single":
        with pytest.raises(PositionError):
            env.reset(options={"position": {}})
    play_on(env, 1)


def test_a_seat_that_is_changed_during_a_game_plays_no_move(game):
    env = make("single", game, Fragile())
    env.reset(seed=0)
    action, env.seat = first_legal(env), 0
    with pytest.raises(NotResetError, match="seat was changed"):
        env.step(action)
