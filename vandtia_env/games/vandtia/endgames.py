"""Vändtia's endgames between two: there is no stock, and each has seen the other's hand.

Only the face-down cards are unknown. Both know which they are, and neither knows which lies where,
so a state has them as one heap, and a `flip` turns up any of them.
"""

from vandtia_env.engine.bits import lowest_bit
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import below
from vandtia_env.support.arrays import Int64s

from .cards import as_text, copies, count, size
from .moves import FLIP
from .state import PLAYING, THREE, from_stock, take_openly

_HAND, _UP, _PILE, _DOWN, _NUMBERS, WORDS = 0, 2, 4, 5, 6, 7
"""The words of a key. The first two kinds have the mover's and then the other's."""
_STATES_A_CARD = 2.6
"""About how many times as many states each further card brings."""
_LARGEST_HAND_DEALT = 7


def obstacle(game: Struct) -> str:
    if game["stock_size"]:
        return "there are cards in the stock"
    if game["phase"] != PLAYING:
        return "the set-up is not over"
    for seat, player in enumerate(game["seats"][:2]):
        if player["known"] != player["hand"]:
            return f"not all of seat {seat}'s hand is known"
    return ""


def likely_states(game: Struct) -> float:
    return _STATES_A_CARD ** len(as_text(int(game["live"])).split())


@inlined
def pack(game: Struct, key: Int64s) -> None:
    """Of the pile's order, the rules read only the top run and the card to beat."""
    key[_PILE], key[_DOWN] = game.pile, game.live - game.pile
    key[_NUMBERS] = copies(2, game.top) + copies(3, game.to_beat) + copies(4, game.run)
    for steps in range(2):
        player = game.seats[game.turn ^ steps]
        key[_HAND + steps], key[_UP + steps] = player.hand, player.up
        key[_DOWN] -= player.hand + player.up
        key[_NUMBERS] += copies(steps, player.down_size)


@inlined
def unpack(key: Int64s, game: Struct) -> None:
    down, numbers = key[_DOWN], key[_NUMBERS]
    game.turn, game.pile, game.pile_size = 0, key[_PILE], size(key[_PILE])
    game.top, game.to_beat, game.run = count(numbers, 2), count(numbers, 3), count(numbers, 4)
    game.live = game.pile + down
    for seat in range(2):
        player = game.seats[seat]
        player.hand = player.known = key[_HAND + seat]
        player.up, player.down_size = key[_UP + seat], count(numbers, seat)
        game.live += player.hand + player.up
        for place in range(player.down_size):
            player.down[place] = lowest_bit(down) // 4
            down -= copies(lowest_bit(down) // 4, 1)


@inlined
def outcomes(game: Struct, move: int) -> int:
    return game.seats[0].down_size + game.seats[1].down_size if move == FLIP else 1


@inlined
def arrange(game: Struct, move: int, outcome: int) -> None:
    if move == FLIP:
        mine = game.seats[game.turn]
        top, first = mine.down_size - 1, game.seats[0].down_size
        cards, place = game.seats[int(outcome >= first)].down, outcome - first * (outcome >= first)
        mine.down[top], cards[place] = cards[place], mine.down[top]


@inlined
def stage(game: Struct) -> int:
    """Cards never come back into the game, or back onto the table."""
    one, other = game.seats[0], game.seats[1]
    return size(game.live) + size(one.up + other.up) + one.down_size + other.down_size


@inlined
def deal(game: Struct) -> None:
    """From the same shuffle. Half of the hands are empty, as in the endgames of real play."""
    game.stock_size, game.live, game.phase = size(game.live), 0, PLAYING
    for seat in range(2):
        player, on_table = game.seats[seat], below(game, 2 * THREE + 1)
        in_hand = 1 + below(game, _LARGEST_HAND_DEALT) if not on_table or below(game, 2) else 0
        player.hand = player.known = player.up = 0
        player.down_size = min(on_table, THREE)
        for card in range(on_table + in_hand):
            rank = from_stock(game)
            game.live += copies(rank, 1)
            if card >= on_table:
                take_openly(player, copies(rank, 1))
            elif card >= THREE:
                player.up += copies(rank, 1)
            else:
                player.down[card] = rank
    game.stock_size = 0
