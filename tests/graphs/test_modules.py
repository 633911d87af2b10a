"""A user's torch module as a graph."""

import kuhn_poker
import numpy as np
import pytest
import torch
from torch import nn

from vandtia_env import evaluate, load_agent, vandatta_v0
from vandtia_env.agents.features import Features
from vandtia_env.agents.onnx_agent import Graph
from vandtia_env.arena.collecting import sample_turns
from vandtia_env.errors import InputError
from vandtia_env.graphs.module_calls import Samples
from vandtia_env.graphs.modules import ModuleGraph, export_module, weights_of

pytestmark = pytest.mark.slow

GAME = vandatta_v0.GAME
ACTIONS = len(GAME.moves)


class Recurrent(nn.Module):
    history = 3

    def __init__(self):
        super().__init__()
        self.register_buffer("scale", torch.tensor(0.1))
        self.moves, self.gru = nn.Embedding(ACTIONS + 1, 4), nn.GRU(4, 6, batch_first=True)
        self.drop, self.head = nn.Dropout(), nn.Linear(Features(GAME).size + 6, ACTIONS + 1)

    def forward(self, x, history):
        memory = self.gru(self.moves(history[..., 2]))[1][0]
        outputs = self.head(self.drop(torch.cat([x * self.scale, memory], dim=1)))
        return outputs[:, :-1], outputs[:, -1]


class Plain(nn.Module):
    def __init__(self, finish=lambda logits: (logits, logits[:, :1])):
        super().__init__()
        self.layer, self.finish = nn.Linear(GAME.layout.size, ACTIONS), finish

    def forward(self, x):
        return self.finish(self.layer(x / 10))


def test_new_weights_reach_the_graph_of_a_recurrent_network_on_the_features():
    trained = Recurrent()
    graph = ModuleGraph(trained, Samples(trained, GAME, features=True))
    trained.load_state_dict(Recurrent().state_dict() | {"scale": torch.tensor(0.2)})
    content = graph.to_bytes({}, steps=5)
    agent = Graph(content, "mine", GAME).agent("mine")
    assert (agent.history, agent.steps, trained.training) == (3, 5, True)
    assert __file__.encode() not in content
    for name, values in trained.state_dict().items():
        assert np.array_equal(weights_of(content)[name], values)

    observations, masks, history, *_ = sample_turns(GAME, [GAME.parse_options({})], 5, history=3)
    encoded = Features(GAME).encode(observations, masks)
    with torch.no_grad():
        logits, values = trained.eval()(
            torch.from_numpy(encoded.features).float(), torch.from_numpy(history).long()
        )
    wanted = logits.masked_fill(torch.from_numpy(encoded.mask == 0), -torch.inf).softmax(1).numpy()
    found = agent.assess({"observation": observations, "action_mask": masks, "history": history})
    assert np.allclose(found[0], np.take_along_axis(wanted, encoded.actions, 1) * masks, atol=1e-5)
    assert np.allclose(found[1], values, atol=1e-5)
    assert evaluate(agent, game=GAME, games=8).games == 8

    trained.scale.fill_(torch.nan)
    with pytest.raises(InputError, match="scale holds NaN"):
        graph.to_bytes({})


def test_a_module_on_the_plain_observation_becomes_a_file(tmp_path):
    module = Plain()
    export_module(module, tmp_path / "a.onnx", game="vandatta", features=False, temperature=0)
    seen = vandatta_v0.batch(20, seed=0).reset()
    logits = module(torch.from_numpy(seen.observation).float())[0].detach().numpy()
    wanted = np.where(seen.action_mask, logits, -np.inf).argmax(axis=1)
    assert np.array_equal(load_agent(tmp_path / "a.onnx", game=GAME).act(seen), wanted)


@pytest.mark.parametrize(
    ("finish", "cause"),
    [
        (lambda z: z, r"should return \(logits, value\)"),
        (lambda z: (z[:, 1:], z[:, 0]), r"logits should be float32 of shape \(64, 68\)"),
        (lambda z: (z, z), "value should be"),
        (lambda z: (z * torch.nan, z[:, 0]), "NaN or infinity as its logits"),
        (lambda z: (z.nothing, z), "AttributeError"),
        (lambda z: (z if z.sum() > 0 else -z, z[:, 0]), "cannot be exported"),
        (lambda z: (z + torch.randn_like(z), z[:, 0]), "does not give what torch gives"),
    ],
)
def test_a_faulty_module_is_refused_with_the_cause(finish, cause, capfd, tmp_path):
    with pytest.raises(InputError, match=cause):
        export_module(Plain(finish), tmp_path / "a.onnx", game=GAME, features=False)
    assert capfd.readouterr() == ("", "")


def test_in_a_game_without_features_a_module_reads_the_observation(tmp_path):
    module = Plain()
    module.layer = nn.Linear(kuhn_poker.LAYOUT.size, len(kuhn_poker.MOVES))
    export_module(module, tmp_path / "a.onnx", game="kuhn")
    assert evaluate(tmp_path / "a.onnx", game="kuhn", games=4).games == 4
