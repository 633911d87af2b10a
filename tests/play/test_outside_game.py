"""A game from outside the package, shown to people: as text, or by a presenter of its own."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import kuhn_poker
import numpy as np
import pytest
from clients import deal, new_client, play
from pages import page_of
from PIL import Image
from playwright.sync_api import expect

from vandtia_env import CardEnv, Record, Replay, register_game
from vandtia_env.authoring import PRIVATE, Offer, Presenter
from vandtia_env.envs.rendering import Spectator
from vandtia_env.errors import InputError
from vandtia_env.play.questions import Question
from vandtia_env.play.review import review
from vandtia_env.runner.single import SingleGame

KUHN = ["--game", f"{kuhn_poker.__file__}:GAME"]
POSITION = {"cards": "K J Q", "moves": "bet"}


def started(position=POSITION, **options):
    env = CardEnv(kuhn_poker.GAME, **options)
    env.reset(options={"position": position})
    return env


def test_it_is_rendered_as_its_view_with_what_the_last_move_did():
    env = started(render_mode="ansi", render_view=1)
    assert env.render() == 'Kuhn poker: player_1 to move\ncards: "? J ?"\nmoves: "bet"'
    env.step(1)
    assert env.render().startswith(
        "player_1 chose bet. player_0: show K. player_1: show J.\nKuhn poker: player_0 won\n"
    )
    assert 'cards: "K J Q"' in started(render_mode="ansi").render()


def test_a_picture_shows_only_the_viewers_card():
    def picture(cards):
        return started({"cards": cards}, render_mode="rgb_array", render_view=0).render()

    assert np.array_equal(picture("K J Q"), picture("K Q J"))
    assert not np.array_equal(picture("K J Q"), picture("Q J K"))


def test_a_review_says_what_the_game_lacks(tmp_path):
    env = started()
    env.step(1)
    with pytest.raises(InputError, match="cannot be reviewed: that takes a determinization"):
        review(Replay(env.record()), 0)
    response = new_client(tmp_path).post("/api/reviews", json=json.loads(env.record().to_json()))
    assert (response.status_code, "cannot be reviewed" in response.json["error"]) == (400, True)


def test_a_private_move_is_told_only_to_its_seat():
    playing = SingleGame(kuhn_poker.GAME, kuhn_poker.GAME.parse_options({}))
    playing.start(0)
    spectator = Spectator(playing, ["a", "b"])
    playing.play(0)
    spectator.follow([playing.events()[-1][0]._replace(audience=PRIVATE)])
    assert [len(spectator.scene(viewer).events) for viewer in (0, 1, None)] == [1, 0, 1]


def test_unseen_cards_are_filled_in_for_advice():
    question = Question({"cards": "? J ?", "moves": "bet"}, "kuhn", {})
    assert np.array_equal(question.observations, [started().last()[0]["observation"]])
    assert len(Question({"cards": "K ? ?", "moves": "bet"}, "kuhn", {}).observations) > 1
    for cards, cause in (("J J ?", "2 copies of J"), ("? ? ? ?", "4 question marks")):
        with pytest.raises(InputError, match=cause):
            Question({"cards": cards}, "kuhn", {})


def test_no_request_or_stored_game_makes_the_table_import_a_game(tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    name, client = f"{tmp_path / 'mine.py'}:GAME", new_client(tmp_path)
    stored = json.loads((Path(__file__).parents[1] / "fixtures" / "table_game.json").read_text())
    (tmp_path / "key.json").write_text(json.dumps(stored | {"game": name}))
    record = json.loads(started().record().to_json()) | {"game": name}
    for response in (
        client.get("/api/games/key"),
        client.post("/api/games", json={"game": name, "opponents": ["random"]}),
        client.post("/api/replays", json=record),
    ):
        assert "names code" in response.json["error"]
    assert client.get("/api/games").json == {"games": []}
    assert not (tmp_path / "imported").exists()


def test_a_presenter_of_its_own_gives_it_cards_and_words(tmp_path):
    (tmp_path / "words.toml").write_text(
        '[phrases]\n"to bet" = ["Raise", "Höj"]\n"to pass" = ["Check", "Passa"]\n'
        '[[page.sheet.goal]]\ntext = ["The higher card wins.", "Högst kort vinner."]\n',
        encoding="utf-8",
    )

    class WithCards(Presenter):
        words = (tmp_path / "words.toml",)

        def scene(self, bare):
            cards = self.seen(self.position, bare.viewer)["cards"].split()
            hands = [[card if card == "?" else f"{card}S"] for card in cards]
            seats = [replace(seat, hand=hands[n]) for n, seat in enumerate(bare.seats)]
            return replace(bare, seats=seats)

        @classmethod
        def offer(cls, scene, move):
            return Offer(move)

    register_game(replace(kuhn_poker.GAME, name="shown_kuhn", presenter=WithCards))
    client = new_client(tmp_path)
    path = deal(client, "shown_kuhn", ["random"])
    state = client.get(f"{path}?language=sv").json
    assert [choice["label"] for choice in state["choices"]] == ["Passa", "Höj"]
    assert state["words"]["sheet"] == [[{"text": "Högst kort vinner."}]]
    assert state["scene"]["seats"][1]["hand"] == ["?"]
    assert re.fullmatch("[JQK]S", play(client, path)["scene"]["seats"][1]["hand"][0])


@pytest.mark.slow
def test_it_is_trained_measured_replayed_and_played_from_the_command_line(
    vandtia, tmp_path, browser
):
    vandtia("train", *KUHN, "--steps", 300_000, "--out", "run", "--seed", 0)
    result = json.loads(vandtia("eval", "run", *KUHN, "--records", "games", "--json").stdout)
    assert (result["against"], result["reward_ci95"][0] > 0.2) == ("random", True)
    record = min((tmp_path / "games").glob("*.json"))
    assert "--game file.py:GAME" in vandtia("replay", record, status=2).stderr
    assert re.search(
        "run chose .*Kuhn poker: .* won", vandtia("replay", record, *KUHN).stdout, re.DOTALL
    )
    vandtia("replay", record, *KUHN, "--gif", "game.gif")
    assert Image.open(tmp_path / "game.gif").n_frames == len(Record.load(record).moves) + 1

    (tmp_path / "position.json").write_text('{"cards": "? K ?", "moves": "bet"}')
    advice = json.loads(
        vandtia("advise", "position.json", *KUHN, "--agent", "run", "--json").stdout
    )
    assert advice["moves"][0]["move"] == "bet"

    flags = *KUHN, "--against", "run", "--seat", "0", "--records", "played"
    text = vandtia("play", "--terminal", *flags, stdin="hint\nfold\nBET\n").stdout
    assert re.search(
        r'cards: "[JQK] \? \?".*Moves: pass, bet.*not a move.*You chose bet.* won', text, re.DOTALL
    )

    command = [sys.executable, "-m", "vandtia_env", "play", *flags, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with page_of(browser, SimpleNamespace(address=address, link=address)) as page:
                play_in_browser(page)
        finally:
            server.terminate()
    played = [Replay(Record.load(path)) for path in (tmp_path / "played").iterdir()]
    assert [(game.agents, game.result.ending) for game in played] == [
        (["you", "run"], "finished")
    ] * 2


def play_in_browser(page):
    expect(page.locator("#games label:has(:checked)")).to_have_text("Kuhn poker")
    expect(page.locator("#players option")).to_have_text(["2"])
    page.click("#deal")
    expect(page.locator("#view")).to_contain_text(re.compile(r'cards: "[JQK] \? \?"'))
    expect(page.locator("#actions [data-move]")).to_have_text(["pass", "bet"])
    page.click("#ask-hint")
    expect(page.locator("#hint .row")).to_have_count(2)
    page.click("[data-move=bet]")
    expect(page.locator("#status.ended")).to_contain_text("won")
    expect(page.locator("#view")).not_to_contain_text("?")
    page.click("#open-replay")
    page.click("#forward")
    expect(page.locator("#told")).to_have_text("You chose bet.")
    expect(page.locator("#review-replay")).to_be_hidden()
