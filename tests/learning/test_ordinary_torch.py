"""What a user's torch module may hold and do. An export is slow, so each module has many traits."""

import signal
import threading
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from runs import at_step, situations, tiny, weights
from torch import nn
from torch.nn.utils import parametrizations, rnn
from torch.utils.checkpoint import checkpoint

from vandtia_env import Features, export, load_agent, train, vandatta_v0
from vandtia_env.errors import InputError
from vandtia_env.graphs.modules import export_module
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::FutureWarning")]

SIZES = Features("vandatta").size, len(vandatta_v0.MOVES)
FOLDER = Path(__file__).parent.name.join("//").encode()
SMALL = tiny(
    game="vandatta",
    steps=900,
    ppo={"games": 16, "rollout": 16},
    network={"temperature": 1, "epsilon": 0},
)


class Answer(NamedTuple):
    logits: torch.Tensor
    value: torch.Tensor


class Normaliser:
    def __init__(self):
        self.count, self.mean, self.calls = 1.0, torch.zeros(8), np.zeros(1)

    def update(self, mean):
        self.count += 1
        self.calls += 1
        self.mean = self.mean + (mean - self.mean) / (self.count + self.calls.item())


class Noise(nn.Module):
    """Its state can be reached only as extra state."""

    def __init__(self):
        super().__init__()
        self.generator = torch.Generator().manual_seed(0)

    def forward(self, x):
        return x + torch.rand(8, generator=self.generator) if self.training else x

    def get_extra_state(self):
        return {"generator": self.generator.get_state(), "kind": "uniform"}

    def set_extra_state(self, state):
        self.generator.set_state(state["generator"])


class Everything(nn.Module):
    history = 2

    def __init__(self, inputs, actions):
        super().__init__()
        self.first, self.norm, self.noise = nn.LazyLinear(8), nn.LazyBatchNorm1d(), Noise()
        self.moves = nn.Embedding(actions + 1, 8, sparse=True)
        self.old = nn.utils.weight_norm(nn.Linear(8, 8))
        self.new = parametrizations.orthogonal(nn.Linear(8, 8))
        self.policy = torch.compile(nn.Linear(8, actions), backend="eager")
        self.critic, self.tied, self.for_learning = (nn.Linear(8, 1) for _ in range(3))
        self.tied.weight = self.critic.weight
        self.turned = nn.Parameter(torch.rand(2, 2, 8).permute(2, 1, 0))
        self.narrow = nn.Parameter(torch.rand(8).bfloat16())
        self.banned = nn.Parameter(torch.zeros(actions), requires_grad=False)
        self.banned[::5] = -torch.inf
        for name in ("x", "logits", "value", "linear", "add"):
            self.register_buffer(name, torch.rand(8))
        self.register_buffer("mean", torch.zeros(8).double(), persistent=False)
        self.register_buffer("updates", torch.tensor(0))
        self.register_buffer("latest", None)
        self.normaliser, self.lock = Normaliser(), threading.Lock()
        self.first.register_forward_hook(lambda _, __, out: out * self.x)

    def forward(self, x, history):
        x /= 10
        history[..., 2] //= 2
        hidden = self.noise(self.norm(self.first(x)))
        if self.training:
            mean = hidden.detach().mean(0)
            self.mean, self.latest = 0.9 * self.mean + 0.1 * mean, mean
            self.updates += 1
            self.normaliser.update(mean)
            hidden = hidden + self.for_learning(hidden)
        hidden = hidden - hidden.mean(1, keepdim=True) - self.mean.float() - self.normaliser.mean
        hidden = hidden + self.logits * self.value + self.linear * self.add + self.updates / 100
        hidden = hidden + self.moves(history[..., 2]).sum(1) + self.turned.sum((1, 2)) * self.narrow
        self.seen = hidden = checkpoint(self.new, self.old(hidden), use_reentrant=False).tanh()
        value = self.critic(hidden) + self.tied(hidden)
        return Answer(self.policy(hidden) + self.banned, value.squeeze().double())


def assert_plays_as(path, module, history=0, tolerance=1e-4):
    seen = situations(vandatta_v0, history=history)
    encoded = Features("vandatta").encode(seen.observation, seen.action_mask)
    inputs = [torch.from_numpy(encoded.features).float()]
    inputs += [torch.from_numpy(seen.history).long()] if history else []
    with torch.no_grad():
        logits, value = (part.float() for part in module.eval()(*inputs))
    legal = logits.clamp(min=-1e9).masked_fill(torch.from_numpy(encoded.mask == 0), -torch.inf)
    wanted = np.take_along_axis(legal.softmax(1).numpy(), encoded.actions, 1) * seen.action_mask
    found = load_agent(path, game="vandatta").assess(seen)
    np.testing.assert_allclose(found[0], wanted, atol=tolerance)
    np.testing.assert_allclose(found[1], value.ravel(), atol=tolerance)


def test_a_module_with_everything_trains_resumes_and_serves_as_init(tmp_path):
    config, made = SMALL.replace(opponents={"self": 1, "pool": 1}, pool={"every": 300}), []

    def make(*sizes):
        made.append(Everything(*sizes))
        return made[-1]

    def keep(*_):
        (tmp_path / "last.onnx").write_bytes((tmp_path / "whole" / "agent.onnx").read_bytes())

    train(config, tmp_path / "whole", model=make, on_progress=keep)
    assert_plays_as(tmp_path / "last.onnx", made[0], history=2)
    assert FOLDER not in (tmp_path / "last.onnx").read_bytes()

    interrupt = at_step(2, lambda: signal.raise_signal(signal.SIGINT))
    assert train(config, tmp_path / "broken", model=make, on_progress=interrupt).signal
    train(config, tmp_path / "broken", model=make, resume=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")

    still = {"learning_rate": 1e-30, "muon_rate": 1e-30}
    second = SMALL.replace(init=str(tmp_path / "last.onnx"), seed=5, steps=1, ppo=still)
    train(second, tmp_path / "second", model=make)
    assert made[-1].for_learning.weight.equal(made[0].for_learning.weight)
    assert made[-1].normaliser.count > made[0].normaliser.count


class Cooling(nn.Linear):
    """A plain number changes how it plays, and its hook would tie a copy to it."""

    def __init__(self, inputs, actions):
        super().__init__(inputs, actions + 1)
        self.sharpness, self.history = 0.01, []
        self.register_forward_pre_hook(lambda _, inputs: inputs[0] * self.sharpness)

    def forward(self, x):
        out = super().forward(x)
        return [out[:, 1:], out[:, 0]]


def test_each_saved_agent_and_its_player_keep_the_numbers_of_their_time(tmp_path):
    module = Cooling(*SIZES)
    learner = SelfPlay(SMALL.replace(network={"module": lambda *_: module}), ProcessGroup())
    early = learner.saved_agent(0.0, 0.0, {})
    player, seen = learner.player(early, "early"), situations(vandatta_v0)
    module.sharpness = -1.0
    assert np.array_equal(player.act(seen), early.agent("graph").act(seen))
    (tmp_path / "late.onnx").write_bytes(learner.saved_agent(1.0, 0.0, {}).content)
    assert_plays_as(tmp_path / "late.onnx", module)


class Small(nn.Module):
    history = 2

    def __init__(self, inputs, actions, step):
        super().__init__()
        self.first, self.last = nn.Linear(inputs, 5), nn.Linear(5, actions + 1)
        self.step, self.layer, self.window = step, nn.Linear(5, 5), deque()
        self.register_buffer("calls", torch.tensor(0.0))

    def forward(self, x, history):
        out = self.last(self.step(self, self.first(x / 10), history))
        return out[:, 1:], out[:, 0]


def test_exporting_leaves_the_module_as_it_was_and_tells_no_folders(tmp_path):
    def step(self, hidden, _):
        self.calls += 1
        self.latest = hidden
        hidden = torch.cond(hidden.sum() > -1e9, self.layer, torch.neg, (hidden,))
        with torch.autocast("cpu"):
            return self.layer(hidden.view(len(hidden), -1)).float()

    inner = Small(*SIZES, step)
    inner.first.eval().compile(backend="eager")
    inner.last.bias.grad = gradient = torch.ones(SIZES[1] + 1)
    module = nn.DataParallel(inner).cpu()
    before = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    random = torch.get_rng_state()
    export_module(module, tmp_path / "a.onnx", game="vandatta")
    assert all(tensor.equal(before[name]) for name, tensor in module.state_dict().items())
    assert (inner.training, inner.first.training, hasattr(inner, "latest")) == (True, False, False)
    assert inner.last.bias.grad is gradient
    assert torch.get_rng_state().equal(random)
    assert FOLDER not in (tmp_path / "a.onnx").read_bytes()
    assert_plays_as(tmp_path / "a.onnx", inner, history=2, tolerance=0.02)


def test_a_copy_of_a_graph_tells_no_folders(tmp_path):
    theirs = nn.Linear(vandatta_v0.LAYOUT.size, SIZES[1]).eval()
    names = {"input_names": ["observation"], "output_names": ["logits"]}
    program = torch.onnx.export(theirs, (torch.ones(1, theirs.in_features),), dynamo=True, **names)
    program.save(tmp_path / "theirs.onnx", external_data=False)
    export(tmp_path / "theirs.onnx", tmp_path / "copy.onnx", game="vandatta", games=2)
    assert b"linear.py" in (tmp_path / "theirs.onnx").read_bytes()
    assert b"linear.py" not in (tmp_path / "copy.onnx").read_bytes()


def test_a_lazy_layer_that_has_never_run_is_not_exported(tmp_path):
    with pytest.raises(InputError, match=r"lazy first\.weight has never run"):
        export_module(Everything(*SIZES), tmp_path / "a.onnx", game="vandatta")


def packs(self, hidden, history):
    lengths = (history[..., 0] > 0).sum(1).clamp(min=1)
    return hidden + rnn.pack_padded_sequence(history.float(), lengths, True, False).data.mean()


def remembers(self, hidden, _):
    self.window.extend([1] * self.training)
    return hidden + len(self.window)


def grows(self, hidden, _):
    if self.training:
        self.late = nn.Linear(5, 5)
    return hidden


@pytest.mark.parametrize(
    ("step", "cause", "line"),
    [
        (packs, "packed sequence", "self.step"),
        (lambda _, h, __: h if h.sum() > 0 else -h, "depends on a tensor's values", "h.sum()"),
        (lambda _, h, __: nn.functional.dropout(h), "random numbers", "self.step"),
        (lambda _, h, __: h if h.shape[0] > 1 else -h, "batch of 1,", "def forward"),
        (lambda _, h, __: h + torch.special.bessel_j0(h.detach()), "bessel_j0", "self.step"),
        (lambda _, h, __: h.squeeze().softmax(1), "one row in eval mode", "squeeze"),
        (lambda s, h, _: h.nothing if s.training else h, "train mode", "h.nothing"),
        (lambda _, h, __: h.sigmoid().mul_(2), "backward failed.*inplace", "sigmoid"),
        (lambda _, h, __: (0 * h).sqrt(), "gradient of .* is NaN", "sqrt"),
        (remembers, "Keep what it remembers in a buffer", "def forward"),
        (grows, r"late\.weight as it learns", "def forward"),
    ],
)
def test_what_cannot_work_is_refused_first_with_the_users_line(step, cause, line, tmp_path):
    with pytest.raises(InputError, match=cause) as refusal:
        train(SMALL, tmp_path / "run", model=lambda *sizes: Small(*sizes, step))
    assert line in str(refusal.value).rpartition(__file__)[2]
    assert not (tmp_path / "run").exists()
