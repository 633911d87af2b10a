"""A game from outside the package has no scenes."""

import kuhn_poker
import pytest

from vandtia_env import CardEnv, Replay
from vandtia_env.errors import InputError
from vandtia_env.play.questions import Question
from vandtia_env.play.review import review
from vandtia_env.play.sitting import watch

POSITION = {"cards": "K J Q", "moves": "bet"}


def started(**options):
    env = CardEnv(kuhn_poker.GAME, **options)
    env.reset(options={"position": POSITION})
    return env


def test_it_is_rendered_as_its_position():
    assert 'cards: "K J Q"' in started(render_mode="ansi").render()
    assert 'cards: "? J ?"' in started(render_mode="ansi", render_view=1).render()
    with pytest.raises(InputError, match="has no pictures; render it as 'ansi'"):
        started(render_mode="rgb_array").render()


def test_it_is_recorded_and_what_cannot_be_done_with_it_is_refused():
    env = started()
    env.step(1)
    replay = Replay(env.record())
    assert replay.result.rewards == [2, -2]
    with pytest.raises(InputError, match="has no display"):
        next(watch(replay))
    with pytest.raises(InputError, match="cannot be reviewed"):
        review(replay, 0)
    with pytest.raises(InputError, match="only for vandtia and vandatta"):
        Question(POSITION, "kuhn", {})
