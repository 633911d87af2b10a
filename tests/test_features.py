"""The public features."""

import pickle

import numpy as np
import pytest

from vandtia_env import load_agent, vandatta_v0, vandtia_v0
from vandtia_env.agents.features import Features
from vandtia_env.errors import InputError


@pytest.fixture
def seen(module):
    games = module.batch(64, seed=1, players=3)
    result = games.reset()
    for _ in range(30):
        result = games.step(games.sample())
    return result


def test_a_network_on_the_features_is_the_champion(game, seen):
    champion = load_agent("champion:1", game=game)
    network, encoded = champion.network, Features(game).encode(seen.observation, seen.action_mask)
    column, floor, span = network.inputs.T
    x = np.clip(encoded.features[:, column] - floor, 0, span)
    for weight, bias in network.hidden:
        x = np.maximum(x @ weight.T + bias, 0)
    logits = np.where(encoded.mask, x @ network.policy.weight.T + network.policy.bias, -np.inf)
    probabilities = champion.assess(seen)[0]
    chosen = probabilities[np.arange(64), encoded.to_moves(logits.argmax(axis=1))]
    assert chosen == pytest.approx(probabilities.max(axis=1), abs=1e-4)


def test_actions_and_legal_moves_match_one_to_one(game, seen):
    features = pickle.loads(pickle.dumps(Features(game)))
    encoded = features.encode(seen.observation.astype(np.float32), seen.action_mask.astype(bool))
    assert ((encoded.features >= 0) & (encoded.features <= features.high)).all()
    for row, mask in enumerate(seen.action_mask):
        legal = np.flatnonzero(mask)
        assert sorted(encoded.moves[row][encoded.mask[row] == 1]) == list(legal)
        assert list(encoded.moves[row][encoded.actions[row][legal]]) == list(legal)
    one = features.encode(seen.observation[5], seen.action_mask[5])
    assert all(np.array_equal(part, whole[5]) for part, whole in zip(one, encoded, strict=True))
    move = int(seen.action_mask[5].argmax())
    assert one.to_moves(one.to_actions(move)) == move


def test_plain_features_change_nothing(game, seen):
    encoded = Features(game, plain=True).encode(seen.observation, seen.action_mask)
    assert np.array_equal(encoded.features, seen.observation)
    first = seen.action_mask.argmax(axis=1)
    assert np.array_equal(encoded.to_moves(first), first)


def test_what_is_no_observation_is_refused(module, game, seen):
    encode, other = Features(game).encode, vandtia_v0 if module is vandatta_v0 else vandatta_v0
    for wrong in (
        seen.observation / module.LAYOUT.high,
        seen.observation + 256.0,
        -seen.observation,
        np.full(module.LAYOUT.size, np.nan),
        other.batch(2, seed=0).reset().observation,
        seen.observation[None],
        "cards",
        [[1], [1, 2]],
    ):
        with pytest.raises(InputError):
            encode(wrong)
    with pytest.raises(InputError, match="mask"):
        encode(seen.observation, seen.action_mask[:3])
    with pytest.raises(InputError, match="rules out"):
        encode(seen.observation, np.ones_like(seen.action_mask))


def test_an_illegal_action_has_no_move(game, seen):
    encoded = Features(game).encode(seen.observation[0], seen.action_mask[0])
    for action in (int(encoded.mask.argmin()), -1, 10_000):
        with pytest.raises(InputError, match=f"the action {action} is not legal"):
            encoded.to_moves(action)
