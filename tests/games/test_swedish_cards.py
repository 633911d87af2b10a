"""Positions with cards as Swedish players write them."""

import unicodedata

import pytest

from vandtia_env import vandatta_v0, vandtia_v0
from vandtia_env.errors import PositionError


def read(module, hand, **table):
    env = module.env(players=2)
    env.reset(options={"position": {"seats": [{"hand": hand}, {"hand": "2♣"}], **table}})
    return env.position()


@pytest.mark.parametrize(
    "hand",
    [
        "7S JC QH KD AD",
        "♠7 Kn♣ D♥ KD E♦",
        "s7 knc dh ♦k ed",
        "spader 7 klöver knekt hjärter dam ruter kung ruter ess",
        "7 spader, Kn klöver, dam i hjärter, K ♦, ess ruter",
        ["Spader sju", "klöverknekt", "♥️ D", "king of diamonds", "RUTER E"],
        unicodedata.normalize("NFD", "spader 7 klöver Kn hjärter D KD ♦E"),
    ],
)
def test_cards_in_swedish(hand):
    assert read(vandatta_v0, hand, pile="3C")["seats"][0]["hand"] == "7S JC QH KD AD"
    assert read(vandtia_v0, hand)["seats"][0]["hand"] == "7 J Q K A"


def test_ranks_with_and_without_suits_mix_in_vandtia():
    assert read(vandtia_v0, "7 D spader 7 Kn E K♥")["seats"][0]["hand"] == "7 7 J Q K A"


@pytest.mark.parametrize(("word", "suit"), [("ruter", "D"), ("D", "D"), (" Klöver", "C")])
def test_a_named_suit(word, suit):
    assert read(vandatta_v0, "7S", pile="hjärter 8", suit=word)["suit"] == suit


@pytest.mark.parametrize(
    ("module", "hand", "hint"),
    [
        (vandatta_v0, "Kn", "needs a suit, as in JH"),
        (vandatta_v0, "7, spader 8", "'7': it needs a suit"),
        (vandatta_v0, "7S ruter", "a suit needs a rank"),
        (vandatta_v0, "DK", "'DK': the ranks are .* Kn D K E, and the suits"),
        (vandatta_v0, "joker", "no jokers"),
        (vandtia_v0, "kings", "'KINGS': the ranks are .* Kn D K E$"),
    ],
)
def test_what_is_no_card_gets_a_hint_that_fits(module, hand, hint):
    with pytest.raises(PositionError, match=hint):
        read(module, hand, pile="3C")
