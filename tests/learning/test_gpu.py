"""Training on a real CUDA GPU."""

import numpy as np
import pytest
import torch
from runs import situations, tiny
from torch import nn

from vandtia_env import load_agent, vandatta_v0
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.run import train

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]

ON_GPU = tiny(game="vandatta", device="cuda", opponents={"self": 1, "pool": 1}, pool={"every": 900})


class WithPlainTensors(nn.Linear):
    """`to` moves neither of them."""

    def __init__(self, inputs, actions):
        super().__init__(inputs, actions + 1)
        self.scale, self.kept = torch.full((inputs,), 0.1), {"mean": torch.zeros(inputs)}

    def forward(self, x):
        if self.training:
            self.kept["mean"] = self.kept["mean"].lerp(x.mean(0), 0.1)
        out = super().forward((x - self.kept["mean"]) * self.scale)
        return out[:, 1:], out[:, 0]


def test_the_saved_agent_plays_as_the_network_on_the_gpu_does():
    learner = SelfPlay(ON_GPU.replace(device="auto"), ProcessGroup())
    assert all(learner.iterate(0.0)["kl"] > 0 for _ in range(5))
    encoding, arrays = learner.policy.encoding, learner.games.arrays
    inputs, allowed = learner.rollout.inputs[0], learner.rollout.masks[0]
    moves = encoding.encode(arrays.observation, arrays.action_mask, inputs, allowed)
    with torch.no_grad():
        trained = learner.policy.predictor()(inputs - encoding.usual, allowed, None)
    assert trained.logits.is_cuda
    logits = torch.full(allowed.shape, -np.inf)
    logits[trained.rows, trained.actions] = trained.logits.cpu()
    saved, _ = Checkpoint(encoding.game, learner.policy.export()).agent().assess(arrays)
    found = np.take_along_axis(saved, moves, axis=1) * allowed
    assert found == pytest.approx(logits.softmax(dim=1).numpy(), abs=0.02)  # It is in bfloat16.


@pytest.mark.parametrize(
    ("changes", "model"),
    [({"ppo": {"overlap": True}}, None), ({"algorithm": "sb3"}, None), ({}, WithPlainTensors)],
    ids=["ours", "sb3", "own"],
)
def test_a_run_goes_from_the_gpu_to_the_cpu_and_back(changes, model, tmp_path):
    config, steps = ON_GPU.replace(**changes), [0]
    for stage, device in enumerate(("cuda", "cpu", "cuda")):
        config = config.replace(device=device, steps=4_000 * (stage + 1))
        steps.append(train(config, tmp_path, model=model, resume=stage > 0).steps)
    assert steps == sorted(set(steps))
    probabilities, _ = load_agent(tmp_path, game="vandatta").assess(situations(vandatta_v0))
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_two_workers_share_one_gpu(tmp_path):
    assert train(ON_GPU, tmp_path, workers=2).steps >= ON_GPU.steps
