"""Kuhn poker, from examples/, which is written against public names only."""

import dataclasses
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import gymnasium
import kuhn_poker
import numpy as np
import pettingzoo
import pytest

from vandtia_env import Batch, CardEnv, Record, Replay, evaluate, register_game
from vandtia_env.authoring import Field, check_game, inlined, part, shuffle, state_struct
from vandtia_env.errors import OptionError, RecordError


@pytest.mark.slow
def test_it_passes_the_conformance_test():
    check_game("kuhn")


def test_the_conformance_test_finds_a_fault(monkeypatch):
    def hide_own_card(position, seat):
        return position | {"cards": "? ? ?"}

    monkeypatch.setattr(kuhn_poker.GAME.notation, "hide", hide_own_card)
    with pytest.raises(AssertionError, match="not so: unseen cards do not show"):
        check_game("kuhn")


def test_it_has_ids_and_can_be_measured():
    env = gymnasium.make("vandtia_env/Kuhn-v0", opponents="random", seat=0)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1]
    assert pettingzoo.make("aec", "vandtia_env/Kuhn-v0").possible_agents == ["player_0", "player_1"]
    assert evaluate("random", "random", game="kuhn", games=2_000).win_rate == pytest.approx(
        0.5, abs=0.04
    )


def test_without_a_greedy_the_default_opponent_is_random():
    env = gymnasium.make("vandtia_env/Kuhn-v0").unwrapped
    assert [opponent.name for opponent in env.opponents] == ["random"]
    envs = gymnasium.make_vec("vandtia_env/Kuhn-v0", 2)
    assert envs.reset(seed=0)[1]["action_mask"].all()


def test_a_batch_takes_its_name():
    assert Batch("kuhn", 3, seed=0).reset().action_mask.all()


@pytest.mark.parametrize(("moves", "ending"), [([0], "unfinished"), ([0, 1, 1], "finished")])
def test_its_record_is_saved_and_replayed(moves, ending, tmp_path):
    env = CardEnv("kuhn")
    env.reset(seed=4)
    positions = [env.position()]
    for move in moves:
        env.step(move)
        positions.append(env.position())
    env.record().save(tmp_path / "game.json")
    replay = Replay(Record.load(tmp_path / "game.json"))
    assert list(replay.positions()) == positions
    assert (replay.result.ending, replay.result.rewards) == (ending, list(env.rewards.values()))


def variant(name, **rules):
    """Kuhn poker under another name, with some of its rules' functions replaced."""
    own = {key: getattr(kuhn_poker, key) for key in ("deal", "legal_moves", "play", "pay")}
    return dataclasses.replace(kuhn_poker.GAME, name=name, rules=part(name, **own | rules))


@inlined
def shuffle_before_a_bet(game, move, log):
    if move == kuhn_poker.BET:
        shuffle(game, game.cards, 3)
    kuhn_poker.play(game, move, log)


def test_a_shuffle_that_it_cannot_state_is_never_recorded():
    env = CardEnv(variant("shuffled_kuhn", play=shuffle_before_a_bet))
    for seed in range(20):  # Also where the shuffle happens to change nothing.
        env.reset(seed=seed)
        env.step(kuhn_poker.PASS)
        assert env.record().moves == ["pass"]
        env.step(kuhn_poker.BET)
        with pytest.raises(RecordError, match="shuffles in play, but has no `shuffles`"):
            env.record()


COPIED = """
import pickle, sys
from vandtia_env.authoring import shuffle
assert pickle.load(sys.stdin.buffer).shuffle is shuffle
"""


@pytest.mark.slow
def test_a_part_reaches_another_process_with_the_helpers_that_it_names():
    """Workers get a registered game's parts in this way."""
    pickled = cloudpickle.dumps(part("a_part_of_mine", shuffle=shuffle))
    subprocess.run([sys.executable, "-c", COPIED], input=pickled, check=True)


class DoublingOptions(kuhn_poker.KuhnOptions):
    doubled: bool = False

    @property
    def max_reward(self):
        return super().max_reward * (1 + self.doubled)

    def settings(self):
        return super().settings() | {"doubled": self.doubled}


DOUBLING = kuhn_poker.LAYOUT.extended([Field("doubled", 1, 1, "1 if the stakes are doubled")])
AT = DOUBLING.table


@inlined
def pay_doubled(game, rewards):
    for _ in range(1 + game.doubled):
        kuhn_poker.pay(game, rewards)


@inlined
def observe_doubled(game, seat, out):
    kuhn_poker.observe(game, seat, out)
    out[AT.doubled] = game.doubled


@pytest.mark.slow
def test_a_second_version_needs_only_authoring():
    own = ("cards", np.uint8, 3), ("actions", np.uint8, 3), ("action_count", np.uint8)
    state = state_struct(("doubled", np.bool_), *own)  # Versions share a state, as ours do.
    first = dataclasses.replace(variant("doubling_kuhn"), state=state)
    second = dataclasses.replace(
        variant("doubling_kuhn", pay=pay_doubled),
        version=1,
        extends=first,
        options=DoublingOptions,
        state=state,
        observation=part("doubling_kuhn.observation", LAYOUT=DOUBLING, observe=observe_doubled),
    )
    register_game(first)
    register_game(second)
    check_game("doubling_kuhn_v1", [{}, {"doubled": True}], games=3)

    old, new = CardEnv("doubling_kuhn"), CardEnv("doubling_kuhn", doubled=True)
    assert (old.game, new.game) == (first, second)
    for env in (old, new):
        env.reset(options={"position": {"cards": "K J Q", "moves": "bet"}})
        env.step(kuhn_poker.BET)
    assert new.last()[0]["observation"].tolist() == [*old.last()[0]["observation"], 1]
    assert Replay(old.record()).result.rewards == [2, -2]
    assert Replay(new.record()).result.rewards == [4, -4]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "vandtia"}, "built-in game"),
        ({"name": "Kuhn_v1"}, "lower case"),
        ({"rules": SimpleNamespace()}, "are modules"),
    ],
)
def test_a_game_that_cannot_work_is_refused(changes, cause):
    with pytest.raises(OptionError, match=cause):
        register_game(dataclasses.replace(kuhn_poker.GAME, **changes))


STAKE = """
import kuhn_poker, vandtia_env
env = vandtia_env.CardEnv(kuhn_poker.GAME)
env.reset(options={"position": {"cards": "K J Q", "moves": "bet"}})
env.step(1)
print(env.rewards["player_0"])
"""


@pytest.mark.slow
def test_an_edit_to_its_rules_takes_effect_at_the_next_start(tmp_path):
    file = Path(shutil.copy(kuhn_poker.__file__, tmp_path))
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def stake():
        command = [sys.executable, "-B", "-c", STAKE]
        return float(subprocess.check_output(command, cwd=tmp_path, env=settings))

    assert stake() == 2
    file.write_text(file.read_text().replace("ANTE = 1", "ANTE = 5"))
    assert stake() == 6


@pytest.mark.slow
def test_self_play_learns_it():
    import train_kuhn

    results = train_kuhn.main()
    assert results["uniform"][0] == pytest.approx(11 / 24)
    assert results["trained"][0] < 0.015
    assert results["trained"][1] == pytest.approx(-1 / 18, abs=0.005)
