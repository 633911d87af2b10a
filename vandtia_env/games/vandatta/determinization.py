"""A whole game of Vändåtta that agrees with what the seat on turn sees.

No card of another hand is ever seen, but three things make some hands likelier than others. A call
of lappen, or the lack of one, tells whether a last card is ordinary. A draw suggests that the
player lacked the suit to follow, and no more than suggests it, since drawing is always allowed.
And good players keep their sets for last, and between two players their aces as well.
In `_v1` it also shows which cards the stock cannot hold, since the last reshuffle.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from vandtia_env.engine.bits import popcount
from vandtia_env.engine.contract import NO_FAULT, RULED_OUT, Fault, Weights
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import below, next_shuffles, next_word, shuffle
from vandtia_env.engine.state import seat_after
from vandtia_env.games.shared.house_rules import rank_in_column
from vandtia_env.games.shared.observations import any_to_top, bring_to_top, marked, order_stock
from vandtia_env.support.arrays import Int8s

from . import cards
from .cards import ACE, CARDS, EIGHT, EIGHTS, ORDINARY, RANKS, SUITS, count, of_rank, rank_of
from .observation import AT, FIRST_SEAT, OF_SEAT, SCORE_DIGITS, SEAT_WIDTH, has_tail, heap_at
from .options import PLAIN_OPTIONS_V1, RANK_OPTIONS
from .state import CALLING, MAX_SCORE, MORE, PHASES, PLAYING, from_stock, onto_pile

FAULTS = (
    "it has {1} copies of {card}, but the decks hold {2}",
    "{1} cards are unseen, but {2} are in the stock or hands",
    "the top card is not in the pile",
)
_COPIES, _UNSEEN, _TOP = range(len(FAULTS))
_PHASE_COUNT = len(PHASES)

# A card's weight in a hand, against any other card's. They are about as measured in games between
# champions: of two, and of more.
_AFTER_A_DRAW = (0.4, 0.12)
"""For a card that would have fitted when the player drew."""
_PAIR, _PAIR_OVER_HAND_SIZE = (2.0, 1.0), (14.0, 6.0)
"""Their sum is for a rank that the hand holds once."""
_LARGER_SET = (3.0, 1.0)
"""A factor for each further card of that rank in the hand."""
_ACE_BY_HAND_SIZE = (1.2, 0.0)
_OBSERVERS_RANK = (1.4, 1.1)
"""A factor for each card of the rank that the observer holds."""

_REDEALS = 4
"""Times that each card of a hand is put back and drawn again, in view of all the others."""
_HELD = 64
"""Added to an unseen card that was not reshuffled, and so is in some hand."""


class _Hints(NamedTuple):
    """What bears on the next card of a hand."""

    player: Struct
    observer: Struct
    column: int
    ruled_out: int
    doubted: int


def options_of(seen: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: seen[name] for name in ("players", "decks", "deals")} | {
        "lappen": "manual" if seen["manual_lappen"] else "auto",
        "reward": "points" if seen["points_reward"] else "win",
    }
    if "points" in seen:
        options |= {rule: seen[rule] for rule in PLAIN_OPTIONS_V1}
        options |= {rule: rank_in_column(seen[rule], cards.RANK_NAMES) for rule in RANK_OPTIONS}
        options["points"] = "face" if seen["points"] else "standard"
    return options


@inlined
def find_fault(seen: Int8s, game: Struct) -> Fault:
    unseen = CARDS * game.decks
    for card in range(CARDS):
        found = seen[AT.hand + card] + seen[AT.pile + card] + seen[AT.gone + card]
        if found > game.decks:
            return _COPIES, card, found, int(game.decks)
        unseen -= found
    places = seen[AT.stock_size] + 0
    for steps in range(1, game.players):
        places += seen[FIRST_SEAT + SEAT_WIDTH * steps + OF_SEAT.hand_size]
    if unseen != places:
        return _UNSEEN, 0, unseen, places
    return NO_FAULT if seen[AT.pile + _top_card(seen)] else (_TOP, 0, 0, 0)


@inlined
def is_possible(game: Struct) -> bool:
    me, top = game.seats[game.turn], rank_of(game.top)
    is_sound = game.deal < game.deals and game.drawn <= game.draws * (game.phase == PLAYING)
    is_sound &= top == EIGHT or game.suit == cards.suit_of(game.top)
    for seat in range(game.players):
        player = game.seats[seat]
        is_sound &= 0 < player.hand_size == count(player.hand, -1) and player.score <= MAX_SCORE
        is_sound &= player.hand_size == 1 or not player.lappen
        for suit in range(SUITS):
            is_sound &= player.since[suit] <= player.hand_size * player.drew_on[suit]
    if game.phase == MORE:
        is_sound &= me.hand.once & of_rank(top) & ORDINARY != 0
    elif game.phase == CALLING:
        is_sound &= game.manual_lappen and top != ACE
        is_sound &= me.hand_size == 1 and me.hand.once & ORDINARY != 0
    if game.owed:
        is_sound &= top == game.draw_two_card and game.owed % 2 == 0 and game.drawn == 0
    is_sound &= game.decks > 1 or game.recycled.twice == 0
    return is_sound and not (game.reversed and game.reverse_card < 0)


@inlined
def determinize(observation: Int8s, rng: Struct, game: Struct, weighted: bool) -> None:
    _lay_out_table(observation, rng, game)
    places = 0
    for steps in range(1, game.players):
        places += game.seats[seat_after(game, game.turn, steps)].hand_size
    for last_cards in (True, False):  # A last card is dealt while there is most to choose from.
        for steps in range(1, game.players):
            player = game.seats[seat_after(game, game.turn, steps)]
            if (player.hand_size == 1) == last_cards:
                if weighted:
                    _deal_likely_hand(game, player, places, rng)
                else:
                    _deal_any_hand(game, player, places, rng)
                places -= player.hand_size
    shuffle(rng, game.stock, game.stock_size)


@inlined
def determinize_by(observation: Int8s, rng: Struct, game: Struct, weights: Weights) -> None:
    _lay_out_table(observation, rng, game)
    needs, may_lie, may_lie_twice = 0, game.recycled.once, game.recycled.twice
    for steps in range(1, game.players):
        needs += game.seats[seat_after(game, game.turn, steps)].hand_size << 8 * steps
    for place in range(game.stock_size if may_lie else 0):
        bit = 1 << game.stock[place]
        game.stock[place] += _HELD * (not may_lie & bit)
        may_lie, may_lie_twice = may_lie & ~bit | may_lie_twice & bit, may_lie_twice & ~bit
    order_stock(game, needs, _given_weight, (game, weights), rng)
    for place in range(game.stock_size):
        game.stock[place] %= _HELD
    for steps in range(1, game.players):
        player = game.seats[seat_after(game, game.turn, steps)]
        for _ in range(player.hand_size):
            cards.add(player.hand, from_stock(game))
    shuffle(rng, game.stock, game.stock_size)


@inlined
def _given_weight(card: int, steps: int, hints: tuple[Struct, Weights]) -> float:
    game, weights = hints
    if not steps:
        return RULED_OUT if card >= _HELD else 1.0
    by_call = _ruled_out_by_call(game.seats[seat_after(game, game.turn, steps)])
    return RULED_OUT if by_call >> card % _HELD & 1 else weights[steps, card % _HELD]


@inlined
def _ruled_out_by_call(player: Struct) -> int:
    return 0 if player.hand_size > 1 else ~ORDINARY if player.lappen else ORDINARY


@inlined
def _lay_out_table(observation: Int8s, rng: Struct, game: Struct) -> None:
    game.seed = next_word(rng)
    next_shuffles(game)
    game.turn = observation[AT.seat]
    game.phase = marked(observation, AT.phase, _PHASE_COUNT)
    game.drawn, game.deal = observation[AT.drawn], observation[AT.deal]
    for steps in range(game.players):
        player = game.seats[seat_after(game, game.turn, steps)]
        _seat_player(observation, FIRST_SEAT + SEAT_WIDTH * steps, player)
    if has_tail(observation):
        _read_tail(observation, game)
    _lay_out_seen_cards(observation, game)


@inlined
def _top_card(seen: Int8s) -> int:
    return SUITS * marked(seen, AT.top_rank, RANKS) + marked(seen, AT.top_suit, SUITS)


@inlined
def _read_tail(observation: Int8s, game: Struct) -> None:
    game.reversed, game.owed = observation[AT.reversed], observation[AT.owed]
    game.idle = observation[AT.idle]
    _read_heap(observation, AT.recycled, game.recycled)
    for steps in range(game.players):
        player = game.seats[seat_after(game, game.turn, steps)]
        player.fewest = max(player.hand_size - observation[AT.grown + steps], 0)


@inlined
def _read_heap(observation: Int8s, at: int, heap: Struct) -> None:
    heap.once, heap.twice = heap_at(observation, at)


@inlined
def _lay_out_seen_cards(observation: Int8s, game: Struct) -> None:
    """The hand, the pile and the cards that are gone. All others go in the stock."""
    top = _top_card(observation)
    _read_heap(observation, AT.hand, game.seats[game.turn].hand)
    _read_heap(observation, AT.gone, game.gone)
    _read_heap(observation, AT.pile, game.pile)
    in_pile = in_stock = 0
    for card in range(CARDS):  # Writing two of each and counting the right number needs no branch.
        piled = observation[AT.pile + card]
        unseen = game.decks - piled - observation[AT.hand + card] - observation[AT.gone + card]
        game.pile_order[in_pile] = game.pile_order[in_pile + 1] = card
        game.stock[in_stock] = game.stock[in_stock + 1] = card
        in_pile, in_stock = in_pile + piled - (card == top), in_stock + unseen
    game.pile_size, game.stock_size = in_pile, in_stock
    cards.remove(game.pile, top)
    onto_pile(game, top, marked(observation, AT.suit, SUITS))


@inlined
def _seat_player(observation: Int8s, at: int, player: Struct) -> None:
    for suit in range(SUITS):
        player.drew_on[suit] = observation[at + OF_SEAT.drew_on + suit]
        player.since[suit] = observation[at + OF_SEAT.since + suit]
    player.hand_size = player.fewest = observation[at + OF_SEAT.hand_size]
    player.lappen = observation[at + OF_SEAT.lappen]
    for digit in range(SCORE_DIGITS):
        player.score += observation[at + OF_SEAT.score + digit] << 7 * digit


@inlined
def _deal_any_hand(game: Struct, player: Struct, places: int, rng: Struct) -> None:
    for dealt in range(player.hand_size):
        ruled_out = _ruled_out(game, player, places - dealt, rng)
        is_met = ruled_out == 0 or _in_stock(game)[0] & ~ruled_out != 0
        any_to_top(game, ~ruled_out if is_met else -1, rng)
        cards.add(player.hand, from_stock(game))


@inlined
def _ruled_out(game: Struct, player: Struct, places: int, rng: Struct) -> int:
    """The cards that cannot be the hand's next, with `places` left to fill in all hands.

    Unseen cards that were not reshuffled are all in hands, so they take their share of the places.
    """
    by_call = _ruled_out_by_call(player)
    if not game.recycled.once:
        return by_call
    once, twice = _in_stock(game)
    held = once & ~game.recycled.once | twice & ~game.recycled.twice
    is_held = below(rng, places) < popcount(held) + popcount(twice & ~game.recycled.once)
    also = by_call | (~held if is_held else held)
    return also if once & ~also else by_call


@inlined
def _in_stock(game: Struct) -> tuple[int, int]:
    once = twice = 0
    for place in range(game.stock_size):
        twice |= once & 1 << game.stock[place]
        once |= 1 << game.stock[place]
    return once, twice


@inlined
def _deal_likely_hand(game: Struct, player: Struct, places: int, rng: Struct) -> None:
    """Gibbs sampling. The dealt cards stay in the stock's array, just past its end."""
    newest, stock = game.stock_size - 1, game.stock
    for age in range(player.hand_size):
        _deal_card(game, player, age, places - age, rng)
    end = game.stock_size
    for _ in range(_REDEALS):
        for age in range(player.hand_size):
            stock[end], stock[newest - age] = stock[newest - age], stock[end]
            cards.remove(player.hand, stock[end])
            game.stock_size += 1
            _deal_card(game, player, age, places - player.hand_size + 1, rng)
            stock[end], stock[newest - age] = stock[newest - age], stock[end]


@inlined
def _deal_card(game: Struct, player: Struct, age: int, places: int, rng: Struct) -> None:
    """`age` counts from the newest card. The oldest has seen most of the player's draws."""
    ruled_out, doubted = _ruled_out(game, player, places, rng), 0
    for suit in range(SUITS):
        if player.drew_on[suit] and age >= player.since[suit]:
            doubted |= cards.of_suit(suit) & ~EIGHTS
    hints = _Hints(player, game.seats[game.turn], int(game.players > 2), ruled_out, doubted)
    bring_to_top(game, _weight, hints, rng)
    cards.add(player.hand, from_stock(game))


@inlined
def _weight(card: int, hints: _Hints) -> float:
    player, column, rank = hints.player, hints.column, rank_of(card)
    weight = RULED_OUT if hints.ruled_out >> card & 1 else 1.0
    if hints.doubted >> card & 1:
        weight *= _AFTER_A_DRAW[column]
    if rank == ACE:
        weight *= 1 + _ACE_BY_HAND_SIZE[column] * (player.hand_size - 1)
    elif rank != EIGHT:
        for _ in range(count(hints.observer.hand, of_rank(rank))):
            weight *= _OBSERVERS_RANK[column]
        held = count(player.hand, of_rank(rank))
        if held > 0:
            weight *= _PAIR[column] + _PAIR_OVER_HAND_SIZE[column] / player.hand_size
        for _ in range(1, min(held, SUITS - 1)):
            weight *= _LARGER_SET[column]
    return weight
