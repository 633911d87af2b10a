"""`vandtia play --terminal`."""

import io

import pytest
from command_line import run

from vandtia_env import load_agent
from vandtia_env.engine.game import find_game
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.sitting import Sitting
from vandtia_env.play.terminal import play_in_terminal


@pytest.mark.slow
def test_a_whole_game_in_the_terminal(vandtia, module, game, tmp_path):
    """The typist tries one move after another, and is told off for those that are not legal."""
    moves = [move.upper() for move in module.MOVES if not move.endswith(("x5", "x6", "x7", "x8"))][
        :72
    ]
    typed = "\n".join(["hint", "nonsense", *moves * 300])
    flags = ["--game", game, "--players", 2, "--against", "greedy", "--seed", 3, "--seat", 0]
    text = vandtia("play", "--terminal", *flags, "--records", "mina spel", stdin=typed).stdout
    replay = Replay(Record.load(next((tmp_path / "mina spel").iterdir())))
    assert (replay.agents, replay.result.ending) == (["you", "greedy"], "finished")
    assert f": {['You', 'greedy'][replay.result.winners[0]]} won" in text
    for part in ("chance of winning", "'nonsense' is not a move", "not legal now", "greedy played"):
        assert part in text
    assert "greedy  hand ? ? ?" in text


@pytest.mark.slow
def test_leaving_the_terminal_keeps_the_game_so_far(vandtia, tmp_path):
    vandtia("play", "--terminal", "--seat", 0, "--records", ".", stdin="done\nsluta\n")
    record = Record.load(next(tmp_path.glob("vandtia-*.json")))
    assert (record.moves[0], record.result.ending) == ("done", "unfinished")


def test_a_record_that_cannot_be_saved_is_printed(tmp_path, monkeypatch):
    def spoil_the_folder_and_leave(_prompt):
        folder.rmdir()
        folder.touch()
        return "quit"

    folder = tmp_path / "records"
    monkeypatch.setattr("builtins.input", spoil_the_folder_and_leave)
    flags = ["--against", "greedy", "--seat", 0, "--records", folder]
    said = run("play", "--terminal", *flags, status=2)
    assert "printed above" in said.stderr
    (tmp_path / "copied.json").write_text(said.stdout[said.stdout.index("{") :])
    assert Replay(Record.load(tmp_path / "copied.json")).agents == ["you", "greedy"]


@pytest.fixture
def typing(monkeypatch, capsys):
    """Plays in seat 0 with these lines typed. Gives the record, and all that was printed."""

    def play(name, lines, language="sv", seed=1, adviser="greedy", against="greedy", **rules):
        game = find_game(name, rules)
        options = game.parse_options({"players": 3} | rules)
        sitting = Sitting(game, options, [load_agent(against, game=game)] * 2, 0, seed)
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        play_in_terminal(sitting, lambda: load_agent(adviser, game=game), language)
        return sitting.record(), capsys.readouterr().out

    return play


def test_the_swedish_terminal_takes_the_words_that_it_shows(typing):
    record, text = typing("vandatta", ["passa", "chansa", "tips", "Dra", "dra", "DRA", "Passa"])
    assert record.moves[:4] == ["draw", "draw", "draw", "pass"]
    for part in ("Passa går inte nu; välj bland ", "'chansa' är inget drag", "girig 2 "):
        assert part in text
    assert "draw" not in text


@pytest.mark.parametrize(
    ("language", "line"), [("sv", "lägg på {} hos GIRIG 2"), ("en", "Stack {} on greedy 2")]
)
def test_a_card_is_stacked_on_a_player_by_name(typing, language, line):
    record, _ = typing("vandtia", [line.format(rank) for rank in "23456789TJQKA"], language, 3)
    assert record.moves
    assert all(move.endswith("on +2") for move in record.moves)


def test_a_card_that_may_not_be_played_is_explained(typing):
    _, text = typing("vandatta", [rank + suit for rank in "234567" for suit in "CDHS"], "en")
    assert " has neither the suit nor the rank of " in text


def test_the_end_of_a_deal_is_shown_before_the_next(typing):
    _, text = typing("vandatta", ["draw", "pass"] * 200 + ["scores"], "en", deals=2)
    end = text.index("deal 1 of 2: The hands are counted")
    assert text.index(" went out.") < end < text.index("Total") < text.index("Deal 2 begins.")


def test_an_adviser_that_fails_does_not_end_the_game(typing):
    class Broken:
        def act(self, observation):
            raise KeyError("my bug")

    record, text = typing("vandatta", ["hint", "draw"], adviser=Broken())
    assert record.moves == ["draw"]
    assert "KeyError: 'my bug'" in text


def test_an_opponent_that_remembers_has_one_episode_for_its_seat(typing):
    class Diary:
        history, remembers, episodes = 4, True, []

        def act(self, observation):
            self.episodes.append(observation["episode"])
            assert observation["history"].any()
            return observation["action_mask"].argmax()

    typing("vandatta", ["draw", "pass"] * 9, against=Diary())
    assert len(Diary.episodes) > len(set(Diary.episodes)) == 2
