"""The Gymnasium vector environment. `./run test --all` repeats these on RLlib's older Gymnasium."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, NormalizeObservation, RecordEpisodeStatistics

from vandtia_env import load_agent
from vandtia_env.agents.base import ScriptedAgent
from vandtia_env.envs.masked import MaskInObservation
from vandtia_env.errors import IllegalMoveError, NotResetError, OptionError

MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


@pytest.fixture
def make(game):
    def make_vec(num_envs=16, **options):
        name = f"vandtia_env/{game.capitalize()}-v0"
        return gymnasium.make_vec(name, num_envs, **{"illegal": "raise"} | options)

    return make_vec


def steps(envs, game, count, seed=0):
    """What each step returns when `greedy` plays. A game with no legal move gets nonsense."""
    agent = load_agent("greedy", game=game, seed=0)
    observations, infos = envs.reset(seed=seed)
    for _ in range(count):
        asks = infos["action_mask"].any(axis=1)
        actions = np.full(envs.num_envs, -7)
        seen = {"observation": observations[asks], "action_mask": infos["action_mask"][asks]}
        actions[asks] = agent.act(seen)
        result = observations, _, _, _, infos = envs.step(actions)
        yield result


@pytest.mark.parametrize("mode", MODES)
def test_one_native_game_is_the_gymnasium_environment(make, module, game, mode):
    """Step for step, with the same keys in the infos as Gymnasium's own vector class gives."""

    class FirstLegal:
        def act(self, observation):
            return observation["action_mask"].argmax()

    options = {"players": 3, "seat": 1, "opponents": FirstLegal(), "max_moves": 150}
    native = make(1, autoreset_mode=mode, **options)
    stock = make(1, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    assert native.metadata["autoreset_mode"] == mode
    assert native.observation_space == stock.observation_space
    assert native.action_space == stock.action_space

    endings = 0
    for ours, theirs in zip(steps(native, game, 300), steps(stock, game, 300), strict=True):
        if "final_obs" in theirs[4]:
            np.testing.assert_equal(ours[4].pop("final_obs")[0], theirs[4].pop("final_obs")[0])
        np.testing.assert_equal(ours, theirs)
        endings += ours[2][0] | ours[3][0]
    assert endings >= 3


def test_next_step_mode_shows_the_ending_then_ignores_an_action(make, game):
    had_ended, endings = np.zeros(16, bool), 0
    for _, rewards, terminated, truncated, infos in steps(make(), game, 150):
        ended = terminated | truncated
        assert (infos["action_mask"].any(axis=1) == ~ended).all()
        assert not (ended & had_ended).any()
        assert not rewards[had_ended].any()
        had_ended, endings = ended, endings + ended.sum()
    assert endings > 16


def test_same_step_mode_keeps_the_learners_own_last_view(make, module, game):
    envs, losses = make(autoreset_mode="same_step", players=3), 0
    for observations, rewards, terminated, _, infos in steps(envs, game, 150):
        assert observations in envs.observation_space
        assert (envs.action_masks() == infos["action_mask"]).all()
        assert infos["action_mask"].any(axis=1).all()
        for row in np.flatnonzero(terminated):
            last = module.LAYOUT.decode(infos["final_obs"][row])
            assert last["seat"] == infos["final_info"]["seat"][row]
            me = last["seats"][0]
            has_cards = me["hand_size"] or me.get("down_size")
            assert rewards[row] == (-0.5 if has_cards else 1)
            losses += bool(has_cards)
    assert losses > 10


def test_with_autoreset_disabled_the_caller_deals_the_ended_games(make, game):
    envs = make(autoreset_mode=AutoresetMode.DISABLED)
    before, _, ended, _, _ = next(step for step in steps(envs, game, 100) if step[2].any())
    with pytest.raises(IllegalMoveError, match="reset_mask"):
        envs.step(envs.action_masks().argmax(axis=1))
    after, infos = envs.reset(options={"reset_mask": ended})
    assert ((before != after).any(axis=1) == ended).all()
    envs.step(infos["action_mask"].argmax(axis=1))


def test_a_seed_fixes_everything_and_arrays_are_fresh(make, game):
    envs = make(opponents="random")
    first, again, other = (list(steps(envs, game, 40, seed)) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first[0][0], other[0][0])
    assert not np.array_equal(first[0][0], first[1][0])
    assert not np.array_equal(first[0][4]["action_mask"], first[1][4]["action_mask"])


def test_listed_opponents_sit_in_order_after_a_drawn_seat(make, module, game):
    class Witness:
        batched = True

        def __init__(self):
            self.seats = set()

        def act(self, observation):
            self.seats |= set(observation["observation"][:, module.LAYOUT.table.seat].tolist())
            return observation["action_mask"].argmax(axis=1)

    learners = set()
    for seed in range(12):
        left, right = Witness(), Witness()
        envs = make(1, players=3, opponents=[left, right])
        results = steps(envs, game, 9, seed)
        seat = next(infos for *_, infos in results if left.seats and right.seats)["seat"][0]
        assert (left.seats, right.seats) == ({(seat + 1) % 3}, {(seat + 2) % 3})
        learners.add(seat)
    assert learners == {0, 1, 2}


def test_skip_forced_asks_for_a_forced_move_only_at_the_start(make, game):
    def forced_share(skips):
        results = steps(make(skip_forced=skips, autoreset_mode="SameStep"), game, 60)
        going_on = (info["action_mask"][~(a | b)] for _, _, a, b, info in results)
        return np.mean(np.concatenate(list(going_on)).sum(axis=1) == 1)

    assert forced_share(True) == 0 < forced_share(False)


def test_an_illegal_action_raises_and_moves_no_game_or_forfeits(make):
    strict, lenient = make(4, players=3), make(4, players=3, illegal="forfeit")
    lenient.reset(seed=0)
    masks = strict.reset(seed=0)[1]["action_mask"]
    actions = masks.argmax(axis=1)
    actions[2] = masks[2].argmin()
    with pytest.raises(IllegalMoveError, match="game 2"):
        strict.step(actions)
    with pytest.raises(IllegalMoveError, match="4 integers"):
        strict.step(actions[:3])
    assert (strict.action_masks() == masks).all()
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, terminated, _, infos = lenient.step(actions)
    assert rewards.tolist() == [0, 0, -1, 0]
    assert terminated.tolist() == infos["illegal"].tolist() == [False, False, True, False]


def test_gymnasiums_wrappers_take_it(make, game):
    envs = RecordEpisodeStatistics(make(players=2))
    for _ in steps(envs, game, 150):
        pass
    assert set(envs.return_queue) == {-1, 1}
    _, infos = DictInfoToList(NormalizeObservation(make())).reset(seed=0)
    assert infos[3]["action_mask"].any()


def test_what_it_cannot_do_is_refused(make):
    with pytest.raises(OptionError, match="NextStep, SameStep"):
        make(autoreset_mode="often")
    with pytest.raises(OptionError, match="16 booleans"):
        make().reset(options={"reset_mask": [1, 0]})
    with pytest.raises(NotResetError):
        make(2).reset(options={"reset_mask": [True, False]})
    with pytest.raises(OptionError, match="sync"):
        make(render_mode="ansi")
    with pytest.raises(OptionError, match="position"):
        make().reset(options={"position": {}})
    with pytest.raises(OptionError, match="num_envs"):
        make(0)
    with pytest.raises(OptionError, match="seat"):
        make(players=3, seat=3)
    with pytest.raises(NotResetError):
        make(2).step([0, 0])


def test_the_mask_can_travel_in_the_observation(game):
    name = f"vandtia_env/{game.capitalize()}-v0"
    env = MaskInObservation(gymnasium.make(name, illegal="raise"))
    agent, ended = load_agent("greedy", game=game, seed=0), False
    observation, info = env.reset(seed=0)
    while not ended:
        observation, _, ended, _, info = env.step(agent.act(observation))
        assert observation in env.observation_space
        np.testing.assert_equal(observation["action_mask"], info["action_mask"])


@pytest.mark.parametrize("options", [{}, {"skip_forced": True, "history": 4}])
def test_a_scripted_opponent_plays_in_compiled_code_as_it_does_from_python(make, game, options):
    class AskedFromPython(ScriptedAgent):
        pass

    results = []
    for kind in (ScriptedAgent, AskedFromPython):
        envs = make(opponents=kind(game, "greedy", 0), players=4, max_moves=80, **options)
        envs.reset(seed=0)
        results.append([envs.step(envs.action_masks().argmax(axis=1)) for _ in range(50)])
    np.testing.assert_equal(*results)
