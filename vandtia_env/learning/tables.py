"""The tables that a learner trains at."""

import numpy as np

from vandtia_env.engine.options import Options
from vandtia_env.learning.config import Config


def training_tables(config: Config, rng: np.random.Generator) -> list[Options]:
    """A table for each game that runs side by side, spread evenly over the config's mix.

    All but the share `rule_variety` have the first value of each rule. Each stops at the
    learner's `move_limit` a deal, if the rules' own limit is not lower.
    """
    mix = config.tables()
    order = np.resize(rng.permutation(len(mix)), config.ppo.games)
    plain = round(len(order) * (1 - config.rule_variety))
    rule_sets = len(mix) // max(1, len(config.players))
    order[:plain] = np.resize(np.arange(0, len(mix), rule_sets), plain)
    return [limited(mix[index], config.ppo.move_limit) for index in order]


def limited(table: Options, move_limit: int) -> Options:
    limit = min(table.settings()["max_moves"], move_limit * table.deal_count)
    return table.model_copy(update={"max_moves": limit})
