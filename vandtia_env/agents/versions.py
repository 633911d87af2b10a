"""Letting an agent that was made for one version of a game play another."""

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import versions_of
from vandtia_env.errors import AgentError
from vandtia_env.support.arrays import Int8s


def compatible_versions(game: Game) -> list[Game]:
    """Itself first, then those that it extends or that extend it."""
    related = (other for other in versions_of(game.name) if other.oldest is game.oldest)
    return [game, *(other for other in related if other is not game)]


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
