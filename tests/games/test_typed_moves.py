"""Moves as people type them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vandtia_env import vandatta_v0, vandtia_v0
from vandtia_env.engine.typed_moves import read_move
from vandtia_env.errors import UnknownMoveError


def test_every_move_is_read_from_its_name_in_any_case(module):
    for action, name in enumerate(module.MOVES):
        for text in (name, name.lower(), f" {name.upper()}\r\n", name.replace("10", "t")):
            assert read_move(module.GAME, text) == action


@pytest.mark.parametrize(
    ("module", "text", "name"),
    [
        (vandtia_v0, "7", "play 7x1"),
        (vandtia_v0, "t, T", "play 10x2"),
        (vandtia_v0, "7♥ 7♠ 7d", "play 7x3"),
        (vandtia_v0, "Q×2", "play Qx2"),
        (vandtia_v0, "xx2", "play Xx2"),
        (vandtia_v0, "table a♠", "table A"),
        (vandtia_v0, "stack 7 +1", "stack 7 on +1"),
        (vandatta_v0, "as", "play AS"),
        (vandatta_v0, "play T♥️", "play 10H"),
        (vandatta_v0, "8♥ ♠", "play 8H as S"),
        (vandatta_v0, "KD", "play KD"),
        (vandatta_v0, "k d", "play KD"),
        (vandatta_v0, "8d d", "play 8D as D"),
        (vandatta_v0, "D♥", "play QH"),
        (vandatta_v0, "dd", "play QD"),
        (vandatta_v0, "♠7", "play 7S"),
        (vandatta_v0, "Lägg hja\u0308rter knekt", "play JH"),
        (vandatta_v0, "play ace of spades", "play AS"),
        (vandatta_v0, "spader 8 ruter", "play 8S as D"),
        (vandatta_v0, "8 spader som klöver", "play 8S as C"),
        (vandatta_v0, "♠8 as d", "play 8S as D"),
        (vandatta_v0, "dra", "draw"),
        (vandatta_v0, "Lappen!", "lappen"),
        (vandtia_v0, "KD", "play Kx1"),
        (vandtia_v0, "D", "play Qx1"),
        (vandtia_v0, "dd", "play Qx2"),
        (vandtia_v0, "Kn kn KNEKT", "play Jx3"),
        (vandtia_v0, "knx2", "play Jx2"),
        (vandtia_v0, "play E x 3", "play Ax3"),
        (vandtia_v0, "7♥x2", "play 7x2"),
        (vandtia_v0, "spader 7, hjärter 7", "play 7x2"),
        (vandtia_v0, "joker joker", "play Xx2"),
        (vandtia_v0, "stack D♥+1", "stack Q on +1"),
        (vandtia_v0, "lägg på ess hos mig", "stack A on +0"),
        (vandtia_v0, "lägg kung öppet", "table K"),
        (vandtia_v0, "ta upp", "pickup"),
    ],
)
def test_short_forms_of_moves(module, text, name):
    assert module.MOVES[read_move(module.GAME, text)] == name


@pytest.mark.parametrize(
    ("module", "text", "hint"),
    [
        (vandatta_v0, "hjärter 8", "say all of it, as in 'play 8H as C'"),
        (vandatta_v0, "Kn", "say all of it, as in 'play JC'"),
        (vandatta_v0, "7♥ 7♠", "play one card at a time, with its suit"),
        (vandatta_v0, "pasa", "did you mean 'pass'?"),
        (vandatta_v0, "chansa", "of Vändåtta"),
        (vandatta_v0, "7♥ ♦", "of Vändåtta"),
        (vandatta_v0, "♦2 C", "as in 'play 2C'"),
        (vandatta_v0, "DK", "of Vändåtta"),
        (vandtia_v0, "Kn D", "cards that go together are of one rank"),
        (vandtia_v0, "lägg på 7", "say all of it, as in 'stack 7 on +0'"),
        (vandtia_v0, "chanssa", "did you mean 'chansa'?"),
        (vandtia_v0, "kings", "of Vändtia"),
    ],
)
def test_what_is_no_move_gets_a_hint_that_fits(module, text, hint):
    with pytest.raises(UnknownMoveError) as refusal:
        read_move(module.GAME, text)
    assert str(refusal.value).endswith(hint)


@settings(max_examples=150)
@given(st.data())
def test_a_changed_move_name_is_a_move_or_a_clear_error(module, data):
    name = data.draw(st.sampled_from(module.MOVES))
    at = data.draw(st.integers(0, len(name)))
    text = name[:at] + data.draw(st.text(max_size=200)) + name[at + data.draw(st.integers(0, 2)) :]
    try:
        outcome = module.MOVES[read_move(module.GAME, text)]
    except UnknownMoveError as error:
        outcome = str(error)
    assert outcome in module.MOVES or ("is not a move" in outcome and len(outcome) < 130)
    assert outcome.isprintable()
