"""A whole game of Vändtia that agrees with what the seat on turn sees.

Unseen cards can be anywhere, but not all places are alike. A player who has taken the pile had
nothing that fitted, so the unseen cards of that hand are likely to be low.
"""

from collections.abc import Mapping
from typing import Any

from vandtia_env.engine.contract import NO_FAULT, Fault, Weights
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.rng import next_shuffles, next_word, shuffle
from vandtia_env.engine.state import seat_after
from vandtia_env.games.shared.house_rules import rank_in_column
from vandtia_env.games.shared.observations import any_to_top, bring_to_top, marked, order_stock
from vandtia_env.support.arrays import Int8s

from .cards import ACE, NAMES, RANKS, TWO, copies, count, full_decks, size
from .observation import AT, FIRST_SEAT, OF_SEAT, SEAT_WIDTH, has_tail, house_of, zone_at
from .options import FLAGS_V1, HOUSE_RULES, RANK_OPTIONS
from .rules import BARRED, wild_ranks
from .state import PHASES, PLAYING, SWAPPING, THREE, clear_pile, from_stock, onto_pile

_PHASE_COUNT = len(PHASES)
_WILD_WEIGHT, _ACE_WEIGHT = 0.04, 0.12
"""In a hand that has taken the pile, against a 3. About as measured in games between networks."""

FAULTS = (
    "it has {1} copies of {card}, but the decks hold {2}",
    "a seat has known cards that its hand cannot hold",
    "{1} cards are unseen, but {2} lie face down or in hands",
    "the top cards are not in the pile",
)
_COPIES, _KNOWN, _UNSEEN, _TOP = range(len(FAULTS))


def options_of(seen: Mapping[str, Any]) -> dict[str, Any]:
    options = {"players": seen["players"], "decks": seen["decks"]}
    options |= {rule: bool(seen[rule]) for rule in (*HOUSE_RULES, *FLAGS_V1) if rule in seen}
    if "reward" in seen:
        options |= {rule: rank_in_column(seen[rule], NAMES) for rule in RANK_OPTIONS}
        options["reward"] = "loser" if seen["reward"] else "win"
    return options


@inlined
def find_fault(seen: Int8s, game: Struct) -> Fault:
    places = unseen = 0
    for rank in range(RANKS):
        found = seen[AT.hand + rank] + seen[AT.pile + rank] + seen[AT.gone + rank]
        found += seen[AT.unseen + rank]
        for steps in range(game.players):
            at = FIRST_SEAT + SEAT_WIDTH * steps + rank
            found += seen[index(at + OF_SEAT.up)] + seen[index(at + OF_SEAT.known)] * (steps > 0)
        dealt = count(full_decks(game.decks, game.jokers), rank)
        if found != dealt:
            return _COPIES, rank, found, dealt
        if seen[FIRST_SEAT + OF_SEAT.known + rank] > seen[AT.hand + rank]:
            return _KNOWN, 0, 0, 0
        unseen += seen[AT.unseen + rank]
    for steps in range(game.players):
        at, in_hand = FIRST_SEAT + SEAT_WIDTH * steps, _hidden(seen, steps)
        if in_hand < 0:
            return _KNOWN, 0, 0, 0
        places += seen[at + OF_SEAT.down_size] + in_hand * (steps > 0)
    if unseen != places + seen[AT.stock_size]:
        return _UNSEEN, 0, unseen, places + seen[AT.stock_size]
    if seen[AT.run] > seen[AT.pile + marked(seen, AT.top, RANKS)]:
        return _TOP, 0, 0, 0
    return NO_FAULT


@inlined
def is_possible(game: Struct) -> bool:
    is_sound, places = game.seats[game.turn].place == 0, 1
    for seat in range(game.players):
        player = game.seats[seat]
        in_hand, laid = size(player.hand), size(player.up)
        places |= 1 << player.place
        is_sound &= (in_hand + laid + player.down_size == 0) == (player.place > 0)
        is_sound &= in_hand >= THREE or game.stock_size == 0 or player.place > 0
        if game.phase == SWAPPING:
            is_sound &= in_hand + laid == 2 * THREE
            is_sound &= laid < THREE if seat == game.turn else laid == THREE * (seat < game.turn)
    if game.phase != PLAYING:
        is_sound &= game.swap if game.phase == SWAPPING else game.stacking
        is_sound &= game.pile_size + game.out_count + game.idle + game.reversed == 0
    return (
        is_sound
        and places == (2 << game.out_count) - 1
        and game.out_count < (game.players - 1 if game.play_to_last else 1)
        and not (game.no_special_finish and game.live & ~BARRED == 0)
        and not (game.reversed and game.reverse_card < 0)
    )


@inlined
def determinize(observation: Int8s, rng: Struct, game: Struct, weighted: bool) -> None:
    _lay_out_seen_cards(observation, rng, game)
    for steps in range(1, game.players):
        player, hidden = game.seats[seat_after(game, game.turn, steps)], _hidden(observation, steps)
        is_small = size(player.known) + hidden <= THREE
        may_be_from_swap = game.swap and (game.phase != PLAYING or is_small)
        took_pile = player.known != 0 and not may_be_from_swap
        for _ in range(hidden):
            if weighted:
                bring_to_top(game, _weight, (took_pile, wild_ranks(game)), rng)
            else:
                any_to_top(game, -1, rng)
            player.hand += copies(from_stock(game), 1)
    _deal_the_rest(observation, rng, game)


@inlined
def determinize_by(observation: Int8s, rng: Struct, game: Struct, weights: Weights) -> None:
    _lay_out_seen_cards(observation, rng, game)
    needs = 0
    for steps in range(1, game.players):
        needs += _hidden(observation, steps) << 8 * steps
    order_stock(game, needs, _given_weight, weights, rng)
    for steps in range(1, game.players):
        for _ in range(_hidden(observation, steps)):
            game.seats[seat_after(game, game.turn, steps)].hand += copies(from_stock(game), 1)
    _deal_the_rest(observation, rng, game)


@inlined
def _lay_out_seen_cards(observation: Int8s, rng: Struct, game: Struct) -> None:
    """All others go in the stock."""
    game.seed = next_word(rng)
    next_shuffles(game)
    game.turn = observation[AT.seat]
    game.phase = marked(observation, AT.phase, _PHASE_COUNT)
    game.live = full_decks(game.decks, game.jokers) - zone_at(observation, AT.gone)
    _lay_pile(observation, game)
    for steps in range(game.players):
        seat, at = seat_after(game, game.turn, steps), FIRST_SEAT + SEAT_WIDTH * steps
        player = game.seats[seat]
        player.up = zone_at(observation, at + OF_SEAT.up)
        player.known = zone_at(observation, at + OF_SEAT.known)
        player.hand = player.known if steps else zone_at(observation, AT.hand)
        player.down_size = observation[at + OF_SEAT.down_size]
        player.place = observation[at + OF_SEAT.place]
        game.out_count += player.place > 0
        game.winners |= (player.place == 1) << seat
    for rank in range(RANKS):
        for _ in range(observation[AT.unseen + rank]):
            game.stock[game.stock_size] = rank
            game.stock_size += 1


@inlined
def _deal_the_rest(observation: Int8s, rng: Struct, game: Struct) -> None:
    """The tail comes last, since drawing sets `idle`."""
    shuffle(rng, game.stock, game.stock_size)
    for seat in range(game.players):
        player = game.seats[seat]
        for card in range(player.down_size):
            player.down[card] = from_stock(game)
    if has_tail(observation):
        game.reversed, game.idle = observation[AT.reversed], observation[AT.idle]
        for steps in range(game.players):
            player = game.seats[seat_after(game, game.turn, steps)]
            player.stuck_on = max(observation[AT.stuck_on + steps] - 1, TWO)


@inlined
def _hidden(observation: Int8s, steps: int) -> int:
    """How many cards of a hand are not known to all."""
    at = FIRST_SEAT + SEAT_WIDTH * steps
    return observation[at + OF_SEAT.hand_size] - size(zone_at(observation, at + OF_SEAT.known))


@inlined
def _given_weight(rank: int, steps: int, weights: Weights) -> float:
    return weights[steps, rank]


@inlined
def _weight(rank: int, hints: tuple[bool, int]) -> float:
    took_pile, wild = hints
    if not took_pile:
        return 1.0
    return _WILD_WEIGHT if count(wild, rank) else 1 - (1 - _ACE_WEIGHT) * (rank - 1) / (ACE - 1)


@inlined
def _lay_pile(observation: Int8s, game: Struct) -> None:
    """Only the run on top has a known order, and the card that shows through glass."""
    top, run = marked(observation, AT.top, RANKS), observation[AT.run]
    beneath = zone_at(observation, AT.pile) - copies(top, run)
    shown = house_of(observation).to_beat
    clear_pile(game)
    for step in range(RANKS + 1):  # The rest of the top rank goes at the bottom.
        rank = (top + step) % RANKS if step < RANKS else shown
        if count(beneath, rank) and (rank != shown or step in (0, RANKS)):
            onto_pile(game, rank, count(beneath, rank))
            beneath -= copies(rank, count(beneath, rank))
    if run:
        onto_pile(game, top, run)
