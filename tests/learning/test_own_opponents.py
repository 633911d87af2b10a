"""A user's own agents as a run's opponents."""

import pytest
from runs import tiny

from vandtia_env.learning.run import train

pytestmark = pytest.mark.slow


class Watchful:
    batched, remembers, history = True, True, 5

    def __init__(self):
        self.episodes, self.forgotten, self.forced, self.events = set(), [], 0, 0

    def act(self, observation):
        masks = observation["action_mask"]
        assert observation["history"].shape == (len(masks), 5, 5)
        assert not set(observation["episode"].tolist()) & set(self.forgotten)
        self.episodes.update(observation["episode"].tolist())
        self.forced += (masks.sum(axis=1) == 1).sum()
        self.events += observation["history"].any()
        return masks.argmax(axis=1)

    def forget(self, episode):
        self.forgotten.append(episode)


@pytest.mark.parametrize("algorithm", ["selfplay", "sb3"])
def test_an_opponent_gets_its_history_and_its_episodes(algorithm, tmp_path):
    opponent, yardstick = Watchful(), Watchful()
    config = tiny(
        game="vandatta",
        algorithm=algorithm,
        opponents={"self": 1, opponent: 1},
        evaluation={"against": yardstick},
    )
    train(config, tmp_path)
    train(config.replace(steps=6_000), tmp_path, resume=True)
    for agent in (opponent, yardstick):
        assert agent.forced
        assert agent.events
        assert sorted(agent.forgotten) == sorted(agent.episodes)
