"""The agent that plays an ONNX graph. It needs onnxruntime, and no torch."""

from itertools import pairwise
from typing import Any, Self

import numpy as np

from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.network import assessment, checked_sampling, sample_move
from vandtia_env.agents.onnx_graph import Graph
from vandtia_env.agents.versions import converted, refuse_unseen_rules
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import WIDTH
from vandtia_env.engine.jit import Struct, kernel
from vandtia_env.engine.options import Options
from vandtia_env.errors import CheckpointError
from vandtia_env.support.arrays import Actions, Flags, Floats, Int8s


class OnnxAgent(Agent):
    """Samples among the legal moves from the graph's logits, sharpened by `temperature`."""

    def __init__(
        self, graph: Graph, name: str, seed: int | None = None, temperature: float | None = None
    ) -> None:
        super().__init__(graph.game, name, seed)
        self.graph, self.history, self.knows = graph, graph.history, graph.knows
        self.temperature, _ = checked_sampling(1 if temperature is None else temperature, 0)
        self.steps = graph.metadata.steps if graph.metadata else 0
        self.config = graph.metadata.config if graph.metadata else {}

    @classmethod
    def from_bytes(cls, content: bytes, source: object, game: str | Game | None) -> Self:
        return cls(Graph(content, source, game), str(source))

    def check_table(self, table: Options) -> None:
        refuse_unseen_rules(table, self.knows, self.name)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self.decide_once(Turns(observations, masks))

    def decide(self, turns: Turns) -> Actions:
        logits, _ = self.outputs(turns.observations, turns.masks, turns.history)
        actions = np.empty(len(logits), np.int64)
        _sample(logits, logits > -np.inf, self.temperature, self.rng, actions)
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The graph's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes.
        """
        turns, is_single = self.unpack(observation)
        return assessment(*self.outputs(turns.observations, turns.masks, turns.history), is_single)

    def outputs(
        self, observations: Int8s, masks: Int8s, history: Any = None
    ) -> tuple[Floats, Floats]:
        """For rows as `choose` takes them: the logits, with illegal moves at -inf, and values."""
        logits = np.full(masks.shape, -np.inf, np.float32)
        given = self.version_of(observations, masks)
        for old, new in pairwise((given, self.knows, self.game)):
            observations, masks = converted(observations, masks, old, new, self.name)
        if history is None:
            history = np.zeros((len(masks), self.history, WIDTH), np.int16)
        found, values = self.graph.run(Turns(observations, masks, history))
        shared = slice(min(len(given.moves), len(self.game.moves)))
        np.copyto(logits[:, shared], found[:, shared], where=masks[:, shared] != 0)
        if not np.isfinite(logits.max(axis=1)[masks.any(axis=1)]).all():
            raise CheckpointError(
                f"{self.graph.source}: the graph gave NaN or infinity as the logits of legal moves"
            )
        return logits, values


@kernel()
def _sample(logits: Floats, masks: Flags, temperature: float, rng: Struct, out: Actions) -> None:
    for row in range(len(logits)):
        out[row] = sample_move(logits[row], masks[row], temperature, 0.0, rng[0])
