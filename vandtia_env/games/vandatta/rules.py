"""The rules of Vändåtta, as docs/vandatta.md states them."""

from vandtia_env.engine.events import CARDS_PRIVATE, PRIVATE, Log, emit, keep_move_private
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import next_shuffles, shuffle
from vandtia_env.engine.state import FINISHED, MoveSet, Rewards, allow, finish, pay_winners
from vandtia_env.games.shared.house_rules import count_idle, seat_in_order

from . import cards, moves, state
from .cards import ACE, EIGHT, EIGHTS, ORDINARY, SUITS, count, of_rank, of_suit, rank_of, suit_of
from .options import POINTS_A_REWARD
from .state import CALLING, MORE, PLAYING

COST_OF_SILENCE = 3


@inlined
def deal(game: Struct) -> None:
    game.deal = 0
    for seat in range(game.players):
        game.seats[seat].score = game.penalties[seat] = 0
    _deal_cards(game, None)


@inlined
def _deal_cards(game: Struct, log: Log) -> None:
    game.stock_size = cards.CARDS * game.decks
    for index in range(game.stock_size):
        game.stock[index] = index % cards.CARDS
    next_shuffles(game)
    shuffle(game, game.stock, game.stock_size)
    cards.empty(game.gone)
    cards.empty(game.recycled)
    game.reversed, game.owed, game.idle = False, 0, 0
    _start_turn(game, game.deal % game.players)
    emit(log, moves.DEAL, game.turn, game.deal)

    for seat in range(game.players):
        player = game.seats[seat]
        cards.empty(player.hand)
        for _ in range(game.hand_size):
            card = state.from_stock(game)
            cards.add(player.hand, card)
            emit(log, moves.DEALT, seat, 0, card, PRIVATE)
        player.hand_size = player.fewest = game.hand_size
        player.lappen = False
        for suit in range(SUITS):
            player.drew_on[suit] = player.since[suit] = 0

    while rank_of(game.stock[game.stock_size - 1]) == EIGHT:
        shuffle(game, game.stock, game.stock_size)
    first = state.from_stock(game)
    state.start_pile(game, first, suit_of(first))
    emit(log, moves.SHOW, game.turn, 0, first)
    if rank_of(first) == ACE:
        _each_draws(game, 0, log)


# What is legal


@inlined
def legal_moves(game: Struct, legal: MoveSet) -> None:
    player = game.seats[game.turn]
    if game.phase == PLAYING:
        _legal_in_play(game, player, legal)
    else:
        if game.phase == MORE:
            moves.allow_plays(legal, player.hand.once & of_rank(rank_of(game.top)))
        allow(legal, moves.LAPPEN, game.phase == CALLING)
        allow(legal, moves.DONE, True)


@inlined
def _legal_in_play(game: Struct, player: Struct, legal: MoveSet) -> None:
    playable = player.hand.once & _fitting(game)
    if player.hand_size == 1:
        playable &= ORDINARY
    moves.allow_plays(legal, playable)

    may_wait = game.free_draw | (playable == 0)
    if game.owed:
        allow(legal, moves.DRAW, may_wait)
    else:
        has_drawn_all = game.drawn == game.draws
        is_stuck = (not state.can_draw(game)) & (playable == 0)
        allow(legal, moves.DRAW, may_wait & (not has_drawn_all) & state.can_draw(game))
        allow(legal, moves.PASS, (may_wait & has_drawn_all) | is_stuck)


@inlined
def _fitting(game: Struct) -> int:
    """The set of cards that fit on the pile."""
    if game.owed:
        return of_rank(game.draw_two_card)
    if rank_of(game.top) == EIGHT:
        return of_suit(game.suit) & ORDINARY | EIGHTS * game.eight_on_eight
    return of_suit(game.suit) | of_rank(rank_of(game.top)) | EIGHTS


# What a move does


@inlined
def play(game: Struct, move: int, log: Log) -> None:
    player = game.seats[game.turn]
    if move == moves.DRAW and not game.owed:
        state.note_lack(player, game.suit)
        state.draw(game, game.turn, log)
        game.drawn += 1
    elif move < moves.DRAW:
        _play_card(game, player, move, log)
    elif game.phase == PLAYING:  # A pass, or the draw of what is owed.
        if move == moves.PASS:
            state.note_lack(player, game.suit)
        _draw_several(game, game.owed, log)
        game.owed = 0
        _pass_turn(game)
    elif game.phase == MORE:
        keep_move_private(log)
        _end_play(game, player, log)
    else:
        if move == moves.LAPPEN:
            _say_lappen(game, player, log)
        else:
            _draw_several(game, COST_OF_SILENCE, log)
        _pass_turn_after_play(game, log)


@inlined
def _play_card(game: Struct, player: Struct, move: int, log: Log) -> None:
    card, suit = moves.played(move)
    state.from_hand(game, player, card)
    state.onto_pile(game, card, suit)
    game.drawn = 0
    if rank_of(card) == game.draw_two_card:
        game.owed = min(game.owed + 2, cards.MAX_CARDS)
    if player.hand_size == 0:
        _end_deal(game, log)
    elif rank_of(card) == ACE:
        _each_draws(game, 1, log)
    elif player.hand.once & of_rank(rank_of(card)) & ORDINARY:
        game.phase = MORE
    else:
        _end_play(game, player, log)


@inlined
def _end_play(game: Struct, player: Struct, log: Log) -> None:
    """The turn is about to pass after a play, which is the time to say lappen."""
    if player.hand_size == 1 and player.hand.once & ORDINARY:
        if game.manual_lappen:
            game.phase = CALLING
            return
        _say_lappen(game, player, log)
    _pass_turn_after_play(game, log)


@inlined
def _say_lappen(game: Struct, player: Struct, log: Log) -> None:
    player.lappen = True
    emit(log, moves.CALL, game.turn)


@inlined
def _draw_several(game: Struct, number: int, log: Log) -> None:
    for _ in range(number):
        state.draw(game, game.turn, log)


@inlined
def _each_draws(game: Struct, first: int, log: Log) -> None:
    """A card for each seat in playing order, from `first` places after the one on turn."""
    for steps in range(first, game.players):
        state.draw(game, seat_in_order(game, game.turn, steps), log)


@inlined
def _pass_turn_after_play(game: Struct, log: Log) -> None:
    if rank_of(game.top) == game.reverse_card:
        game.reversed = not game.reversed
        emit(log, moves.REVERSE, game.turn)
    elif rank_of(game.top) == game.skip_card:
        game.turn = seat_in_order(game, game.turn, 1)
        emit(log, moves.SKIP, game.turn)
    _pass_turn(game)


@inlined
def _pass_turn(game: Struct) -> None:
    count_idle(game)
    _start_turn(game, seat_in_order(game, game.turn, 1))


@inlined
def _start_turn(game: Struct, seat: int) -> None:
    game.turn = seat
    game.phase = PLAYING
    game.drawn = 0


# Scoring and rewards


@inlined
def _end_deal(game: Struct, log: Log) -> None:
    emit(log, moves.OUT, game.turn)
    for seat in range(game.players):
        player, penalty = game.seats[seat], 0
        for rank in range(cards.RANKS):
            points = cards.POINTS[int(game.face_points), rank]
            penalty += points * count(player.hand, of_rank(rank))
        game.penalties[seat] = penalty
        player.score += penalty
        if player.hand_size:
            emit(log, moves.SCORE, seat, penalty, audience=CARDS_PRIVATE)
            state.log_hand(log, player)
    game.due = True
    if game.deal + 1 < game.deals:
        game.deal += 1
        _deal_cards(game, log)
        return

    lowest = game.seats[0].score
    for seat in range(game.players):
        lowest = min(lowest, game.seats[seat].score)
    for seat in range(game.players):
        game.winners |= (game.seats[seat].score == lowest) << seat
    finish(game)


@inlined
def pay(game: Struct, rewards: Rewards) -> None:
    """Hand out the rewards of a deal that has ended. Truncation itself earns nothing."""
    if game.points_reward:
        total = 0
        for seat in range(game.players):
            total += game.penalties[seat]
        for seat in range(game.players):
            rewards[seat] += (total / game.players - game.penalties[seat]) / POINTS_A_REWARD
            game.penalties[seat] = 0
    elif game.status == FINISHED:
        pay_winners(game, rewards)
