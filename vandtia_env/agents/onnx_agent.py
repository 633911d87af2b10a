"""The agent that plays an ONNX graph. It needs onnxruntime, and no torch."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.checkpoint import MAX_BYTES
from vandtia_env.agents.network import checked_sampling, gumbel, softmax
from vandtia_env.agents.observations import read_history
from vandtia_env.agents.onnx_graph import Graph
from vandtia_env.agents.versions import converted, refuse_unseen_rules
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import WIDTH
from vandtia_env.engine.jit import Struct, kernel
from vandtia_env.engine.options import Options
from vandtia_env.errors import CheckpointError
from vandtia_env.support.arrays import Actions, Floats, Int8s
from vandtia_env.support.files import read_bytes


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
    def load(
        cls,
        path: str | os.PathLike[str],
        game: str | Game | None = None,
        name: str | None = None,
        seed: int | None = None,
        temperature: float | None = None,
    ) -> Self:
        graph = Graph(read_bytes(Path(path), CheckpointError, MAX_BYTES), path, game)
        return cls(graph, name or os.fspath(path), seed, temperature)

    @classmethod
    def from_bytes(
        cls, content: bytes, source: object, game: str | Game | None, seed: int | None = None
    ) -> Self:
        return cls(Graph(content, source, game), str(source), seed)

    def check_table(self, table: Options) -> None:
        refuse_unseen_rules(table, self.knows, self.name)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self.decide_once(Turns(observations, masks))

    def decide(self, turns: Turns) -> Actions:
        logits, _ = self.outputs(turns.observations, turns.masks, turns.history)
        actions = np.empty(len(logits), np.int64)
        _sample(logits, self.temperature, self.rng, actions)
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The graph's probability for each move, and the expected reward (NaN if it has none).

        Takes what `act` takes.
        """
        observations, masks, is_single = self.unpack(observation)
        history = None
        if self.history:
            history = read_history(observation, len(masks), self.history, self.name)
        logits, values = self.outputs(observations, masks, history)
        probabilities = softmax(logits)
        return (probabilities[0], float(values[0])) if is_single else (probabilities, values)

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
def _sample(logits: Floats, temperature: float, rng: Struct, actions: Actions) -> None:
    for row in range(len(logits)):
        best, actions[row] = -np.inf, -1
        for move in range(logits.shape[1]):
            if logits[row, move] > -np.inf:
                score = logits[row, move] + temperature * gumbel(rng[0])
                if score > best:
                    best, actions[row] = score, move
