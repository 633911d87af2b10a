"""A user's own `torch.nn.Module` as the policy. It is saved as an ONNX graph."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from operator import le
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.network import softmax
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.arrays import Actions, Int8s, Int16s
from vandtia_env.engine.game import Game
from vandtia_env.errors import ConfigError, brief
from vandtia_env.graphs.module_calls import Samples, history_of, standard
from vandtia_env.graphs.module_onnx import PREFIX
from vandtia_env.graphs.module_state import (
    Arrays,
    ModuleState,
    as_array,
    borrowed,
    device_of,
    plain_name,
)
from vandtia_env.graphs.modules import ModuleGraph, weights_of
from vandtia_env.graphs.samples import sample_turns
from vandtia_env.learning.inputs import Encoding, whole_encoding
from vandtia_env.learning.models.policy import Policy, Prediction, Predictor, legal_actions
from vandtia_env.learning.models.rehearsal import rehearse, take_twin, wake
from vandtia_env.learning.runtime.devices import seeded
from vandtia_env.learning.saved_agents import DivergenceError, Graph, SavedAgent
from vandtia_env.user_code import call_user_code, run_or_report


class OwnNetwork(Policy):
    """`make(inputs, actions)` gives a module that maps float32 rows to `(logits, value)`."""

    def __init__(
        self, make: Callable[..., Any], game: Game, features: bool, seed: int, fewest_rows: int
    ) -> None:
        super().__init__()
        self.encoding = whole_encoding(game, features)
        sizes = len(self.encoding.inputs), len(self.encoding.outputs)
        if isinstance(make, nn.Module):
            raise ConfigError(
                "the model must be a class or a function, make(inputs, actions), that returns "
                "a torch.nn.Module, and not the module itself"
            )
        with seeded(seed, torch.device("cpu")):
            module = run_or_report("the model, called as make(inputs, actions),", make, *sizes)
            if not isinstance(module, nn.Module):
                raise ConfigError(f"the model's make gave {brief(module)}, not a torch.nn.Module")
            self.module, self.history = module, history_of(module)
            self._samples = Samples(game, features, self.history)
            wake(module, self._samples)
            self._state = ModuleState(module)
            self._statistics = rehearse(self._state, self._samples, fewest_rows)

    def predictor(self) -> Predictor:
        return partial(_predict, self.module)

    def hidden_matrices(self) -> list[Tensor]:
        tables = [id(part.weight) for part in self.modules() if isinstance(part, nn.Embedding)]
        output_widths = 1, len(self.encoding.outputs), len(self.encoding.outputs) + 1
        matrices = (w for w in self.parameters() if w.requires_grad and w.ndim == 2)
        return [w for w in matrices if id(w) not in tables and len(w) not in output_widths]

    def statistics(self) -> list[Tensor]:
        return [own.data for name, own in self.module.named_buffers() if name in self._statistics]

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        """All that the module remembers, which is more than its own `state_dict` tells."""
        return {PREFIX + name: torch.from_numpy(a) for name, a in self._state.dump().items()}

    def load_state_dict(self, tensors: Mapping[str, Tensor]) -> None:  # type: ignore[override]
        arrays = self._state.renamed(
            {name.removeprefix(PREFIX): t.numpy() for name, t in tensors.items()}
        )
        weights = ((plain_name(name), as_array(w)) for name, w in self.module.named_parameters())
        if all(name in arrays and arrays[name].shape == own.shape for name, own in weights):
            self._state.load(arrays)
        else:  # torch knows the names that hooks give, and tells what does not fit.
            super().load_state_dict(tensors)

    @cached_property
    def _graph(self) -> ModuleGraph:
        """Checked and exported once, which is slow. Later saves put new weights in it."""
        return ModuleGraph(self.module, self.encoding.game, self.encoding.features, self.history)

    def saved_agent(
        self, temperature: float, epsilon: float, steps: int, config: Mapping[str, Any]
    ) -> Graph:
        graph = self._graph
        if not all(weight.isfinite().all() for weight in self.parameters() if weight.requires_grad):
            raise DivergenceError
        content = graph.to_bytes(
            self.module, temperature, epsilon, self._state, steps=steps, config=config
        )
        return Graph(self.encoding.game, content, steps, config, temperature, epsilon)

    def player(self, saved: SavedAgent, name: str) -> Agent:
        """Torch on compiled features is several times as fast as the graph."""
        assert isinstance(saved, Graph)
        with borrowed(self.module):
            self._state.load(weights_of(saved.content), extra=False)
            twin = take_twin(self.module.eval(), self._samples)
        if twin is None:
            return saved.agent(name)
        return _ModuleAgent(twin, self.encoding, self.history, saved, name)

    def start_from(self, graph: Graph) -> None:
        """Take the weights of a graph of the same module, which it must then play like."""
        self._state.load(_grown(weights_of(graph.content), self._state))
        twin = self.saved_agent(graph.temperature, graph.epsilon, 0, {})
        if not _plays_alike(graph.agent("init"), twin.agent("the model")):
            raise ConfigError(
                "init: with its weights, this module does not play as that agent does; "
                "give the module that it was trained with"
            )


class _ModuleAgent(Agent):
    """Plays as the graph `saved` does, with a module that has its weights."""

    thread_safe = False

    def __init__(
        self, module: nn.Module, encoding: Encoding, history: int, saved: Graph, name: str
    ) -> None:
        super().__init__(encoding.game, name, seed=0)
        self.module, self.encoding, self.history, self.saved = module, encoding, history, saved

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self.decide_once(Turns(observations, masks))

    @torch.no_grad()
    def decide(self, turns: Turns) -> Actions:
        count, rng = len(turns.masks), np.random.default_rng(self.rng["random"])
        self.rng["random"] = rng.integers(2**63)
        inputs = np.empty((count, len(self.encoding.inputs)), np.int8)
        masks = np.empty_like(turns.masks)
        moves = self.encoding.encode(turns.observations, turns.masks, inputs, masks)
        rows, actions, logits, _ = _predict(self.module, inputs, masks, turns.history)

        noise, is_random = rng.gumbel(size=len(rows)), rng.random(count) < self.saved.epsilon
        sampled = logits.cpu().numpy() + self.saved.temperature * noise
        scores = np.full(masks.shape, -np.inf)
        scores[rows, actions] = np.where(is_random[rows], noise, sampled)
        return moves[np.arange(count), scores.argmax(axis=1)].astype(np.int64)


def _predict(
    module: nn.Module, inputs: Int8s, masks: Int8s, histories: Int16s | None
) -> Prediction:
    device = device_of(module)
    arguments = [torch.from_numpy(inputs).to(device, torch.float32)]
    if histories is not None and histories.shape[1]:
        arguments.append(torch.from_numpy(histories).to(device, torch.int64))
    logits, values = standard(*call_user_code("the model", module, *arguments))
    rows, actions = legal_actions(masks)
    places = torch.from_numpy(rows * masks.shape[1] + actions).to(device)
    legal_logits = logits.flatten().index_select(0, places)
    return Prediction(rows, actions, legal_logits, values)


def _grown(stored: Arrays, state: ModuleState) -> Arrays:
    """Where a later version of the game has made a tensor longer, its new part is as it was made,
    or in a parameter 0. A parameter that does not fit is left out."""
    arrays, own = state.renamed(stored), state.dump()
    weights = {plain_name(name) for name, _ in state.module.named_parameters()}
    for name in arrays.keys() & own.keys():
        old, new = arrays[name], np.zeros_like(own[name]) if name in weights else own[name]
        if old.ndim == new.ndim and all(map(le, old.shape, new.shape)):
            new[tuple(map(slice, old.shape))] = old
            arrays[name] = new
        elif name in weights:
            del arrays[name]
    return arrays


def _plays_alike(old: OnnxAgent, new: OnnxAgent) -> bool:
    if old.history != new.history:
        return False
    turns = sample_turns(old.game, [old.game.parse_options({})], 4, old.history)
    outputs = (
        agent.outputs(turns.observations, turns.masks, turns.history) for agent in (old, new)
    )
    logits, values = zip(*outputs, strict=True)
    pairs = map(softmax, logits), values
    return all(np.allclose(first, second, atol=1e-3) for first, second in pairs)
