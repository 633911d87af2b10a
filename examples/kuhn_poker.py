"""Kuhn poker, as a game from outside the package. Importing this registers it.

Each of two players antes a chip and gets one of three cards. A player may pass, or bet one more
chip. A pass after a bet folds. Otherwise, once both have put in the same, the higher card wins.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vandtia_env import authoring as engine
from vandtia_env import register_game
from vandtia_env.authoring import Field, Layout, Position, Struct, inlined
from vandtia_env.errors import PositionError

CARDS = ("J", "Q", "K")
MOVES = ("pass", "bet")
PASS, BET = range(len(MOVES))
ANTE = 1

EVENTS = (engine.EventKind("show", "", "The seat shows its card"),)
[SHOW] = engine.event_codes(EVENTS)

STATE = engine.state_struct(
    ("cards", np.uint8, 3),  # One for each seat, and the one that is left over.
    ("actions", np.uint8, 3),
    ("action_count", np.uint8),
)


class KuhnOptions(engine.Options):
    players: Literal[2] = 2
    decks: Literal[1] | None = None

    @property
    def max_reward(self) -> float:
        return ANTE + 1


# The rules


@inlined
def deal(game: Struct) -> None:
    for card in range(len(CARDS)):
        game.cards[card] = card
    engine.next_shuffles(game)
    engine.shuffle(game, game.cards, len(CARDS))
    game.turn = game.action_count = 0


@inlined
def legal_moves(game: Struct, legal: engine.MoveSet) -> None:
    engine.allow(legal, PASS, True)
    engine.allow(legal, BET, True)


@inlined
def play(game: Struct, move: int, log: engine.Log) -> None:
    is_answer = game.action_count > 0
    faces_bet = is_answer and game.actions[game.action_count - 1] == BET
    game.actions[game.action_count] = move
    game.action_count += 1
    if faces_bet and move == PASS:
        game.winners = 1 << (1 - game.turn)
        engine.finish(game)
    elif faces_bet or (is_answer and move == PASS):
        for seat in range(2):
            engine.emit(log, SHOW, seat, 0, game.cards[seat])
        game.winners = 1 if game.cards[0] > game.cards[1] else 2
        engine.finish(game)
    else:
        game.turn = 1 - game.turn


@inlined
def pay(game: Struct, rewards: engine.Rewards) -> None:
    if game.status == engine.FINISHED:
        stake = ANTE + (game.actions[game.action_count - 1] == BET)
        for seat in range(2):
            rewards[seat] += stake if game.winners >> seat & 1 else -stake


# What a seat sees

LAYOUT = Layout(
    [
        Field("card", 3, 1, "The observer's card"),
        Field("seat", 1, 1, "0 for the first player"),
        Field("actions", 6, 1, "For each move so far: a pass, or a bet"),
    ]
)
AT = LAYOUT.table


@inlined
def observe(game: Struct, seat: int, out: NDArray[np.int8]) -> None:
    for column in range(len(out)):
        out[column] = 0
    out[AT.card + game.cards[seat]] = 1
    out[AT.seat] = seat
    for number in range(game.action_count):
        out[AT.actions + 2 * number + game.actions[number]] = 1


# Positions, such as {"cards": "K J Q", "moves": "pass bet"}

RUNNING = ("", "pass", "bet", "pass bet")
SHOWDOWNS = ("pass pass", "bet bet", "pass bet bet")
FOLDS = ("bet pass", "pass bet pass")


class Written(engine.Versioned):
    cards: str
    moves: str = ""


def read(position: object, options: Any, game: Struct) -> None:
    given = Written.parse(position, PositionError, "position")
    cards, moves = given.cards.split(), given.moves.split()
    engine.demand(sorted(cards) == sorted(CARDS), "the cards are J, Q and K, in any order")
    engine.demand(given.moves in (*RUNNING, *SHOWDOWNS, *FOLDS), "no game has these moves")
    game.cards[:] = [CARDS.index(card) for card in cards]
    game.actions[: len(moves)], game.action_count = [MOVES.index(m) for m in moves], len(moves)
    game.turn = len(moves) % 2
    if given.moves not in RUNNING:
        winner = game.turn if given.moves in FOLDS else game.cards[:2].argmax()
        game.turn, game.winners = 1 - game.turn, 1 << winner
        game.status, game.due = engine.FINISHED, True


def write(game: Struct) -> Position:
    return {
        "cards": " ".join(CARDS[card] for card in game.cards),
        "moves": " ".join(MOVES[move] for move in game.actions[: game.action_count]),
    }


def hide(position: Position, seat: int) -> Position:
    cards = [card if k == seat else "?" for k, card in enumerate(position["cards"].split())]
    return position | {"cards": " ".join(cards)}


# In a larger game, each part can be a module of its own.
GAME = engine.Game(
    name="kuhn",
    title="Kuhn poker",
    cards=CARDS,
    moves=MOVES,
    options=KuhnOptions,
    state=STATE,
    rules=engine.part("kuhn.rules", deal=deal, legal_moves=legal_moves, play=play, pay=pay),
    events=EVENTS,
    observation=engine.part("kuhn.observation", LAYOUT=LAYOUT, observe=observe),
    notation=engine.part("kuhn.notation", read=read, write=write, hide=hide),
)
register_game(GAME)
