"""The rules of Vändtia, as docs/vandtia.md states them."""

from vandtia_env.engine.bits import lowest_bit
from vandtia_env.engine.events import CARDS_PRIVATE, Log, emit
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
from vandtia_env.games.shared.house_rules import count_idle, seat_in_order

from . import cards, moves, state
from .cards import ACE, EVERY_RANK, JOKER, RANKS, SEVEN, TEN, TWO, copies, count, size
from .state import PLAYING, STACKING, SWAPPING, THREE

WILD = (TWO, TEN, JOKER)
"""These fit on anything, whatever the house rules."""
_SPECIAL = (TWO, TEN, ACE, JOKER)
BARRED = cards.ranks(*_SPECIAL)
"""With `no_special_finish`, nobody goes out on these."""
_WILD, _SEVENS = cards.ranks(*WILD), cards.ranks(SEVEN)


@inlined
def deal(game: Struct) -> None:
    game.live = cards.full_decks(game.decks, game.jokers)
    dealt = 0
    for rank in range(RANKS):
        state.write_copies(game.stock, dealt, rank)
        dealt += count(game.live, rank)
    game.stock_size = dealt
    next_shuffles(game)
    shuffle(game, game.stock, dealt)

    for seat in range(game.players):
        player = game.seats[seat]
        player.hand = player.known = player.up = player.place = player.stuck_on = 0
        player.down_size = THREE
        for card in range(THREE):
            player.down[card] = state.from_stock(game)
            player.up += copies(state.from_stock(game), 1)
            player.hand += copies(state.from_stock(game), 1)
        if game.swap:
            state.take_openly(player, player.up)
            player.up = 0
    state.clear_pile(game)
    game.out_count, game.reversed = 0, False
    _start_phase(game, SWAPPING if game.swap else STACKING if game.stacking else PLAYING)


@inlined
def _start_phase(game: Struct, phase: int) -> None:
    game.phase, game.turn = phase, 0
    if phase == PLAYING and game.lowest_starts:
        lowest = RANKS
        for seat in range(game.players):
            rank = lowest_bit(game.seats[seat].hand & ~wild_ranks(game)) // 4
            if rank < lowest:
                lowest, game.turn = rank, seat


# What is legal


@inlined
def legal_moves(game: Struct, legal: MoveSet) -> None:
    player = game.seats[game.turn]
    if game.phase == PLAYING:
        _legal_in_play(game, player, legal)
    elif game.phase == STACKING:
        _legal_in_stacking(game, player, legal)
    else:
        moves.allow_each_rank(legal, moves.TABLE, player.hand)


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
    playable = source & fits_on(game.to_beat, game)
    if game.no_special_finish and game.stock_size == 0:
        for rank in _SPECIAL:
            if count(playable, rank) == _cards_held(player) > 0:
                playable -= copies(rank, 1)  # All but the last may still be played.
    moves.allow_plays(legal, playable)

    may_take = (playable == 0) | (game.free_pickup & (game.pile_size > 0))
    allow(legal, moves.CHANCE, may_take & game.chance_card & (game.stock_size > 0))
    allow(legal, moves.FLIP, source == 0)
    if game.pickup_with_up and not player.hand:
        moves.allow_each_rank(legal, moves.PICKUP_WITH, player.up * may_take)
    else:
        allow(legal, moves.PICKUP, may_take & (source != 0))


@inlined
def wild_ranks(house: Struct) -> int:
    """The filter for the ranks that fit on anything. `house` is whatever holds the house rules."""
    return _WILD | _SEVENS * house.sevens_reset | cards.of_rank(house.glass_card)


@inlined
def fits_on(card: int, house: Struct) -> int:
    """The filter for the ranks that fit on a card that is not glass."""
    resets = (card == JOKER) | (house.sevens_reset & (card == SEVEN))
    is_low = card == house.low_card
    in_order = EVERY_RANK ^ cards.from_rank(card + 1) if is_low else cards.from_rank(card)
    return EVERY_RANK if resets else in_order | wild_ranks(house)


@inlined
def _cards_held(player: Struct) -> int:
    return size(player.hand + player.up) + player.down_size


# What a move does


@inlined
def play(game: Struct, move: int, log: Log) -> None:
    player = game.seats[game.turn]
    if game.phase != PLAYING:
        _set_up(game, player, move, log)
        return
    count_idle(game)
    if move < moves.CHANCE:
        rank, number = moves.played(move)
        if player.hand:
            state.from_hand(player, rank, number)
        else:
            state.from_up(game, player, rank, number)
    else:
        state.note_stuck(game, player)
        if move == moves.PICKUP or move >= moves.PICKUP_WITH:
            if move != moves.PICKUP:
                state.from_up(game, player, move - moves.PICKUP_WITH, 1)
                state.onto_pile(game, move - moves.PICKUP_WITH, 1)
            _pick_up(game, player, log)
            return
        rank = state.from_stock(game) if move == moves.CHANCE else state.from_down(game, player)
        number = 1
        emit(log, moves.SHOW, game.turn, 0, rank)
        barred = game.no_special_finish and count(BARRED, rank) > 0 and _cards_held(player) == 0
        if barred or not count(fits_on(game.to_beat, game), rank):
            state.onto_pile(game, rank, 1)
            _pick_up(game, player, log)
            return
    state.onto_pile(game, rank, number)
    _after_playing(game, player, rank, log)


@inlined
def _after_playing(game: Struct, player: Struct, rank: int, log: Log) -> None:
    burns = (rank == TEN) | (game.run >= 4)
    if burns:
        state.burn(game, log)
    elif rank == game.reverse_card:
        game.reversed = not game.reversed
        emit(log, moves.REVERSE, game.turn)
    goes_again = burns | (game.two_again & ((rank == TWO) | (rank == JOKER)))
    _draw_up(game, player, log)

    if (player.hand | player.up | player.down_size) == 0:
        _go_out(game, player, log)
        goes_again = False
    if game.no_special_finish and game.live & ~BARRED == 0 and game.status != FINISHED:
        if game.out_count == 0:
            game.winners = (1 << game.players) - 1
        finish(game)
    if not goes_again and game.status != FINISHED:
        _pass_turn(game)
        if rank == game.skip_card and not burns:
            emit(log, moves.SKIP, game.turn)
            _pass_turn(game)


@inlined
def _go_out(game: Struct, player: Struct, log: Log) -> None:
    game.out_count += 1
    player.place = game.out_count
    emit(log, moves.OUT, game.turn, player.place)
    if game.out_count == 1:
        game.winners = 1 << game.turn
    if not game.play_to_last or game.out_count == game.players - 1:
        finish(game)


@inlined
def _pick_up(game: Struct, player: Struct, log: Log) -> None:
    state.take_pile(game, player, log)
    _pass_turn(game)


@inlined
def _draw_up(game: Struct, player: Struct, log: Log) -> None:
    while game.stock_size > 0 and size(player.hand) < THREE:
        rank = state.from_stock(game)
        player.hand += copies(rank, 1)
        player.stuck_on = TWO
        emit(log, moves.DRAW, game.turn, 1, rank, CARDS_PRIVATE)


@inlined
def _pass_turn(game: Struct) -> None:
    seat = seat_in_order(game, game.turn, 1)
    while game.seats[seat].place:
        seat = seat_in_order(game, seat, 1)
    game.turn = seat


@inlined
def _set_up(game: Struct, player: Struct, move: int, log: Log) -> None:
    if move >= moves.STACK:
        rank, steps = moves.stacked(move)
        state.from_hand(player, rank, 1)
        game.seats[seat_after(game, game.turn, steps)].up += copies(rank, 1)
        _draw_up(game, player, log)
        return
    if move >= moves.TABLE:
        state.from_hand(player, move - moves.TABLE, 1)
        player.up += copies(move - moves.TABLE, 1)
        if size(player.up) < THREE:
            return
    game.turn += 1
    if game.turn == game.players:
        _start_phase(game, STACKING if game.phase == SWAPPING and game.stacking else PLAYING)


# Rewards


@inlined
def pay(game: Struct, rewards: Rewards) -> None:
    """Hand out the rewards of a game that has finished or was truncated."""
    if game.play_to_last:
        for seat in range(game.players):
            rewards[seat] += _reward_by_place(game, game.seats[seat].place)
    elif game.status == FINISHED:
        pay_winners(game, rewards)


@inlined
def _reward_by_place(game: Struct, place: int) -> float:
    """Those who are still in, whose `place` is 0, share the places that are left."""
    players, still_in = game.players, game.players - game.out_count
    if game.loser_reward:
        return (1 - (0.0 if place else players / still_in)) / (players - 1)
    shared_place = (game.out_count + 1 + players) / 2
    return 1 - 2 * ((place if place else shared_place) - 1) / (players - 1)
