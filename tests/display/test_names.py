import pytest

from vandtia_env.display.words import MAX_LETTERS, agent_name, labels


def test_equal_names_are_numbered_from_one_in_playing_order():
    names = ["greedy", "you", "greedy", "random"]
    assert labels(names, first=2) == ["greedy 2", "you", "greedy 1", "random"]
    assert len(set(labels(["a", "a", "a 1"]))) == 3


@pytest.mark.parametrize(
    "path",
    [
        "/home/someone/experiments/runs/{}/agent.safetensors",
        "runs/{}/with-a-long-name-that-they-share/snapshots/0004.safetensors",
        "{}-and-then-a-long-name-that-they-share.onnx",
    ],
)
def test_long_names_keep_the_part_in_which_they_differ(path):
    short = labels([path.format("entropy"), path.format("wider")])
    assert ("entropy" in short[0], "wider" in short[1]) == (True, True)
    assert max(map(len, short)) <= MAX_LETTERS


def test_only_built_in_names_are_translated():
    names = ["greedy 2", "search:200", "champion", "greedy.py:Mine", "my champion"]
    swedish = ["girig 2", "sökare:200", "mästare", "greedy.py:Mine", "my champion"]
    assert [agent_name(name, "sv") for name in names] == swedish
    assert [agent_name(name, "en") for name in names] == names
