"""Scenes, and what is said of them."""

import re
from collections import Counter

import numpy as np
import pytest

from vandtia_env import load_agent
from vandtia_env.display.picture import as_picture
from vandtia_env.display.text import as_text
from vandtia_env.display.words import LANGUAGES, Narrator, words_of
from vandtia_env.engine.game import find_game
from vandtia_env.engine.positions import rank_of
from vandtia_env.engine.typed_moves import read_move
from vandtia_env.envs.rendering import Spectator
from vandtia_env.runner.single import SingleGame

RULES_V0 = ["swap", "jokers", "sevens_reset", "no_special_finish", "free_pickup", "play_to_last"]
RANK_RULES = {"low_card": 7, "glass_card": 3, "skip_card": 8, "reverse_card": 9}
TABLES = [
    ("vandtia", {"players": 2}),
    ("vandtia", {"players": 7, **dict.fromkeys(RULES_V0, True)}),
    ("vandtia", {"players": 3, "preset": "shithead", **RANK_RULES}),
    ("vandatta", {"players": 5, "deals": 2, "lappen": "manual"}),
    ("vandatta", {"players": 8}),
    ("vandatta", {"deals": 3, "skip_card": "J", "reverse_card": "Q", "draw_two_card": 2}),
]


class Watched:
    """A game with a spectator, to whom seat 0 is "you"."""

    def __init__(self, name, position=None, seed=5, **options):
        self.game = find_game(name, options)
        players = {"players": len(position["seats"])} if position else {}
        self.playing = SingleGame(self.game, self.game.parse_options(players | options))
        self.playing.start(seed, position)
        names = "ABCDEFGH"[: self.playing.options.players]
        self.spectator = Spectator(self.playing, names, 0)

    def play(self, *moves):
        for move in moves:
            self.playing.play(self.game.moves.index(move))
            self.spectator.follow(self.playing.events()[-1])
        return self

    def legal(self):
        return [self.game.moves[action] for action in np.flatnonzero(self.playing.mask)]

    def told(self, viewer=0, language="en"):
        scene = self.spectator.scene(viewer)
        return Narrator(scene, language).tell(scene.events)

    def moments(self, count):
        """Itself, before each of `count` moves, for as long as the game lasts."""
        agents = [load_agent(name, game=self.game, seed=0) for name in ("greedy", "random")]
        for number in range(count):
            if not self.legal():
                return
            yield self
            seen = {"observation": self.playing.observation, "action_mask": self.playing.mask}
            self.play(self.game.moves[agents[number % 3 == 0].act(seen)])


def hands(*seats, **middle):
    return {"seats": [{"hand": s} if isinstance(s, str) else s for s in seats], **middle}


def why_not(scene, card, legal, language="en"):
    offers = [scene.game.presenter.offer(scene, move) for move in legal]
    return Narrator(scene, language).why_not(card, offers)


def without_suits(text):
    return re.sub("[♣♦♥♠]", "", text)


def zones(scene):
    found = {"stock": scene.stock, "pile": scene.pile}
    for number, seat in enumerate(scene.seats):
        found |= {(number, zone): getattr(seat, zone) for zone in ("hand", "up", "down")}
    return {place: Counter(cards) for place, cards in found.items()}


def ranks(cards):
    return [rank_of(card) for card in cards]


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_scenes_agree_with_the_game_and_cards_move_only_as_told(name, options):
    watched = Watched(name, **options)
    playing, spectator = watched.playing, watched.spectator
    before = zones(spectator.scene())
    everything = sum(before.values(), Counter())
    assert max(n for card, n in everything.items() if card != "X") == playing.options.deck_count

    for number, _ in enumerate(watched.moments(200)):
        scene, viewer = spectator.scene(), number % playing.options.players
        seen, view = spectator.scene(viewer), playing.view(viewer)
        assert ranks(scene.stock) == ranks(playing.position()["stock"].split())
        assert ranks(seen.pile) == ranks(view["pile"].split())
        for seat, written in zip(seen.seats, view["seats"], strict=True):
            for zone in ("hand", "up", "down"):
                expected = written.get(zone, "").split()
                assert sorted(ranks(getattr(seat, zone))) == sorted(ranks(expected))
        if not {event.kind for event in scene.events} & {"deal", "reshuffle"}:
            told = {card for event in scene.events for card in event.cards}
            for place, cards in zones(scene).items():
                assert set((cards - before[place]) + (before[place] - cards)) <= told
        before = zones(scene)
        for language in LANGUAGES if number else ():
            assert watched.told(viewer, language).endswith((".", "!"))
    assert number > 40


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_every_label_can_be_typed_and_just_the_barred_cards_have_a_reason(name, options):
    for watched in Watched(name, **options).moments(200):
        if watched.playing.turn:
            continue
        scene, legal = watched.spectator.scene(0), watched.legal()
        parts = {move: scene.game.move_parts[scene.game.moves.index(move)] for move in legal}
        usable = {move.card for move in parts.values() if move.verb != "pickup"}
        for language in LANGUAGES:
            for move in (move for move in legal if not parts[move].steps):
                label = Narrator(scene, language).offer(move)
                assert watched.game.moves[read_move(watched.game, label)] == move
            for card in scene.seats[0].hand or scene.seats[0].up:
                is_usable = bool({card, rank_of(card)} & usable)
                assert bool(why_not(scene, card, legal, language)) != is_usable


@pytest.mark.parametrize(
    ("position", "rules", "rank", "reason"),
    [
        (hands("4", "5", pile="9"), {}, "4", "4 is lower than 9."),
        (hands("K", "5", pile="7"), {"low_card": 7}, "K", "On 7 goes an equal or lower card"),
        (hands("4", "5", pile="9 3"), {"glass_card": 3}, "4", "9 counts through the glass"),
        (hands("A", "5", pile="9"), {"no_special_finish": True}, "A", "Nobody may go out on"),
        (hands({"hand": "4", "up": "K"}, "5"), {}, "K", "Face-up cards are played when"),
        (hands({"up": "K", "down": "4"}, "5"), {}, "?", "Face-down cards are played when"),
        (hands("4 5 6", "7 8 9", phase="stack", stock="K"), {}, "4", "4 can be stacked only"),
        (hands("4H 5H", "5C", pile="9S"), {}, "4", "4 has neither the suit nor the rank of 9."),
        (hands("8H", "5C", pile="9S"), {}, "8", "Nobody may go out on an eight"),
        (hands("AH 4C", "5C", pile="8S", suit="H"), {}, "A", "On an eight goes only the named"),
        (hands("4S 9H", "5C", pile="9S", phase="more"), {}, "4", "Only another 9 may follow"),
        (hands("4S", "5C", pile="2S", owed=4), {"draw_two_card": 2}, "4", "You owe 4 cards"),
    ],
)
def test_why_a_card_may_not_be_played(position, rules, rank, reason):
    name = "vandatta" if position["seats"][1]["hand"] == "5C" else "vandtia"
    watched = Watched(name, position, **rules)
    scene = watched.spectator.scene(0)
    seat = scene.seats[0]
    [card] = [card for card in seat.hand + seat.up + seat.down if rank_of(card) == rank]
    assert without_suits(why_not(scene, card, watched.legal())).startswith(reason)


def test_the_new_rules_of_vandtia_are_told():
    position = hands("8 9 K", {"up": "4 5"}, "9 3 6", pile="6")
    watched = Watched("vandtia", position, pickup_with_up=True, **RANK_RULES)
    assert without_suits(watched.play("play 8x1").told()) == "You played 8. B lost a turn."
    assert watched.play("play 9x1").told(language="sv").endswith("Spelordningen vändes.")
    told = without_suits(watched.play("pickup with 4").told())
    assert told == "B took the face-up 4. B picked up 4 cards."
    text = without_suits(as_text(watched.play("play Kx1", "play 3x1").spectator.scene(0)))
    assert "Vändtia, order reversed: B to move\n" in text
    assert "  pile     K 3\n  to beat  K\n" in text


def test_cards_owed_are_shown_offered_and_told():
    position = hands("4S 5S", "2S 6C 7C", pile="9S", stock="KH KD KC", turn=1)
    watched = Watched("vandatta", position, draw_two_card=2).play("play 2S")
    scene = watched.spectator.scene(0)
    assert "  owed   You: 2 cards\n" in as_text(scene)
    assert Narrator(scene, "sv").offer("draw") == "Dra 2 kort"
    assert watched.play("draw").told() == "You drew K♥ K♦."
    assert watched.told(viewer=1) == "You drew 2 cards."


def test_only_the_viewer_is_told_which_card_an_ace_brought():
    position = hands("4S", "AS 6C 7C", "5S", pile="9S", stock="KH KD", turn=1)
    watched = Watched("vandatta", position).play("play AS")
    assert watched.told() == "B played A♠. The others drew a card each. You got K♦."
    assert watched.told(viewer=1) == "B played A♠. The others drew a card each."
    assert watched.told(viewer=2).endswith("C got K♥.")


def test_a_starting_ace_is_explained_in_every_deal():
    aces = Counter()
    for seed in range(40):
        first = Watched("vandatta", seed=seed)
        later = Watched("vandatta", hands("4S", "6C", pile="9S"), seed, deals=2).play("play 4S")
        for watched in (first, later):
            is_ace = rank_of(watched.playing.position()["pile"]) == "A"
            assert ("The pile began with an ace" in watched.told()) == is_ace
            aces[watched is first] += is_ace
    assert min(aces.values()) > 0


def test_the_end_of_a_deal_shows_the_last_card_the_hands_and_the_points():
    position = hands(
        {"hand": "4S", "score": 2}, {"hand": "8C AD 3H", "score": 5}, pile="9S", deal=1
    )
    watched = Watched("vandatta", position, deals=3)
    assert watched.spectator.showdown(0) is None
    showdown = watched.play("play 4S").spectator.showdown(0)
    assert as_text(showdown) == (
        "You played 4♠. You went out. B got 16 points.\n"
        "Vändåtta, deal 2 of 3: The hands are counted\n"
        "  pile  9♠ 4♠\n"
        "  You   +0 points, 2 in all\n"
        "  B     hand 3♥ 8♣ A♦ | +16 points, 21 in all\n"
        "   Deal  You   B\n"
        "      2    0  16\n"
        "  Total    2  21"
    )
    assert as_picture(showdown).size == (1024, 736)
    scene = watched.spectator.scene(0)
    assert (scene.deal, scene.scores, set(scene.seats[1].hand)) == (3, [[0, 16]], {"?"})
    assert watched.told().startswith("Deal 3 begins.")
    assert watched.play("draw").spectator.showdown(0) is None


def test_the_last_place_has_a_label():
    watched = Watched("vandtia", hands("4", "5", "6"), play_to_last=True)
    says = Narrator(watched.play("play 4x1", "play 5x1").spectator.scene())
    assert [says.remarks(seat) for seat in range(3)] == [["place 1"], ["place 2"], ["last place"]]


def test_both_languages_have_every_sentence_with_the_same_parts(module):
    def sentences(words, path=""):
        if isinstance(words, dict | list):
            items = words.items() if isinstance(words, dict) else enumerate(words)
            return [found for key, part in items for found in sentences(part, f"{path}.{key}")]
        return [(path, set(re.findall(r"{[^}]+}", str(words))))]

    english, swedish = (words_of(module.GAME.presenter.words, language) for language in LANGUAGES)
    assert english["phrases"]["You"] != swedish["phrases"]["You"]
    pairs = zip(sentences(english), sentences(swedish), strict=True)
    assert [path for (path, parts), other in pairs if (path, parts) != other] == [
        ".phrases.no move"
    ]
