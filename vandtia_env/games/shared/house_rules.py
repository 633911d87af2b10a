"""House rules that both games have: ranks with an effect, and an order of play that turns round."""

import numbers
from collections.abc import Mapping, Sequence
from itertools import combinations

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.positions import read_cards
from vandtia_env.engine.state import seat_after
from vandtia_env.errors import OptionError, brief

NO_RANK = -1
"""In a state. An observation's column is the rank plus 1, and so 0."""
MAX_IDLE = 127

_MAX_LETTERS = 100
_COURT_CARDS = {"11": "J", "12": "Q", "13": "K"}


def spell_rank(rank: object) -> object:
    """`7`, `"7"` and `"sju"` are `"7"`. `"none"`, `""` and false are None."""
    if rank is True:
        raise ValueError("needs a rank, as in =7")
    if rank is None or rank is False or str(rank).strip().lower() in ("", "none", "false"):
        return None
    if not isinstance(rank, str | numbers.Integral) or len(str(rank).strip()) > _MAX_LETTERS:
        raise ValueError(f"should be a rank, not {brief(rank)}")
    name = " ".join(read_cards(str(rank)))
    return _COURT_CARDS.get(name, name)


def require_distinct(ranks: Mapping[str, str | None]) -> None:
    for (one, rank), (other, its_rank) in combinations(ranks.items(), 2):
        if rank and rank == its_rank:
            raise OptionError(
                f"{one} and {other} both give the {rank} an effect; it can have one",
                keys=[one, other],
            )


def rank_number(rank: str | None, names: Sequence[str]) -> int:
    return NO_RANK if rank is None else names.index(rank)


def rank_in_column(column: int, names: Sequence[str]) -> str | None:
    return names[column - 1] if column else None


@inlined
def seat_in_order(game: Struct, seat: int, steps: int) -> int:
    """The seat that plays `steps` turns after `seat`, for at most one round of the table."""
    return seat_after(game, seat, game.players - steps if game.reversed else steps)


@inlined
def count_idle(game: Struct) -> None:
    game.idle += game.idle < MAX_IDLE
