import copy
import pickle
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pygame
import pytest
from pettingzoo.test import render_test

from vandtia_env import Replay, load_agent, vandatta_v0, vandtia_v0
from vandtia_env.display.picture import as_picture
from vandtia_env.display.words import Narrator
from vandtia_env.errors import NotResetError, OptionError
from vandtia_env.play.sitting import watch


def text_after(module, position, *moves, **options):
    env = module.env(players=len(position["seats"]), render_mode="ansi", **options)
    env.reset(seed=0, options={"position": position})
    for move in moves:
        env.step(module.MOVES.index(move))
    return env.render()


def test_text_shows_the_last_move_the_turn_and_one_seats_view():
    position = {"pile": "4H", "stock": "2C 3C", "seats": [{"hand": "8S 5D 9D"}, {"hand": "KH JD"}]}
    assert text_after(vandatta_v0, position, "play 8S as C", "draw", render_view=0) == (
        "player_1 drew a card.\n"
        "Vändåtta: player_1 to move\n"
        "  stock     ?\n"
        "  pile      4♥ 8♠\n"
        "  suit      ♣\n"
        "  player_0  hand 5♦ 9♦\n"
        "> player_1  hand ? ? ?"
    )
    whole = text_after(vandatta_v0, position, "play 8S as C", "draw")
    assert whole.startswith("player_1 drew 2♣.")
    assert "hand 2♣ J♦ K♥" in whole
    own = text_after(vandatta_v0, position, "play 8S as C", render_view="own")
    assert "hand J♦ K♥" in own
    assert "5♦" not in own


@pytest.mark.parametrize(
    ("seat", "stock", "move", "told"),
    [
        ({"hand": "10 4"}, "", "play 10x1", "played 10. The pile burned."),
        ({"hand": "3 3 4"}, "5", "chance", "took a chance: 5. player_0 picked up 2 cards."),
        ({"down": "K"}, "", "flip", "flipped K. player_0 went out.\nVändtia: player_0 won"),
    ],
)
def test_what_a_move_turned_up_is_told(seat, stock, move, told):
    position = {"pile": "9", "stock": stock, "seats": [seat, {"hand": "6 6 6"}]}
    assert re.sub("[♣♦♥♠]", "", text_after(vandtia_v0, position, move)).startswith(
        f"player_0 {told}\n"
    )


def test_another_seat_cannot_see_that_a_player_stopped_short():
    def seen(other_card, *moves):
        position = {"pile": "4H", "seats": [{"hand": f"7H {other_card}"}, {"hand": "KH JD"}]}
        return text_after(vandatta_v0, position, "play 7H", *moves, render_view=1)

    assert seen("7S", "done") == seen("9S")


@pytest.mark.parametrize("players", range(2, 9))
def test_a_picture_shows_a_hidden_card_only_to_those_who_see_it(players):
    def picture(card, view):
        env = vandatta_v0.env(players=players, render_mode="rgb_array", render_view=view)
        hands = [f"{rank}H" for rank in range(2, players + 1)] + [card]
        env.reset(options={"position": {"pile": "KC", "seats": [{"hand": h} for h in hands]}})
        return env.render()

    assert np.array_equal(picture("QS", 0), picture("JD", 0))
    assert not np.array_equal(picture("QS", "all"), picture("JD", "all"))


def test_a_hand_of_every_card_and_any_name_can_be_drawn():
    env = vandtia_v0.env(players=8)
    hand = " ".join("3456789JQKA" * 8)
    env.reset(options={"position": {"seats": [{"hand": hand, "up": "10"}] + [{"up": "2"}] * 7}})
    names = ["", "\x1b[2J\n", "Åsa" * 300, "名前", "\u0308", "a", "a", "♥"]
    scene = next(watch(Replay(env.record(names)))).scene()
    shown = set(map(Narrator(scene).who, range(8)))
    assert all(name.isprintable() and 0 < len(name) < 32 for name in shown)
    assert len(shown) == 8
    assert as_picture(scene).size == (1024, 736)


def test_rendering_seldom_or_often_or_from_a_copy_gives_the_same(module):
    often, seldom = (module.env(render_mode="ansi") for _ in range(2))
    agent = load_agent("random", game=module.GAME, seed=0)
    for seed in (1, 2):
        for env in (often, seldom):
            env.reset(seed=seed)
        for _ in range(20):
            action = agent.act(often.last()[0])
            often.step(action)
            seldom.step(action)
            text = often.render()
        twins = copy.deepcopy(often), pickle.loads(pickle.dumps(often))
        assert [env.render() for env in (seldom, *twins)] == [text] * 3
    twins[0].step(agent.act(often.last()[0]))
    assert often.render() == text != twins[0].render()


@pytest.mark.slow
def test_pettingzoos_render_test(module, monkeypatch):
    def quick(**options):
        env = module.env(**options)
        env.metadata["render_fps"] = 1_000
        return env

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    render_test(quick)


@pytest.mark.slow
def test_the_human_mode_fills_a_window_until_it_is_closed(monkeypatch, capsys):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    windows, real = [], pygame.Window
    monkeypatch.setattr(pygame, "Window", lambda *a: windows.append(real(*a)) or windows[-1])
    env = vandtia_v0.env(render_mode="human")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    twin.render_mode = "rgb_array"
    shown = pygame.surfarray.array3d(windows[0].get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, twin.render())

    pygame.event.post(pygame.Event(pygame.WINDOWCLOSE, window=windows[0]))
    env.reset()
    env.reset()
    env.close()
    assert (len(windows), capsys.readouterr().out) == (1, "")


@pytest.mark.slow
def test_without_pygame_the_human_mode_prints_and_nothing_heavy_is_imported():
    script = (
        "import sys; sys.modules['pygame'] = None; from vandtia_env import vandatta_v0;"
        "vandatta_v0.env(render_mode='human').reset(seed=0);"
        "assert not {'PIL', 'flask'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"player_0 to move" in result.stdout
    assert b"extra 'play'" in result.stderr


@pytest.mark.slow
def test_gymnasium_records_a_video(game, tmp_path):
    from moviepy import VideoFileClip

    name = f"vandtia_env/{game.capitalize()}-v0"
    env = gymnasium.make(name, render_mode="rgb_array", render_view="own")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), lambda _: True)
    _, info = env.reset(seed=0)
    for _ in range(3):
        *_, info = env.step(int(info["action_mask"].argmax()))
    last = env.render()
    env.close()
    with VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as clip:
        assert np.abs(clip.get_frame(1.5).astype(int) - last).mean() < 5


def test_mistakes_in_rendering_are_named(module):
    with pytest.raises(OptionError, match="did you mean 'rgb_array'"):
        module.env(render_mode="rgbarray")
    with pytest.raises(OptionError, match="render_view must be a whole number from 0 to 1"):
        module.env(players=2, render_view=2)
    with pytest.raises(OptionError, match="did you mean 'own'"):
        module.env(render_view="owm")
    with pytest.raises(NotResetError):
        module.env(render_mode="ansi").render()
