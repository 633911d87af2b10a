"""Training a user's own torch module."""

import signal

import numpy as np
import pytest
import torch
from command_line import run as command
from runs import at_step, saved_steps, situations, tiny, weights, write_config
from torch import nn
from training_scripts import intervals

from vandtia_env import load_agent, vandatta_v0
from vandtia_env.agents.features import Features
from vandtia_env.errors import ConfigError, InputError, RunError
from vandtia_env.learning.config import load_config
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.run import train

pytestmark = pytest.mark.slow

PLAIN = """
from torch import nn
from training_scripts import intervals

class Plain(nn.Linear):
    def __init__(self, inputs, actions):
        super().__init__(inputs, actions + 1)

    def forward(self, x):
        out = super().forward(x / 8)
        return out[:, 1:], out[:, 0]
"""


class Busy(nn.Module):
    """With all that makes a run hard to resume exactly."""

    history = 3

    def __init__(self, inputs, actions):
        super().__init__()
        self.moves = nn.Embedding(actions + 1, 2)
        layers = nn.Linear(inputs + 6, 16), nn.BatchNorm1d(16), nn.Dropout(0.1), nn.ReLU()
        self.body = nn.Sequential(*layers)
        self.policy, self.value = nn.Linear(16, actions), nn.Linear(16, 1)
        self.unused = nn.Linear(2, 2)

    def forward(self, x, history):
        hidden = self.body(torch.cat([x, self.moves(history[..., 2]).flatten(1)], dim=1))
        return self.policy(hidden), self.value(hidden)


def test_it_resumes_exactly_with_history_dropout_and_a_pool(tmp_path):
    config = tiny(game="vandatta", opponents={"self": 1, "pool": 1}, pool={"every": 900})
    unbroken = train(config.replace(snapshots=2), tmp_path / "unbroken", model=Busy)
    interrupt = at_step(3, lambda: signal.raise_signal(signal.SIGINT))
    stopped = train(config, tmp_path / "broken", model=Busy, on_progress=interrupt)
    assert stopped.agent == tmp_path / "broken" / "agent.onnx"
    assert 0 < load_agent(stopped.agent.parent, game="vandatta").steps == stopped.steps

    with pytest.raises(RunError, match=r"cannot change network\.module"):
        train(config, tmp_path / "broken", resume=True)
    refusal = command("train", "--resume", "--out", tmp_path / "broken", status=2).stderr
    assert "your own code (<Busy>)" in refusal
    train(config, tmp_path / "broken", model=Busy, resume=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "unbroken")
    assert len(list((unbroken.agent.parent / "snapshots").glob("*.onnx"))) == 2


@pytest.mark.parametrize("features", [True, False])
def test_it_reads_the_features_or_the_observation_and_each_seats_history(features):
    config = tiny(game="vandatta", network={"module": Busy, "features": features})
    learner, calls = SelfPlay(config, ProcessGroup()), []
    learner.iterate(0.0)
    games = learner.games
    rows = Features("vandatta", plain=not features).encode(games.arrays.observation).features
    history = games.history(games.rows, games.arrays.player, 3)
    learner.policy.module.register_forward_pre_hook(lambda _, inputs: calls.append(inputs))
    learner.iterate(0.0)
    assert np.array_equal(calls[0][0], rows)
    assert np.array_equal(calls[0][1], history)
    assert history.any()


def test_a_named_module_trains_on_workers_and_goes_on_at_a_table_of_the_next_version(here):
    (here / "net.py").write_text(PLAIN)
    flags = [write_config(here, game="vandatta"), "--set", "network.module=net.py:Plain"]
    command("train", *flags, "--out", "first", "--workers", 2)
    assert load_config("first/config.toml").network.module == f"{here / 'net.py'}:Plain"
    assert not saved_steps(here / "first")  # There is no checkpoint beside the graph.

    frozen = ["--steps", 1, "--set", "ppo.learning_rate=1e-30", "--rule", "draws=2"]
    command("train", *flags, *frozen, "--init", "first", "--out", "second")
    old, new = (load_agent(name, game="vandatta") for name in ("first", "second"))
    assert new.game.version == 1
    for found, wanted in zip(*(a.assess(situations(vandatta_v0)) for a in (new, old)), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)

    with pytest.raises(ConfigError, match="give the same module again"):
        train(tiny(game="vandatta", init="first"))
    with pytest.raises(ConfigError, match="give the module that it was trained with"):
        train(tiny(game="vandatta", init="first"), model=Busy)


def test_the_pool_plays_as_the_saved_graph_does():
    learner = SelfPlay(tiny(game="vandatta", network={"module": Busy}), ProcessGroup())
    learner.iterate(0.0)
    saved = learner.saved_agent(0.5, 0.2, {})
    learner.iterate(0.0)
    seen = situations(vandatta_v0, 20, history=3)
    names = "observation", "action_mask", "history"
    many = {name: getattr(seen, name).repeat(2_000, axis=0) for name in names}
    moves = learner.player(saved, "twin").act(many).reshape(20, 2_000)
    shares = (moves[..., None] == np.arange(len(vandatta_v0.MOVES))).mean(axis=1)
    assert shares == pytest.approx(saved.agent("graph").assess(seen)[0], abs=0.04)


def answering(answer):
    class Wrong(nn.Linear):
        def forward(self, x):
            return answer(super().forward(x))

    return Wrong


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: None, "called as make"),
        (lambda inputs, actions: 7, "gave 7, not a torch.nn.Module"),
        (nn.Linear(2, 2), "not the module itself"),
        (nn.Identity, "no parameters"),
        (answering(lambda out: out), r"should return \(logits, value\)"),
        (answering(lambda out: (out[:, 1:], out[:, 0])), "logits should be .* shape"),
        (answering(lambda out: (out, out[:, 0] * torch.nan)), "NaN"),
        (answering(lambda out: (out if out.sum() > 0 else -out, out[:, 0])), "exported"),
    ],
)
def test_a_fault_is_reported_before_anything_is_written(make, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(tiny(), tmp_path / "run", model=make)
    assert not (tmp_path / "run").exists()


def test_the_script_trains_a_gru():
    intervals("recurrent", game="vandatta", steps=1, games=8)
