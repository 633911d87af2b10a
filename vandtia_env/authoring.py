"""All that it takes to write a game of one's own. docs/adding-a-game.md shows how."""

from vandtia_env.conformance import check_game
from vandtia_env.engine.events import CARDS_PRIVATE, PRIVATE, EventKind, Log, emit, event_codes
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import Position, Versioned, demand
from vandtia_env.engine.rng import next_shuffles, shuffle
from vandtia_env.engine.state import (
    FINISHED,
    MoveSet,
    Rewards,
    allow,
    finish,
    pay_winners,
    seat_after,
    state_struct,
)

__all__ = [
    "CARDS_PRIVATE",
    "FINISHED",
    "PRIVATE",
    "EventKind",
    "Field",
    "Game",
    "Layout",
    "Log",
    "MoveSet",
    "Options",
    "Position",
    "Rewards",
    "Struct",
    "Versioned",
    "allow",
    "check_game",
    "demand",
    "emit",
    "event_codes",
    "finish",
    "inlined",
    "next_shuffles",
    "pay_winners",
    "seat_after",
    "shuffle",
    "state_struct",
]
