"""A user's own `torch.nn.Module` as the policy. It is saved as an ONNX graph."""

import copy
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from operator import le
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.loading import SavedAgent
from vandtia_env.agents.onnx_agent import Graph, OnnxAgent
from vandtia_env.arena.collecting import sample_turns
from vandtia_env.engine.game import Game
from vandtia_env.errors import ConfigError, InputError, brief
from vandtia_env.graphs import module_state
from vandtia_env.graphs.module_calls import ROWS, Samples, refusal, stack_of, standard
from vandtia_env.graphs.modules import PREFIX, ModuleGraph, weights_of
from vandtia_env.learning.inputs import whole_encoding
from vandtia_env.learning.learner import DivergenceError
from vandtia_env.learning.machine import seeded
from vandtia_env.learning.models.policy import Policy, Prediction, Predictor, legal_actions
from vandtia_env.support.arrays import Actions, Int8s, Int16s, Tensors
from vandtia_env.support.user_code import call_user_code, run_or_report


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
            self.module, self._samples = module, Samples(module, game, features)
            self.history = self._samples.history
            _wake(module, self._samples)
            self._state = module_state.ModuleState(module)
            self._statistics = _rehearse(self._state, self._samples, fewest_rows)

    def move_to(self, device: torch.device) -> None:
        """With the tensors among its plain attributes, which torch leaves behind."""
        super().move_to(device)
        for tensor in module_state.tensors_of(self.module).values():
            if tensor.device != device:
                tensor.data = tensor.data.to(device)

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
        weights = (
            (module_state.plain_name(name), module_state.as_array(w))
            for name, w in self.module.named_parameters()
        )
        if all(name in arrays and arrays[name].shape == own.shape for name, own in weights):
            self._state.load(arrays)
        else:  # torch knows the names that hooks give, and tells what does not fit.
            super().load_state_dict(tensors)

    @cached_property
    def _graph(self) -> ModuleGraph:
        """Checked and exported once, which is slow. Later saves put new weights in it."""
        return ModuleGraph(self.module, self._samples)

    def saved_agent(self, **details: Any) -> Graph:
        graph = self._graph
        if not all(weight.isfinite().all() for weight in self.parameters() if weight.requires_grad):
            raise DivergenceError
        with module_state.borrowed(self.module):
            self.module.eval()
            state = self._state.dump()
        return Graph(graph.to_bytes(state, **details), "the network's graph", self.encoding.game)

    def player(self, saved: SavedAgent, name: str) -> Agent:
        """Torch on compiled features is several times as fast as the graph."""
        assert isinstance(saved, Graph)
        with module_state.borrowed(self.module):
            self._state.load(weights_of(saved.content), extra=False)
            twin = _take_twin(self.module.eval(), self._samples)
        return saved.agent(name) if twin is None else _ModuleAgent(twin, self, saved, name)

    def start_from(self, graph: Graph) -> None:
        """Take the weights of a graph of the same module, which it must then play like."""
        self._state.load(_grown(weights_of(graph.content), self._state))
        twin = self.saved_agent(temperature=graph.temperature, epsilon=graph.epsilon)
        if not _plays_alike(graph.agent("init"), twin.agent("the model")):
            raise ConfigError(
                "init: with its weights, this module does not play as that agent does; "
                "give the module that it was trained with"
            )


class _ModuleAgent(Agent):
    """Plays as the graph `saved` does, with a module that has its weights."""

    thread_safe = False

    def __init__(self, module: nn.Module, policy: Policy, saved: Graph, name: str) -> None:
        super().__init__(saved.game, name, seed=0)
        self.module, self.saved = module, saved
        self.encoding, self.history = policy.encoding, policy.history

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
    device = module_state.device_of(module)
    arguments = [torch.from_numpy(inputs).to(device, torch.float32)]
    if histories is not None and histories.shape[1]:
        arguments.append(torch.from_numpy(histories).to(device, torch.int64))
    logits, values = call_user_code("the model", module, *arguments)
    rows, actions = legal_actions(masks)
    places = torch.from_numpy(rows * masks.shape[1] + actions).to(device)
    legal_logits = logits.flatten().index_select(0, places)
    return Prediction(rows, actions, *standard(legal_logits, values))


def _grown(stored: Tensors, state: module_state.ModuleState) -> Tensors:
    """Where a later version of the game has made a tensor longer, its new part is as it was made,
    or in a parameter 0. A parameter that does not fit is left out."""
    arrays, own = state.renamed(stored), state.dump()
    weights = {module_state.plain_name(name) for name, _ in state.module.named_parameters()}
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
    seen = {"observation": turns.observations, "action_mask": turns.masks, "history": turns.history}
    pairs = zip(old.assess(seen), new.assess(seen), strict=True)
    return all(np.allclose(first, second, atol=1e-3) for first, second in pairs)


@torch.no_grad()
def _wake(module: nn.Module, samples: Samples) -> None:
    """Make the first call, in which lazy layers get their weights."""
    with suppress(ConfigError):  # The rehearsal tells of faults in what it returns.
        samples.outputs(module.eval())
        if module_state.lazy_names(module):
            samples.outputs(module.train())
    module.train()
    if not any(weight.requires_grad for weight in module.parameters()):
        raise ConfigError("the model has no parameters to train")
    if names := module_state.lazy_names(module):
        raise refusal(module, f"the network never uses its lazy {names[0]}, so that has no size")


def _rehearse(state: module_state.ModuleState, samples: Samples, fewest_rows: int) -> set[str]:
    """Play, learn and resume, and leave the module as it was. A minibatch may be of `fewest_rows`.

    Returns the names of the buffers in which it keeps statistics.
    """
    module, stored = state.module, state.dump()
    weights = dict(module.named_parameters())
    before = _play(module, samples, ROWS)
    _play(module, samples, 1)
    with module_state.borrowed(module):
        for rows in (ROWS, fewest_rows, ROWS // 2):
            _learn(module.train(), samples, rows)
        for name, weight in module.named_parameters():
            if weight is not weights.get(name):
                cause = f"the network makes its parameter {name} as it learns, so it is not trained"
                raise refusal(module, f"{cause}; make it in __init__")
        learned = state.dump()
        with torch.no_grad():
            samples.finite_outputs(module.eval(), ROWS - 1)
        module.train()
        state.load(stored)
        if not before.allclose(_play(module, samples, ROWS), 1e-4, 1e-4):
            raise refusal(
                module,
                "with the same weights and inputs, the network does not play the same twice. "
                "Keep what it remembers in a buffer, and draw random numbers only in train mode",
            )
    state.load(stored)  # Its extra state may lie outside the module.
    kept = (n for n in stored.keys() & learned.keys() if stored[n].shape == learned[n].shape)
    moved = {name for name in kept if stored[name].tobytes() != learned[name].tobytes()}
    floats = (name for name, buffer in module.named_buffers() if buffer.is_floating_point())
    return {name for name in floats if module_state.plain_name(name) in moved}


@torch.no_grad()
def _take_twin(module: nn.Module, samples: Samples) -> nn.Module | None:
    """A copy of a borrowed module, which is wiped. None unless the copy plays as the module did,
    with no help from it, and is not changed by playing."""
    try:
        wanted = samples.play(*samples.outputs(module))
        twin = module_state.ModuleState(copy.deepcopy(module))
        module_state.wipe(module)
        before = twin.dump()
        found = samples.play(*samples.outputs(twin.module))
    except Exception:
        return None
    is_same = found.allclose(wanted, 1e-4, 1e-4) and _contents(before) == _contents(twin.dump())
    return twin.module if is_same else None


def _contents(arrays: Tensors) -> dict[str, bytes]:
    return {name: array.tobytes() for name, array in arrays.items()}


@torch.no_grad()
def _play(module: nn.Module, samples: Samples, rows: int) -> Tensor:
    """With the same random numbers each time: the export tells which line draws them."""
    with module_state.borrowed(module), seeded(0, module_state.device_of(module)):
        return samples.play(*samples.finite_outputs(module.eval(), rows))


def _learn(module: nn.Module, samples: Samples, rows: int) -> None:
    try:
        _backward(module, samples, rows)
    except InputError:
        raise
    except Exception as fault:
        # In anomaly mode, a warning tells the line in forward.
        with (
            warnings.catch_warnings(record=True, action="always") as told,
            torch.autograd.set_detect_anomaly(True),
            suppress(Exception),
        ):
            _backward(module, samples, rows)
        stack = "".join(str(warning.message) for warning in told).rpartition(__file__)[2]
        cause = f"the network's backward failed: {str(fault).partition('Hint:')[0].strip()}"
        raise refusal(module, cause, stack + stack_of(fault)) from fault


def _backward(module: nn.Module, samples: Samples, rows: int) -> None:
    logits, value = samples.finite_outputs(module, rows)
    (logits.logsumexp(1).mean() + value.mean()).backward()
    for name, weight in module.named_parameters():
        if weight.grad is not None and not weight.grad.to_dense().isfinite().all():
            raise ArithmeticError(f"the gradient of {name} is NaN or infinite")
