"""The rules of Vändåtta, as docs/vandatta.md states them."""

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
from vandtia_env.games.vandatta import moves
from vandtia_env.games.vandatta.cards import (
    ACE,
    ACES,
    CARDS,
    EIGHT,
    EIGHTS,
    ORDINARY,
    SUITS,
    add,
    count,
    empty,
    of_rank,
    of_suit,
    rank_of,
    suit_of,
)
from vandtia_env.games.vandatta.state import (
    CALLING,
    MAX_DRAWS,
    MORE,
    PLAYING,
    can_draw,
    draw,
    from_hand,
    from_stock,
    note_lack,
    onto_pile,
    start_pile,
)

HAND_SIZE = 7
COST_OF_SILENCE = 3
EIGHT_POINTS, ACE_POINTS = 10, 5


@inlined
def deal(game: Struct) -> None:
    game.deal = 0
    for seat in range(game.players):
        game.seats[seat].score = game.seats[seat].penalty = 0
    _deal_cards(game)


@inlined
def _deal_cards(game: Struct) -> None:
    game.stock_size = CARDS * game.decks
    for index in range(game.stock_size):
        game.stock[index] = index % CARDS
    next_shuffles(game)
    shuffle(game, game.stock, game.stock_size)
    empty(game.gone)

    for seat in range(game.players):
        player = game.seats[seat]
        empty(player.hand)
        for _ in range(HAND_SIZE):
            add(player.hand, from_stock(game))
        player.hand_size = HAND_SIZE
        player.lappen = False
        for suit in range(SUITS):
            player.drew_on[suit] = player.since[suit] = 0

    while rank_of(game.stock[game.stock_size - 1]) == EIGHT:
        shuffle(game, game.stock, game.stock_size)
    first = from_stock(game)
    start_pile(game, first, suit_of(first))
    _start_turn(game, game.deal % game.players)
    if rank_of(first) == ACE:
        _each_draws(game, 0)


# What is legal


@inlined
def legal_moves(game: Struct, legal: MoveSet) -> None:
    player = game.seats[game.turn]
    if game.phase == PLAYING:
        playable = player.hand.once & _fitting(game)
        if player.hand_size == 1:
            playable &= ORDINARY
        moves.allow_plays(legal, playable)
        has_drawn_all = game.drawn == MAX_DRAWS
        allow(legal, moves.DRAW, (not has_drawn_all) & can_draw(game))
        allow(legal, moves.PASS, has_drawn_all | ((not can_draw(game)) & (playable == 0)))
    else:
        if game.phase == MORE:
            moves.allow_plays(legal, player.hand.once & of_rank(rank_of(game.top)))
        allow(legal, moves.LAPPEN, game.phase == CALLING)
        allow(legal, moves.DONE, True)


@inlined
def _fitting(game: Struct) -> int:
    """The set of cards that fit on the pile."""
    if rank_of(game.top) == EIGHT:
        return of_suit(game.suit) & ORDINARY
    return of_suit(game.suit) | of_rank(rank_of(game.top)) | EIGHTS


# What a move does


@inlined
def play(game: Struct, move: int) -> None:
    player = game.seats[game.turn]
    if move == moves.DRAW:
        note_lack(player, game.suit)
        draw(game, player)
        game.drawn += 1
    elif move < moves.DRAW:
        _play_card(game, player, move)
    elif move == moves.DONE and game.phase == MORE:
        _end_play(game, player)
    else:
        if move == moves.PASS:
            note_lack(player, game.suit)
        elif move == moves.LAPPEN:
            player.lappen = True
        else:
            for _ in range(COST_OF_SILENCE):
                draw(game, player)
        _pass_turn(game)


@inlined
def _play_card(game: Struct, player: Struct, move: int) -> None:
    card, suit = moves.played(move)
    from_hand(player, card)
    onto_pile(game, card, suit)
    game.drawn = 0
    if player.hand_size == 0:
        _end_deal(game)
    elif rank_of(card) == ACE:
        _each_draws(game, 1)
    elif player.hand.once & of_rank(rank_of(card)) & ORDINARY:
        game.phase = MORE
    else:
        _end_play(game, player)


@inlined
def _end_play(game: Struct, player: Struct) -> None:
    """The turn is about to pass after a play, which is the time to say lappen."""
    if player.hand_size == 1 and player.hand.once & ORDINARY:
        if game.manual_lappen:
            game.phase = CALLING
            return
        player.lappen = True
    _pass_turn(game)


@inlined
def _each_draws(game: Struct, first: int) -> None:
    """A card for each seat in playing order, from `first` places after the one on turn."""
    for steps in range(first, game.players):
        draw(game, game.seats[seat_after(game, game.turn, steps)])


@inlined
def _pass_turn(game: Struct) -> None:
    _start_turn(game, seat_after(game, game.turn, 1))


@inlined
def _start_turn(game: Struct, seat: int) -> None:
    game.turn = seat
    game.phase = PLAYING
    game.drawn = 0


# Scoring and rewards


@inlined
def _end_deal(game: Struct) -> None:
    for seat in range(game.players):
        player = game.seats[seat]
        eights, aces = count(player.hand, EIGHTS), count(player.hand, ACES)
        player.penalty = EIGHT_POINTS * eights + ACE_POINTS * aces + count(player.hand, ORDINARY)
        player.score += player.penalty
    game.due = True
    if game.deal + 1 < game.deals:
        game.deal += 1
        _deal_cards(game)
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
            total += game.seats[seat].penalty
        for seat in range(game.players):
            rewards[seat] += (total / game.players - game.seats[seat].penalty) / 10
            game.seats[seat].penalty = 0
    elif game.status == FINISHED:
        pay_winners(game, rewards)
