import copy
import json
import pickle
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vandtia_env import load_agent, vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.envs.records import Record, record_deal
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import NotResetError, RecordError
from vandtia_env.runner.many import ManyGames

FIXTURES = Path(__file__).parents[1] / "fixtures"
TABLES = [
    (vandtia_v0, {}),
    (vandtia_v0, {"players": 8, "swap": True, "jokers": True, "play_to_last": True}),
    (vandtia_v0, {"players": 3, "no_special_finish": True, "free_pickup": True, "max_moves": 60}),
    (vandatta_v0, {"players": 5, "deals": 3, "lappen": "manual", "reward": "points"}),
    (vandatta_v0, {"players": 8, "deals": 2}),
    (vandatta_v0, {"players": 5, "max_moves": 150}),
    (vandtia_v1, {"players": 3, "preset": "shithead", "glass_card": "3", "reverse_card": "9"}),
    (vandatta_v1, {"players": 5, "deals": 12, "hand_size": 4, "draws": 1, "free_draw": False}),
    (vandatta_v1, {"players": 5, "hand_size": 8, "draw_two_card": "2", "reverse_card": "Q"}),
]


def play(env, agent="random", moves=10**6):
    """Plays on, and returns every position on the way and each seat's total reward."""
    actor = load_agent(agent, game=env.game, seed=0)
    positions, totals = [env.position()], np.zeros(env.options.players)
    while len(positions) <= moves and not any(env.last()[2:4]):
        env.step(actor.act(env.last()[0]))
        positions.append(env.position())
        totals += list(env.rewards.values())
    return positions, totals


def sample(game):
    return json.loads((FIXTURES / f"record_{game}.json").read_text("utf-8"))


def replayed(data):
    return Replay(Record.from_data(data, "game.json"), "game.json")


@pytest.mark.parametrize(("module", "options"), TABLES)
def test_a_saved_game_replays_exactly(module, options, tmp_path):
    env = module.env(**{"max_moves": 700} | options)
    env.reset(seed=3)
    env.reset()
    positions, totals = play(env)
    path = tmp_path / "nya spel" / "på söndag.json"
    env.record().save(path)

    replay = Replay(Record.load(path))
    assert list(replay.positions()) == positions
    assert replay.result.rewards == pytest.approx(totals, abs=1e-5)
    assert replay.result.ending == ("truncated" if env.last()[3] else "finished")
    assert bool(replay.record.shuffles) == (module.GAME.name == "vandatta")
    assert replay.game is module.GAME


@pytest.mark.parametrize(("module", "options"), TABLES[3:5] + TABLES[7:])
def test_the_events_of_a_replay_have_the_cards_of_the_record(module, options):
    """The engine shuffles anew in a replay, and may turn up an ace where the game had none."""
    env = module.env(**{"max_moves": 700} | options)
    env.reset(seed=3)
    play(env)

    def facts(events):
        """A record has no order for the cards that one move brings a seat."""
        cards = Counter((event.seat, card) for event in events for card in event.cards)
        return [(event.kind, event.seat, event.number) for event in events], cards

    assert list(map(facts, Replay(env.record()).events())) == list(
        map(facts, env._playing.events())
    )


def test_a_game_from_a_position_is_recorded_unfinished(module):
    env = module.env()
    env.reset(seed=1)
    env.reset(options={"position": play(env, moves=9)[0][-1]})
    positions, _ = play(env, moves=5)
    replay = Replay(env.record())
    assert list(replay.positions()) == positions
    assert replay.result.ending == "unfinished"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_a_history_of_its_own(module, clone):
    env = module.env()
    env.reset(seed=1)
    play(env, moves=6)
    twin = clone(env)
    play(twin, moves=3)
    assert len(env.record().moves) == 6
    assert twin.record().moves[:-3] == env.record().moves


def test_a_forfeit_in_a_single_seat_is_recorded(game):
    name = f"vandtia_env/{game.capitalize()}-v0"
    env = gymnasium.make(name, players=3, seat=1, opponents=["random", "greedy"]).unwrapped
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(int(env.action_masks().argmin()))
    replay = Replay(env.record("mine"))
    assert replay.agents == ["greedy", "mine", "random"]
    assert (replay.result.ending, replay.result.rewards) == ("forfeited", [0.5, -1, 0.5])


def test_a_game_among_many_is_recorded_from_its_seed(module):
    options, seed = module.GAME.parse_options({"players": 2}), np.uint64(2**63 + 5)
    games = ManyGames(module.GAME, [options], np.array([seed]))
    agent, actions = load_agent("greedy", game=module.GAME, seed=0), []
    games.deal(games.rows)
    while not games.ended()[0]:
        actions.extend(games.ask(agent, games.rows))
        games.step(games.rows, np.array(actions[-1:]), SKIP_FORCED)
    record = record_deal(module.GAME, options, ["a", "b"], seed, actions)
    assert len(record.moves) == games.arrays.length[0]
    assert Replay(record).result.rewards == games.arrays.rewards[0].tolist()


def test_a_record_needs_a_game_and_a_name_for_each_seat(module, tmp_path):
    env = module.env(players=2)
    with pytest.raises(NotResetError):
        env.record()
    env.reset()
    with pytest.raises(RecordError, match="list of 2 names"):
        env.record(["alone"])
    with pytest.raises(RecordError, match="is a folder"):
        env.record().save(tmp_path)


@pytest.mark.parametrize(
    ("game", "moves", "winners", "last_pile"),
    [
        ("vandtia", 61, [2], "4 4 4"),
        ("vandatta", 171, [3], "5C 7C 7H"),
        ("vandtia_v1", 90, [1], "9 9 Q"),
        ("vandatta_v1", 102, [3], "8H 8S 4H"),
    ],
)
def test_the_sample_records_keep_replaying(game, moves, winners, last_pile):
    replay = Replay(Record.load(FIXTURES / f"record_{game}.json"))
    *_, last = replay.positions()
    assert (len(replay.moves), replay.result.winners) == (moves, winners)
    assert (last["phase"], last["pile"].split()[-3:]) == ("over", last_pile.split())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_record_as_a_person_writes_it(tmp_path, encoding):
    text = """{"Game": "Vändåtta", "PLAYERS": 2, "rules": {"Lappen": "Manual"},
        "start": {"pile": "4h", "seats": [{"hand": "th, ts, 8c, 2d"}, {"hand": ["3C", "9s"]}]},
        "moves": ["PLAY Th", "ts", "9S", "lappen", "8c AS d", "Lappen"]}\n\n"""
    (tmp_path / "å.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    replay = Replay(Record.load(tmp_path / "å.json"))
    assert replay.moves == ["play 10H", "play 10S", "play 9S", "lappen", "play 8C as D", "lappen"]


def _swap_hands(data, index):
    hands = data["shuffles"][index]["hands"]
    first, second = hands[0].split(), hands[1].split()
    first[0], second[0] = second[0], first[0]
    hands[:2] = first, second


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.update(format_version=2, extra=1), "format version 2 is newer"),
        (lambda d: d.update(mvoes=[]), "unknown key 'mvoes'; did you mean 'moves'"),
        (lambda d: d.update(seats=[]), "a position, not a record"),
        (lambda d: d.pop("start"), "start: is required"),
        (lambda d: d.update(game="vandotta"), "did you mean 'vandatta'"),
        (lambda d: d["rules"].update(deels=2), "did you mean 'deals'"),
        (lambda d: d["agents"].pop(), "names 4 agents for 5 seats"),
        (lambda d: d["start"].update(pile="1H"), "start: .*unknown card '1H'"),
        (lambda d: d["moves"].insert(2, "drwa"), "move 3: 'drwa' .*did you mean 'draw'"),
        (lambda d: d["moves"].insert(0, "pass"), "move 1: player_0 may not .* legal moves"),
        (lambda d: d["moves"].append("draw"), "already over"),
        (lambda d: d["moves"].pop(), "result.ending is finished, but the moves give unfinished"),
        (lambda d: d["result"].update(rewards=[1]), "result.rewards"),
        (lambda d: d["shuffles"].pop(0), "shuffles does not say how"),
        (lambda d: d["shuffles"][0].update(after=1), "no cards are shuffled here"),
        (lambda d: d["shuffles"][0].update(after=10**6), "does not exist"),
        (lambda d: d["shuffles"][0].update(stock="2C"), "exactly the cards"),
        (lambda d: _swap_hands(d, 0), "no shuffle can leave"),
        (lambda d: d.update(moves=["draw"] * 1_000_001), "at most 1000000"),
    ],
)
def test_a_mistake_in_a_record_is_named(spoil, message):
    data = sample("vandatta")
    spoil(data)
    with pytest.raises(RecordError, match=f"^game.json: .*{message}"):
        replayed(data)


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["draw", "flip", "8H", "?", "over", "forfeited", 1, 2, 10**30]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)


def replays_rightly_or_is_refused(read):
    try:
        replay = read()
    except RecordError as error:
        return str(error)
    assert Replay(Record.from_data(json.loads(replay.record.to_json()), "")).result == replay.result
    return "game.json"


@settings(max_examples=100)
@given(st.data())
def test_a_record_with_a_changed_value_never_crashes(game, data):
    holder = record = sample(game)
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (holder[key] and isinstance(holder[key], dict | list) and data.draw(st.booleans())):
            break
        holder = holder[key]
    if data.draw(st.booleans()):
        holder[key] = data.draw(JUNK)
    else:
        del holder[key]
    assert replays_rightly_or_is_refused(lambda: replayed(record)).startswith("game.json")


@settings(max_examples=100)
@given(at=st.integers(0, 1_500), cut=st.integers(0, 3), patch=st.binary(max_size=3))
def test_a_record_with_changed_bytes_never_crashes(game, tmp_path_factory, at, cut, patch):
    content = (FIXTURES / f"record_{game}.json").read_bytes()
    path = tmp_path_factory.getbasetemp() / "game.json"
    path.write_bytes(content[:at] + patch + content[at + cut :])
    assert "game.json" in replays_rightly_or_is_refused(lambda: Replay(Record.load(path), path))
