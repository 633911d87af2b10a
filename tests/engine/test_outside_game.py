"""Kuhn poker, from examples/, which is written against public names only."""

import dataclasses
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import kuhn_poker
import pettingzoo
import pytest

from vandtia_env import evaluate, register_game
from vandtia_env.authoring import check_game
from vandtia_env.errors import OptionError


@pytest.mark.slow
def test_it_passes_the_conformance_test():
    check_game("kuhn")


def test_the_conformance_test_finds_a_fault(monkeypatch):
    def hide_own_card(position, seat):
        return position | {"cards": "? ? ?"}

    monkeypatch.setattr(kuhn_poker, "hide", hide_own_card)
    with pytest.raises(AssertionError, match="not so: unseen cards do not show"):
        check_game("kuhn")


def test_it_has_ids_and_can_be_measured():
    env = gymnasium.make("vandtia_env/Kuhn-v0", opponents="random", seat=0)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1]
    assert pettingzoo.make("aec", "vandtia_env/Kuhn-v0").possible_agents == ["player_0", "player_1"]
    assert evaluate("random", "random", game="kuhn", games=2_000).win_rate == pytest.approx(
        0.5, abs=0.04
    )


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
    assert results["trained"][0] < 0.1
    assert results["trained"][1] == pytest.approx(-1 / 18, abs=0.02)
