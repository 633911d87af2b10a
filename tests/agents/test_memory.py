"""Agents with a history or a memory, wherever they play."""

import copy

import gymnasium
import numpy as np
import pytest

from vandtia_env import evaluate, load_agent, tournament, vandtia_v0
from vandtia_env.envs.records import Record
from vandtia_env.errors import AgentError


class Diarist:
    """Plays the first legal move, and writes down each of its turns until it is told to forget."""

    history, remembers = 4, True

    def __init__(self, fails_at=None):
        self.open, self.closed, self.fails_at, self.asked = {}, {}, fails_at, 0

    def act(self, observation):
        assert observation["episode"] not in self.closed
        self.open.setdefault(observation["episode"], []).append(observation)
        self.asked += 1
        if self.asked == self.fails_at:
            raise RuntimeError("worn out")
        return observation["action_mask"].argmax()

    def forget(self, episode):
        self.closed[episode] = self.open.pop(episode)


class BatchedDiarist(Diarist):
    batched = True

    def act(self, observation):
        rows = [
            dict(zip(observation, row, strict=True))
            for row in zip(*observation.values(), strict=True)
        ]
        return [Diarist.act(self, row) for row in rows]


def written(turns):
    return [(turn["observation"].tolist(), turn["history"].tolist()) for turn in turns]


@pytest.mark.parametrize("kind", [Diarist, BatchedDiarist])
def test_an_episode_is_every_turn_of_one_seat_with_the_environment_s_history(kind, tmp_path):
    agent, table = kind(), {"players": 3, "max_moves": 120}
    evaluate(agent, game="vandtia", games=6, records=tmp_path, **table)
    expected = []
    for record in map(Record.load, tmp_path.iterdir()):
        env, turns = vandtia_v0.env(history=4, **table), []
        env.reset(options={"position": record.start})
        for move in record.moves:
            if env.agent_selection == f"player_{record.agents.index(kind.__name__)}":
                turns.append(env.last()[0])
            env.step(vandtia_v0.MOVES.index(move))
        expected.append(written(turns))
    assert not agent.open
    assert sorted(map(written, agent.closed.values())) == sorted(expected)
    assert any(t["action_mask"].sum() == 1 for turns in agent.closed.values() for t in turns[1:])


def test_remembering_does_not_change_a_result(game):
    class Forgetful:
        def act(self, observation):
            return observation["action_mask"].argmax()

    table = {"game": game, "games": 8, "max_moves": 150}
    rival = load_agent("champion", game=game, temperature=0)
    one, other = (evaluate(agent, rival, **table) for agent in (Diarist(), Forgetful()))
    assert (one.win_rate, one.mean_length) == (other.win_rate, other.mean_length)


def test_one_agent_in_several_seats_has_an_episode_for_each():
    agent = Diarist()
    tournament({"a": agent, "b": agent}, game="vandatta", players=3, games=3, max_moves=60)
    assert (len(agent.open), len(agent.closed)) == (0, 2 * 3 * 3)


def test_a_match_that_fails_is_forgotten():
    agent = Diarist(fails_at=30)
    with pytest.raises(RuntimeError, match="worn out"):
        evaluate(agent, game="vandtia", games=6)
    assert (len(agent.open), len(agent.closed)) == (0, 6)


def play_on(env, info, steps):
    for _ in range(steps):
        *_, info = env.step(info["action_mask"].argmax(axis=-1))
    return info


@pytest.mark.parametrize("games", [None, 3])
def test_an_opponent_forgets_at_a_reset_and_at_the_close(games):
    agent, name = Diarist(), "vandtia_env/Vandtia-v0"
    if games:
        env = gymnasium.make_vec(name, games, opponents=agent, skip_forced=True)
    else:
        env = gymnasium.make(name, opponents=agent)
    for resets in range(2):
        play_on(env, env.reset(seed=resets)[1], 8)
        assert (len(agent.open), len(agent.closed)) == (games or 1, resets * (games or 1))
    env.close()
    env.close()
    assert not agent.open
    assert all(turns[-1]["history"].any() for turns in agent.closed.values())


def test_an_opponent_forgets_as_soon_as_the_game_ends():
    agent = Diarist()
    env = gymnasium.make("vandtia_env/Vandtia-v0", opponents=agent, max_moves=20)
    _, info = env.reset(seed=0)
    while info["action_mask"].any():
        info = play_on(env, info, 1)
    assert (len(agent.open), len(agent.closed)) == (0, 1)


def test_a_copy_of_an_environment_goes_on_with_the_copied_memory():
    env = gymnasium.make("vandtia_env/Vandtia-v0", opponents=(agent := Diarist()))
    info = play_on(env, env.reset(seed=0)[1], 5)
    twin, twins_agent = copy.deepcopy((env, agent))
    play_on(twin, info, 5)
    assert twins_agent.open.keys() == agent.open.keys()
    assert twins_agent.asked > agent.asked
    twin.close()
    assert (len(twins_agent.open), len(agent.open)) == (0, 1)


def test_act_passes_on_what_it_is_given_and_names_what_is_missing():
    agent = load_agent(diarist := Diarist(), game="vandtia")
    seen = vandtia_v0.batch(1, seed=0).reset()
    plain = {"observation": seen.observation[0], "action_mask": seen.action_mask[0]}
    events = np.arange(30).reshape(6, 5)
    agent.act(plain | {"history": events, "episode": 7})
    assert np.array_equal(diarist.open[7][0]["history"], events[2:])
    for more, cause in [
        ({"episode": 7}, "history=4"),
        ({"episode": 7, "history": events[:3]}, "history=4"),
        ({"episode": 7, "history": events / 30}, "whole numbers"),
        ({"history": events}, "needs an 'episode'"),
    ]:
        with pytest.raises(AgentError, match=cause):
            agent.act(plain | more)
