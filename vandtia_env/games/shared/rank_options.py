"""House rules that give an effect to a rank of the players' choosing."""

import numbers
from collections.abc import Mapping, Sequence
from itertools import combinations

from vandtia_env.errors import brief
from vandtia_env.games.shared.notation import read_cards

NO_RANK = -1
"""In a state. An observation's column is the rank plus 1, and so 0."""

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
            raise ValueError(f"{one} and {other} both give the {rank} an effect; it can have one")


def rank_number(rank: str | None, names: Sequence[str]) -> int:
    return NO_RANK if rank is None else names.index(rank)


def rank_in_column(column: int, names: Sequence[str]) -> str | None:
    return names[column - 1] if column else None
