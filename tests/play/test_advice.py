"""`vandtia advise`, and hints."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vandtia_env import load_agent, vandatta_v1, vandtia_v1
from vandtia_env.agents.loading import builtin_names
from vandtia_env.errors import InputError
from vandtia_env.play.advice import advise, hint
from vandtia_env.play.questions import Question
from vandtia_env.runner.single import SingleGame

AT_A_REAL_TABLE = {
    "pile": "5 6",
    "stock": "?x20",
    "seats": [
        {"hand": "4, 7, 7, t", "up": "K K 2", "down": "? ? ?"},
        {"hand": "5 5 ? ?", "up": "4 8 10", "down": "?x3"},
    ],
}


@pytest.mark.slow
def test_advise_reads_a_position_as_a_person_writes_it(vandtia, tmp_path):
    position = {"Rules": {"Free-Pickup": True}} | AT_A_REAL_TABLE
    text = json.dumps(position, indent=1).replace("\n", "\r\n") + "\r\n\r\n"
    (tmp_path / "läge 1.json").write_bytes(text.encode("utf-8-sig"))
    result = vandtia("advise", "läge 1.json", "--agent", "Greedy", "--json")
    advice = json.loads(result.stdout)
    assert advice["moves"][0] == {"move": "play 7x2", "probability": 1}
    others = {move["move"] for move in advice["moves"][1:]}
    assert others == {"play 7x1", "play 10x1", "chance", "pickup"}
    assert "average over 32 guesses" in result.stderr


def midgame(module, moves):
    env = module.env(players=3)
    env.reset(seed=2)
    agent = load_agent("random", game=module.GAME, seed=0)
    for _ in range(moves):
        env.step(agent.act(env.last()[0]))
    return env


@pytest.mark.parametrize("moves", [0, 30, 60])
def test_a_view_gives_exactly_the_observation_of_its_seat(module, moves):
    env = midgame(module, moves)
    seen = env.last()[0]
    view = env.view(env.agent_selection)
    unmarked = [
        {key: part for key, part in seat.items() if key != "known" or number == view["turn"]}
        for number, seat in enumerate(view["seats"])
    ]
    for position in (env.position(), view, view | {"seats": unmarked}):
        question = Question(position, None, {})
        assert question.game is module.GAME
        assert np.array_equal(question.observations, [seen["observation"]])
        assert np.array_equal(question.mask, seen["action_mask"])


@pytest.mark.slow
def test_every_agent_advises(module):
    env = midgame(module, 30)
    question = Question(env.view(env.agent_selection), None, {})
    legal = {module.MOVES[action] for action in np.flatnonzero(question.mask)}
    for name in builtin_names(module.GAME):
        agent = load_agent(name, game=module.GAME, seed=0)
        advice = advise(agent, question.options, question.observations, question.mask)
        assert {move for move, _ in advice.moves} == legal
        assert sum(share for _, share in advice.moves) == pytest.approx(1, abs=0.01)


def test_naming_what_is_gone_leaves_nothing_to_guess():
    assert len(Question(AT_A_REAL_TABLE, None, {}).observations) == 32
    counted = AT_A_REAL_TABLE | {"gone": "3 3 3 3 9 9 9 9 J J"}
    assert len(Question(counted, None, {}).observations) == 1


def test_the_game_is_told_from_cards_however_they_are_written():
    position = {"pile": ["t♥"], "seats": [{"hand": "th", "score": 2}, {"hand": "?x7", "score": 5}]}
    assert Question(position, None, {"decks": 2}).game.name == "vandatta"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pile": "5 ?"}, "top card of the pile must be named"),
        ({"turn": 1}, "hand of seat 1, which is on turn, must be named"),
        ({"stock": "?x31"}, "39 question marks, but only 38 cards are not named"),
        ({"gone": "5 5"}, "5 copies of 5"),
        ({"pile": "5 1"}, "unknown card '1'"),
        ({"stock": 20}, r'stock is the number 20; write "\?x20" for that many unseen cards \('),
        ({"Stock": " 20"}, "stock is the number 20"),
        ({"gone": 0}, 'write "" for no cards'),
        ({"seats": [{"hand": "3"}, {"hand": 5}]}, 'seats.1.hand is the number 5.*"5" for that'),
        ({"stok": ""}, "did you mean 'stock'"),
        ({"rules": {"joker": True}}, "did you mean 'jokers'"),
        ({"players": 3}, "2 seats, but the table has 3"),
        ({"seats": [{"hand": "3"}]}, "greater than or equal to 2"),
        ({"seats": [{"hand": "3"}, {"up": "?"}]}, "face-up cards of seat 1 must be named"),
        ({"seats": [{"hand": "3"}, {}], "out": [1], "phase": "over", "stock": ""}, "is over"),
    ],
)
def test_a_mistake_in_a_question_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Question(AT_A_REAL_TABLE | change, None, {})


@settings(max_examples=60)
@given(st.data())
@pytest.mark.slow
def test_a_changed_question_gets_advice_or_a_clear_error(module, data):
    env = midgame(module, 12)
    position = env.view(env.agent_selection) | {"game": module.GAME.name, "rules": {}}
    holder = data.draw(st.sampled_from([position, *position["seats"]]))
    key = data.draw(st.sampled_from(list(holder)))
    cards = st.lists(st.sampled_from(["?", "?x2", "?x999", "7", "8h", "X", "♥"]), max_size=4)
    holder[key] = data.draw(cards | st.integers(-1, 9) | st.text(max_size=5) | st.none())
    try:
        outcome = Question(position, None, {}).mask.any()
    except InputError as error:
        outcome = 0 < len(str(error)) < 200
    assert outcome


@pytest.mark.parametrize(
    ("module", "rules"), [(vandtia_v1, {"glass_card": "3"}), (vandatta_v1, {})], ids=["tia", "atta"]
)
def test_a_rule_or_a_key_of_a_later_version_chooses_it(module, rules):
    env = module.env(**rules)
    env.reset(seed=1)
    for name in (None, module.GAME.name):
        question = Question(env.view(env.agent_selection), name, rules)
        assert question.game is module.GAME
        assert np.array_equal(question.observations, [env.last()[0]["observation"]])
    advice = advise(
        load_agent("heuristic", game=question.game),
        question.options,
        question.observations,
        question.mask,
    )
    assert len(advice.moves) == question.mask.sum()


def seats(*hands, **first):
    return {"seats": [{"hand": hands[0]} | first, {"hand": hands[1]}]}


@pytest.mark.parametrize(
    ("position", "rules", "game", "is_sure"),
    [
        (seats("D Kn", "? ?") | {"pile": "5"}, {}, "vandtia", True),
        (seats("D♥ 7♠", "? ?", up="♣3") | {"pile": "5♥"}, {}, "vandtia", False),
        (seats("D♥ 7♠", "? ?", up="♣3", down="?") | {"pile": "5♥"}, {}, "vandtia", True),
        (seats("D♥ 7♠", "? ?") | {"pile": "5♥"}, {"jokers": True}, "vandtia", False),
        (seats("D♥ 7♠", "? ?") | {"pile": "5♥", "phase": "Play"}, {}, "vandatta", False),
        (seats("ruter 7", "? ?") | {"pile": "hjärter 8", "suit": "ruter"}, {}, "vandatta", True),
    ],
)
def test_the_game_is_told_from_keys_rules_and_cards(position, rules, game, is_sure):
    question = Question(position, None, rules)
    assert question.game.name == game
    assert any("--game" in doubt for doubt in question.doubts) != is_sure


@pytest.mark.parametrize(
    ("position", "blame"),
    [
        (seats("7 9", "? ?", score=3) | {"pile": "8", "suit": "S"}, "'8': it needs a suit"),
        (seats("7H 9", "? ?") | {"pile": "4H"}, "'9': it needs a suit.*read as Vändåtta"),
        (seats("7H 9H", "? ?", up="Z", down="?") | {"pile": "4H"}, "unknown card 'Z'"),
        (seats("4H", "?") | {"pile": "2H", "owed": 2}, "owed needs the rule draw_two_card"),
        (seats("7 9", "? ?", up="4", score=3), "unknown key 'score'.*read as Vändtia"),
        (seats("4H", "?") | {"pile": "2H", "phase": "stack"}, "stack has no pile"),
    ],
)
def test_a_key_that_is_right_is_not_blamed(position, blame):
    with pytest.raises(InputError, match=blame):
        Question(position, None, {})


class Diary:
    """Takes its first legal move, and notes what it is given."""

    history, remembers = 6, True

    def __init__(self):
        self.asked, self.forgotten = [], []

    def act(self, observation):
        self.asked.append(observation)
        return observation["action_mask"].argmax()

    def forget(self, episode):
        self.forgotten.append(episode)


def test_an_agent_with_memory_advises_on_a_position_with_no_past():
    diary, question = Diary(), Question(AT_A_REAL_TABLE, None, {})
    advice = advise(
        load_agent(diary, game="vandtia"), question.options, question.observations, question.mask
    )
    assert advice.moves[0] == ("play 7x1", 1)
    assert all(not seen["history"].any() for seen in diary.asked)
    assert sorted(diary.forgotten) == sorted({seen["episode"] for seen in diary.asked})


def test_a_hint_shows_an_agent_that_remembers_each_earlier_turn(module):
    playing = SingleGame(module.GAME, module.GAME.parse_options({}))
    playing.start(1)
    turns = []
    while len(turns) < 5:
        if playing.turn == 0:
            turns.append((playing.observation.tolist(), playing.history_array(0, 6).tolist()))
        if len(turns) < 5:
            playing.play(playing.mask.argmax())
    diary = Diary()
    advice = hint(load_agent(diary, game=module.GAME), playing)
    assert advice.moves[0] == (module.MOVES[playing.mask.argmax()], 1)
    assert [(o["observation"].tolist(), o["history"].tolist()) for o in diary.asked] == turns
    assert [*{seen["episode"] for seen in diary.asked}] == diary.forgotten


@pytest.mark.slow
def test_your_own_agent_advises_and_its_name_is_only_text(vandtia, tmp_path):
    (tmp_path / "position.json").write_text(json.dumps(AT_A_REAL_TABLE))
    (tmp_path / "mine.py").write_text(
        "class First:\n"
        "    name, history = 'a\\x1b[2J\\nb', 4\n"
        "    def act(self, seen): return seen['action_mask'].argmax() + seen['history'].sum()\n"
    )
    text = vandtia("advise", "position.json", "--agent", "mine.py:First").stdout
    assert text.startswith("Vändtia: a [2J b advises seat 0\n  play 7x1   100.0%")
