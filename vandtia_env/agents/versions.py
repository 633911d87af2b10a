"""Which version of a game something was made for, and letting it play another."""

from itertools import chain

import numpy as np

from vandtia_env.engine.determinization import game_of_width
from vandtia_env.engine.game import Game, all_games, find_game, versions_of
from vandtia_env.engine.state import Options
from vandtia_env.errors import AgentError, InputError
from vandtia_env.support.arrays import Int8s


def compatible_versions(game: Game) -> list[Game]:
    """Itself first, then those that it extends or that extend it."""
    related = (other for other in versions_of(game.name) if other.oldest is game.oldest)
    return [game, *(other for other in related if other is not game)]


def made_for(width: object, name: str | None, digest: object, wanted: Game | None) -> Game:
    """The version that a file's observations are of, which must be compatible with `wanted`.

    It goes by the game's `name` and the layout's `digest` if the file states them, else by `width`.
    """
    allowed = compatible_versions(wanted) if wanted else []
    game = find_game(name) if name else game_of_width(width, chain(allowed, all_games()))
    if game is None:
        sizes = ", ".join(f"{it.id} has {it.layout.size}" for it in allowed or all_games())
        raise InputError(f"it is made for observations of {width} numbers; {sizes}")
    if wanted and game not in allowed:
        raise InputError(f"it is made for {game.title}, not for {wanted.title}")
    if digest not in (None, game.layout.digest):
        raise InputError(f"it is made for another layout of the {game.id} observation")
    return game


def converted(
    observations: Int8s, masks: Int8s, given: Game, wanted: Game, agent: str
) -> tuple[Int8s, Int8s]:
    """Rows of the version `given` as the version `wanted` has them, if that hides no rule."""
    if given is wanted:
        return observations, masks
    if given.version < wanted.version:
        return wanted.widen(observations, masks)
    _refuse(given.rules_in_tail(observations), wanted, agent)
    return (
        np.ascontiguousarray(observations[:, : wanted.layout.size]),
        np.ascontiguousarray(masks[:, : len(wanted.moves)]),
    )


def refuse_unseen_rules(table: Options, reads: Game, agent: str) -> None:
    """For an agent that sees only what the version `reads` shows."""
    for version in compatible_versions(reads)[1:]:
        if version.version > reads.version and type(table) is version.options:
            _refuse(version.rules_beyond(reads, table), reads, agent)


def _refuse(rules: list[str], reads: Game, agent: str) -> None:
    if rules:
        raise AgentError(
            f"{agent} was made for {reads.id}, and cannot see the rule{'s' * (len(rules) > 1)} "
            f"{', '.join(rules)}. Choose another agent, or train this one on at this table "
            "with vandtia train --init",
            keys=rules,
        )
