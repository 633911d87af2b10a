"""`vandtia play --terminal`."""

import pytest

from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay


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
    for part in ("Expected reward", "'nonsense' is not a move", "not legal now", "greedy played"):
        assert part in text
    assert "greedy  hand ? ? ?" in text


@pytest.mark.slow
def test_leaving_the_terminal_keeps_the_game_so_far(vandtia, tmp_path):
    vandtia("play", "--terminal", "--seat", 0, "--records", ".", stdin="done\nsluta\n")
    record = Record.load(next(tmp_path.glob("vandtia-*.json")))
    assert (record.moves[0], record.result.ending) == ("done", "unfinished")
