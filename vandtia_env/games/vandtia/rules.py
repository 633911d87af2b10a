"""The rules of Vändtia, as docs/vandtia.md states them."""

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import next_shuffles, shuffle
from vandtia_env.engine.state import (
    FINISHED,
    MoveSet,
    Rewards,
    allow,
    finish,
    pay_winners,
    seat_after,
)
from vandtia_env.games.vandtia import moves
from vandtia_env.games.vandtia.cards import (
    ACE,
    EVERY_RANK,
    JOKER,
    RANKS,
    SEVEN,
    TEN,
    TWO,
    copies,
    count,
    from_rank,
    full_decks,
    ranks,
    size,
)
from vandtia_env.games.vandtia.state import (
    PLAYING,
    STACKING,
    SWAPPING,
    THREE,
    burn,
    clear_pile,
    from_down,
    from_hand,
    from_stock,
    onto_pile,
    take_openly,
)

ALWAYS_FIT = ranks(TWO, TEN, JOKER)
SEVENS = ranks(SEVEN)
BARRED = ranks(TWO, TEN, ACE, JOKER)
"""With `no_special_finish`, nobody goes out on these."""


@inlined
def deal(game: Struct) -> None:
    game.live = full_decks(game.decks, game.jokers)
    cards = 0
    for rank in range(RANKS):
        for _ in range(count(game.live, rank)):
            game.stock[cards] = rank
            cards += 1
    game.stock_size = cards
    next_shuffles(game)
    shuffle(game, game.stock, cards)

    for seat in range(game.players):
        player = game.seats[seat]
        player.hand = player.known = player.up = player.place = 0
        player.down_size = THREE
        for card in range(THREE):
            player.down[card] = from_stock(game)
            player.up += copies(from_stock(game), 1)
            player.hand += copies(from_stock(game), 1)
        if game.swap:
            take_openly(player, player.up)
            player.up = 0
    clear_pile(game)
    game.turn = game.out_count = 0
    game.phase = SWAPPING if game.swap else STACKING if game.stacking else PLAYING


# What is legal


@inlined
def legal_moves(game: Struct, legal: MoveSet) -> None:
    player = game.seats[game.turn]
    if game.phase == PLAYING:
        _legal_in_play(game, player, legal)
    elif game.phase == STACKING:
        _legal_in_stacking(game, player, legal)
    else:
        for rank in range(RANKS):
            allow(legal, moves.TABLE + rank, count(player.hand, rank) > 0)


@inlined
def _legal_in_stacking(game: Struct, player: Struct, legal: MoveSet) -> None:
    allow(legal, moves.DONE, True)
    if game.stock_size == 0:
        return
    for rank in range(RANKS):
        if count(player.hand, rank):
            for steps in range(game.players):
                target = game.seats[seat_after(game, game.turn, steps)]
                allow(legal, moves.stack_move(rank, steps), count(target.up, rank) > 0)


@inlined
def _legal_in_play(game: Struct, player: Struct, legal: MoveSet) -> None:
    source = player.hand if player.hand else player.up
    playable = source & fits_on(game.top, game.sevens_reset)
    if game.no_special_finish and game.stock_size == 0:
        for rank in (TWO, TEN, ACE, JOKER):
            if count(playable, rank) == _cards_held(player) > 0:
                playable -= copies(rank, 1)  # All but the last may still be played.
    moves.allow_plays(legal, playable)

    may_take = (playable == 0) | (game.free_pickup & (game.pile_size > 0))
    allow(legal, moves.CHANCE, may_take & (game.stock_size > 0))
    allow(legal, moves.PICKUP, may_take & (source != 0))
    allow(legal, moves.FLIP, source == 0)


@inlined
def fits_on(top: int, sevens_reset: bool) -> int:
    """The filter for the ranks that fit on a card."""
    resets = (top == JOKER) | (sevens_reset & (top == SEVEN))
    high_enough = EVERY_RANK if resets else from_rank(top)
    return high_enough | ALWAYS_FIT | (SEVENS if sevens_reset else 0)


@inlined
def _cards_held(player: Struct) -> int:
    return size(player.hand + player.up) + player.down_size


# What a move does


@inlined
def play(game: Struct, move: int) -> None:
    player = game.seats[game.turn]
    if game.phase != PLAYING:
        _set_up(game, player, move)
        return
    if move == moves.PICKUP:
        _take_pile(game, player)
        return

    if move < moves.CHANCE:
        rank, number = moves.played(move)
        if player.hand:
            from_hand(player, rank, number)
        else:
            player.up -= copies(rank, number)
    else:
        rank, number = from_stock(game) if move == moves.CHANCE else from_down(player), 1
        shown = copies(rank, 1)
        barred = game.no_special_finish and shown & BARRED != 0 and _cards_held(player) == 0
        if barred or not shown & fits_on(game.top, game.sevens_reset):
            take_openly(player, shown)
            _take_pile(game, player)
            return
    onto_pile(game, rank, number)
    _after_playing(game, player, rank)


@inlined
def _after_playing(game: Struct, player: Struct, rank: int) -> None:
    burns = (rank == TEN) | (game.run >= 4)
    if burns:
        burn(game)
    goes_again = burns | (rank == TWO) | (rank == JOKER)
    _draw_up(game, player)

    if (player.hand | player.up | player.down_size) == 0:
        _go_out(game, player)
        goes_again = False
    if game.no_special_finish and game.live & ~BARRED == 0 and game.status != FINISHED:
        if game.out_count == 0:
            game.winners = (1 << game.players) - 1
        finish(game)
    if not goes_again and game.status != FINISHED:
        _pass_turn(game)


@inlined
def _go_out(game: Struct, player: Struct) -> None:
    game.out_count += 1
    player.place = game.out_count
    if game.out_count == 1:
        game.winners = 1 << game.turn
    if not game.play_to_last or game.out_count == game.players - 1:
        finish(game)


@inlined
def _take_pile(game: Struct, player: Struct) -> None:
    take_openly(player, game.pile)
    clear_pile(game)
    _pass_turn(game)


@inlined
def _draw_up(game: Struct, player: Struct) -> None:
    while game.stock_size > 0 and size(player.hand) < THREE:
        player.hand += copies(from_stock(game), 1)


@inlined
def _pass_turn(game: Struct) -> None:
    seat = seat_after(game, game.turn, 1)
    while game.seats[seat].place:
        seat = seat_after(game, seat, 1)
    game.turn = seat


@inlined
def _set_up(game: Struct, player: Struct, move: int) -> None:
    if move >= moves.STACK:
        rank, steps = moves.stacked(move)
        from_hand(player, rank, 1)
        game.seats[seat_after(game, game.turn, steps)].up += copies(rank, 1)
        _draw_up(game, player)
        return
    if move >= moves.TABLE:
        from_hand(player, move - moves.TABLE, 1)
        player.up += copies(move - moves.TABLE, 1)
        if size(player.up) < THREE:
            return
    _pass_turn(game)
    if game.turn == 0:
        game.phase = STACKING if game.phase == SWAPPING and game.stacking else PLAYING


# Rewards


@inlined
def pay(game: Struct, rewards: Rewards) -> None:
    """Hand out the rewards of a game that has finished or was truncated."""
    if game.play_to_last:
        shared_place = (game.out_count + 1 + game.players) / 2
        for seat in range(game.players):
            place = game.seats[seat].place
            rewards[seat] += 1 - 2 * ((place if place else shared_place) - 1) / (game.players - 1)
    elif game.status == FINISHED:
        pay_winners(game, rewards)
