"""What is written can be read. What could not be read is refused, and costs nothing else."""

from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from vandtia_env import Checkpoint, Record, evaluate, vandatta_v0
from vandtia_env.errors import CheckpointError, RecordError

SAMPLE = Path(__file__).parent / "fixtures" / "record_vandatta.json"
CHAMPION = Path(__file__).parents[1] / "checkpoints" / "vandtia_v0.safetensors"
UNREADABLE = pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: reduce(lambda inner, _: [inner], range(30), 0), "nested deeper"),
        (lambda: "x" * 2**26, "larger than the limit"),
        (lambda: "," * 4_000_000, "more values than the limit"),
        (lambda: {1: "one", "1": "one"}, "given twice"),
        (lambda: np.zeros(2), "ndarray"),
    ],
)


@pytest.mark.slow
def test_the_record_of_fifty_stalled_deals_saves_and_loads(tmp_path):
    """One deal is played, and repeated, since loading checks only the form."""
    env, draw = vandatta_v0.env(players=2, decks=2), vandatta_v0.MOVES.index("draw")
    env.reset(seed=0)
    while not any(env.last()[2:4]):
        mask = env.last()[0]["action_mask"]
        env.step(draw if mask[draw] else mask.argmax())
    deal = env.record()
    match = deal.model_copy(update={"moves": deal.moves * 50, "shuffles": deal.shuffles * 50})
    match.save(tmp_path / "match.json")
    assert (tmp_path / "match.json").stat().st_size > 16 * 2**20
    assert Record.load(tmp_path / "match.json") == match


@UNREADABLE
def test_a_record_that_would_not_load_is_not_saved(tmp_path, make, cause):
    record = Record.load(SAMPLE).model_copy(update={"rules": {"odd": make()}})
    with pytest.raises(RecordError, match=f"cannot be saved: .*{cause}"):
        record.save(tmp_path / "game.json")
    assert not list(tmp_path.iterdir())


@UNREADABLE
def test_a_checkpoint_whose_config_would_not_load_is_not_saved(tmp_path, make, cause):
    checkpoint = replace(Checkpoint.load(CHAMPION), config={"odd": make()})
    with pytest.raises(CheckpointError, match=f"cannot be saved: .*{cause}"):
        checkpoint.save(tmp_path / "agent.safetensors")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_is_saved_up_to_the_size_that_loads(tmp_path, monkeypatch):
    checkpoint = replace(Checkpoint.load(CHAMPION), config={"loss": float("nan")})
    monkeypatch.setattr("vandtia_env.agents.checkpoint.MAX_BYTES", len(checkpoint.to_bytes()))
    checkpoint.save(path := tmp_path / "agent.safetensors")
    with pytest.raises(CheckpointError, match=r"cannot be saved: .*larger than the limit"):
        replace(checkpoint, config={"loss": "some letters longer"}).save(path)
    assert np.isnan(Checkpoint.load(path).config["loss"])


def test_a_record_that_cannot_be_saved_does_not_end_the_match(tmp_path, monkeypatch, caplog):
    match = {"game": "vandtia", "games": 10}
    result = evaluate("greedy", records=tmp_path / "all", **match)
    sizes = {path.name: path.stat().st_size for path in (tmp_path / "all").iterdir()}
    longest = max(sizes, key=sizes.get)
    monkeypatch.setattr("vandtia_env.envs.records.MAX_BYTES", sizes[longest] - 1)

    assert evaluate("greedy", records=tmp_path / "some", **match).win_rate == result.win_rate
    kept = {path.name for path in (tmp_path / "some").iterdir()}
    assert kept == {name for name, size in sizes.items() if size < sizes[longest]}
    assert f"{longest} is left out" in caplog.text
