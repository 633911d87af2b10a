"""The tables that a learner trains at."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.errors import OptionError
from vandtia_env.support.schema import plain_name

if TYPE_CHECKING:
    from vandtia_env.learning.config import Config

MAX_TABLES = 20_000

_LONG_VALUE = 100


def table_mix(
    game: Game, choices: Mapping[str, Sequence[Any]], variants: Sequence[Mapping[str, Any]] = ()
) -> list[Options]:
    """The combinations of the choices, once for each variant, whose own rules override them."""
    if math.prod(map(len, choices.values())) * max(len(variants), 1) > MAX_TABLES:
        raise OptionError(f"players and rules make more than {MAX_TABLES:,} combinations")
    tables = []
    for variant in variants or [{}]:
        fixed = {rule: [value] * len(choices.get(rule, [0])) for rule, value in variant.items()}
        tables += _combinations(game, {**choices, **fixed})
    return tables


def _combinations(game: Game, choices: Mapping[str, Sequence[Any]]) -> list[Options]:
    """Every combination of the options' choices, but those that contradict themselves.

    A choice that is in no possible combination is a mistake, and raises why.
    """
    for name, values in choices.items():
        longest = max(values, key=lambda value: len(str(value)))
        if plain_name(name) not in game.options.model_fields or len(str(longest)) > _LONG_VALUE:
            game.parse_options({name: longest})  # It fails once, and not in every combination.
    tables, possible = [], set[tuple[str, int]]()
    faults: dict[tuple[str, int], OptionError] = {}
    for places in product(*(range(len(values)) for values in choices.values())):
        chosen = list(zip(choices, places, strict=True))  # Not by value, as 1 == True.
        try:
            tables.append(game.parse_options({name: choices[name][k] for name, k in chosen}))
            possible.update(chosen)
        except OptionError as fault:
            for choice in chosen:
                faults.setdefault(choice, fault)
    for choice, first_fault in faults.items():
        if choice not in possible:
            raise first_fault
    return tables


def training_tables(config: "Config", rng: np.random.Generator) -> list[Options]:
    """A table for each game that runs side by side, spread evenly over the config's mix.

    All but the share `rule_variety` have the first value of each rule. Each stops at the
    learner's `move_limit` a deal, if the rules' own limit is not lower.
    """
    mix = config.tables()
    order = np.resize(rng.permutation(len(mix)), config.ppo.games)
    plain = round(len(order) * (1 - config.rule_variety))
    sizes = [table.players for table in mix]
    order[:plain] = np.resize([sizes.index(size) for size in config.players] or [0], plain)
    return [limited(mix[index], config.ppo.move_limit) for index in order]


def limited(table: Options, move_limit: int) -> Options:
    limit = min(table.settings()["max_moves"], move_limit * table.deal_count)
    return table.model_copy(update={"max_moves": limit})
