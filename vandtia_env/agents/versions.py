"""Letting an agent that was made for one version of a game play another."""

import numpy as np

from vandtia_env.arrays import Int8s
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import NAMES, versions_of
from vandtia_env.errors import AgentError


def compatible_versions(game: Game) -> list[Game]:
    """Itself first. Only the built-in games promise that a version extends the one before."""
    others = versions_of(game.name) if game.name in NAMES else []
    return [game, *(other for other in others if other is not game)]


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
            "with vandtia train --init"
        )
