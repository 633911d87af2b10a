"""The network that a config asks for."""

from collections.abc import Sequence

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.extras import require
from vandtia_env.learning.config import Config
from vandtia_env.learning.inputs import fit_encoding
from vandtia_env.learning.models.mlp import ActorCritic
from vandtia_env.learning.models.policy import Policy
from vandtia_env.learning.references import at_home, load_function
from vandtia_env.learning.saved_agents import Graph, SavedAgent


def build_policy(config: Config, tables: Sequence[Options], init: SavedAgent | None) -> Policy:
    """With the weights of `init`, which `warm_start` has found to be of the config's kind."""
    game, settings = find_game(config.game), config.network
    if settings.module is not None:
        require("train", "onnx", "onnxscript", "onnxruntime")
        from vandtia_env.learning.models.own import OwnNetwork  # The exporter is slow to import.

        make = load_function(settings.module, "network.module")
        ppo = config.ppo
        minibatch = min(ppo.minibatch, ppo.games * ppo.rollout * ppo.sample_share)
        fewest_rows = 1 if minibatch < 4 else 8  # Not every decision can be learned from.
        with at_home(settings.module):
            own = OwnNetwork(make, game, settings.features, config.seed, fewest_rows)
        if isinstance(init, Graph):
            own.start_from(init)
        return own
    network = init.network if isinstance(init, Checkpoint) else None
    encoding = fit_encoding(game, tables, settings.features, network)
    ours = ActorCritic(encoding, settings.hidden, config.seed, settings.activation)
    if network:
        ours.start_from(network)
    return ours
