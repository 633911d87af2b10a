"""`imitate`."""

import json
import signal

import numpy as np
import pytest
from runs import log

from vandtia_env import Checkpoint, load_agent, vandatta_v0
from vandtia_env.arena.collecting import collect
from vandtia_env.errors import InputError
from vandtia_env.learning.imitation import imitate

DOCUMENTED = ("observation", "action_mask", "action", "player", "episode", "reward")


@pytest.fixture(scope="module")
def data():
    return collect("heuristic", game="vandatta", games=100)


@pytest.mark.slow
def test_it_learns_the_teachers_moves_and_its_accuracy_holds_on_new_games(game, tmp_path):
    collect("heuristic", game=game, games=300, out=tmp_path / "games.npz")
    result = imitate(tmp_path / "games.npz", tmp_path / "agent", epochs=6)
    assert (result.game, result.epochs, result.held_out_games) == (game, 6, 30)
    new = collect("heuristic", game=game, games=100, seed=1)
    accuracy = np.mean(
        load_agent(tmp_path / "agent", game=game, temperature=0).act(new) == new["action"]
    )
    assert accuracy > result.random_accuracy + 0.25
    assert accuracy == pytest.approx(result.accuracy, abs=0.04)


@pytest.mark.slow
def test_moves_that_can_only_be_learned_by_heart_score_as_random_ones(data, tmp_path):
    noise = np.random.default_rng(0).random(data["action_mask"].shape)
    actions = (noise * data["action_mask"]).argmax(axis=1)
    result = imitate(data | {"action": actions}, tmp_path, epochs=25)
    losses = [row["loss"] for row in log(tmp_path)]
    assert result.kept_epoch == 1 + np.argmin(losses) < result.epochs
    assert f"as it was after pass {result.kept_epoch}," in str(result)
    assert Checkpoint.load(result.agent).steps == result.kept_epoch * result.decisions
    assert result.accuracy == pytest.approx(result.random_accuracy, abs=0.07)


@pytest.mark.slow
def test_a_users_own_file_with_other_types_gives_the_same_agent(data, tmp_path):
    plain = {name: data[name] for name in DOCUMENTED}
    np.savez(
        tmp_path / "own.npz", **{n: np.asfortranarray(x, np.float32) for n, x in plain.items()}
    )
    agents = [
        imitate(source, tmp_path / name, epochs=1, features=False, hidden=[8]).agent
        for name, source in (("a", plain), ("b", tmp_path / "own.npz"))
    ]
    first, second = (load_agent(agent, game="vandatta").assess(data) for agent in agents)
    assert all(map(np.array_equal, first, second))


@pytest.mark.slow
def test_ctrl_c_keeps_what_has_been_learned(data, tmp_path):
    def interrupt(share, _):
        if share < 1:
            signal.raise_signal(signal.SIGINT)

    result = imitate(data, tmp_path, on_progress=interrupt)
    assert (result.signal, result.epochs) == (signal.SIGINT, 2)
    load_agent(tmp_path, game="vandatta")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("episode", None, "episode is missing"),
        ("episode", lambda x: 0 * x, "from 1 games"),
        ("action", lambda x: x[1:], "action should be"),
        ("action", lambda x: x + 0.5, "row 0: action cannot be"),
        ("action", lambda x: x + 68, "row 0: the move .* is not legal"),
        ("action", lambda x: x.astype(object), "Python objects"),
        ("reward", lambda x: x * np.nan, "reward cannot be nan"),
        ("observation", lambda x: x / 127, "whole number"),
        ("observation", lambda x: x[:, :9], "numbers"),
        ("observation", lambda x: x[:0], "a row a decision"),
        ("metadata", lambda _: json.dumps({"format_version": 2}), "newer"),
        ("metadata", lambda x: str(x).replace('"layout": "', '"layout": "0'), "another layout"),
    ],
)
def test_faulty_data_is_refused_with_the_cause(data, name, change, cause, tmp_path):
    arrays = {key: values for key, values in data.items() if key != name}
    np.savez(tmp_path / "a.npz", **arrays, **({name: change(data[name])} if change else {}))
    with pytest.raises(InputError, match=cause):
        imitate(tmp_path / "a.npz", tmp_path / "agent")
    assert not (tmp_path / "agent").exists()


def test_a_damaged_file_another_game_and_a_used_folder_are_refused(data, tmp_path):
    np.savez_compressed(file := tmp_path / "a.npz", **data)
    with pytest.raises(InputError, match="for Vändåtta, not for Vändtia"):
        imitate(file, tmp_path / "agent", game="vandtia")
    whole = file.read_bytes()
    for content in (b"", whole[:1000], whole[:500] + bytes(500) + whole[1000:]):
        file.write_bytes(content)
        with pytest.raises(InputError, match=r"a\.npz: .*damaged"):
            imitate(file, tmp_path / "agent")
    (tmp_path / "agent.safetensors").write_text("mine")
    with pytest.raises(InputError, match="choose another --out"):
        imitate(data, tmp_path)
    assert (tmp_path / "agent.safetensors").read_text() == "mine"


@pytest.mark.slow
def test_the_commands_make_an_agent_and_a_picture(data, vandtia, tmp_path):
    np.savez(tmp_path / "a.npz", **data)
    assert (
        "Held-out accuracy" in vandtia("imitate", "a.npz", "--out", "a", "--minutes", 0.01).stdout
    )
    vandtia("plot", "a", "--out", "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_it_learns_from_the_policy_and_the_value_in_place_of_the_moves_and_rewards(data, tmp_path):
    """The teacher would draw three times in four, and thinks every position worth a half."""
    masks, draw = data["action_mask"], vandatta_v0.MOVES.index("draw")
    others = masks * (np.arange(masks.shape[1]) != draw)
    counts = others + 3 * others.sum(axis=1, keepdims=True) * (masks - others)
    imitate(data | {"policy": counts, "value": np.full(len(masks), 0.5)}, tmp_path, epochs=40)
    policy, value = load_agent(tmp_path, game="vandatta").assess(data)
    assert policy[masks[:, draw] > 0, draw].mean() == pytest.approx(0.75, abs=0.05)
    assert value.mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_it_takes_several_files_of_either_version(data, vandtia, tmp_path):
    np.savez(tmp_path / "a.npz", **data)
    more = collect("champion", game="vandatta", games=50, draws=1, out=tmp_path / "b.npz")
    said = vandtia("imitate", "a.npz", "b.npz", "--out", "both", "--epochs", 1, "--json").stdout
    result = json.loads(said)
    assert (result["game"], result["held_out_games"]) == ("vandatta_v1", 15)
    assert len(data["action"]) < result["decisions"] < len(data["action"]) + len(more["action"])


@pytest.mark.slow
@pytest.mark.parametrize("init", ["champion:2", "champion:1"])
def test_it_goes_on_from_a_network(init, tmp_path):
    lessons = collect(init, game="vandtia", games=30, players=3)
    fresh, started = (
        imitate(lessons, tmp_path / name, epochs=1, init=start).agent
        for name, start in (("fresh", None), ("started", init))
    )
    far, near = (
        abs(load_agent(agent, game="vandtia").assess(lessons)[0] - lessons["policy"]).max(1).mean()
        for agent in (fresh, started)
    )
    assert near < 0.1 < 0.25 < far
    assert Checkpoint.load(started).epsilon == 0.003


@pytest.mark.parametrize(
    ("more", "settings", "cause"),
    [
        (lambda d: d | {"policy": d["action_mask"][:, 1:]}, {}, "part 2 .* action_mask's shape"),
        (lambda d: d | {"policy": 1 - d["action_mask"]}, {}, "row 0: policy should be"),
        (lambda d: d | {"policy": d["action_mask"] * np.nan}, {}, "row 0: policy should be"),
        (lambda d: d | {"policy": -d["action_mask"]}, {}, "row 0: policy should be"),
        (lambda d: d | {"value": d["reward"] + np.inf}, {}, "value cannot be inf"),
        (lambda _: collect("random", game="vandtia", games=1), {}, "part 2 .* not for Vändåtta"),
        (lambda _: "lost.npz", {}, "lost.npz: no such file"),
        (lambda _: 7, {}, "or a list of those"),
        (dict, {"init": "greedy"}, "greedy has no weights"),
        (dict, {"init": "champion", "hidden": [8]}, "leave out hidden"),
    ],
)
def test_a_faulty_teacher_or_start_is_refused(data, more, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        imitate([data, more(data)], tmp_path / "agent", **settings)
    assert not (tmp_path / "agent").exists()
