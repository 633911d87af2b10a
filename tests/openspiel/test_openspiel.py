"""The games in OpenSpiel, and its ISMCTS as an agent."""

import pickle
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import ismcts, mcts

from vandtia_env import evaluate, load_agent, vandtia_v0
from vandtia_env.errors import IllegalMoveError, OptionError, PositionError
from vandtia_env.openspiel import ISMCTSAgent

pytestmark = pytest.mark.filterwarnings("error::numba.NumbaWarning")

TABLES = [
    "vandtia(max_moves=150)",
    "vandtia(players=6,jokers=True,swap=True,stacking=False,play_to_last=True,max_moves=150)",
    "vandatta(max_moves=400)",
    "vandatta(players=2,lappen=manual,deals=2,reward=points,max_moves=400)",
]


def past_chance(state, rng):
    while state.is_chance_node():
        cards, probabilities = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(rng.choice(cards, p=probabilities))
    return state


def seen(state):
    return {"observation": state.observation_tensor(), "action_mask": state.legal_actions_mask()}


def turns(table, seed=0, player="greedy"):
    """One state, each time that a player is to move and at the end."""
    rng, state = np.random.default_rng(seed), pyspiel.load_game(table).new_initial_state()
    agent = load_agent(player, game=table.partition("(")[0], seed=seed)
    while not past_chance(state, rng).is_terminal():
        yield state
        state.apply_action(agent.act(seen(state)))
    yield state


def position(state):
    return state.node.game.notation.write(state.node.states().view(np.recarray)[0])


@pytest.mark.parametrize("table", TABLES)
def test_openspiels_own_check_passes(table):
    pyspiel.random_sim_test(pyspiel.load_game(table), num_sims=1, serialize=True, verbose=False)


def test_it_is_the_game_of_the_environment(module, game):
    env, moves = module.env(players=3), 0
    for state in turns(f"{game}(players=3)"):
        history = state.full_history()
        if history[-1].player < 0:
            env.reset(options={"position": position(state)})
        else:
            env.step(history[-1].action)
            moves += 1
        assert env.position() == position(state)
        for seat, name in enumerate(env.possible_agents):
            np.testing.assert_equal(
                state.observation_tensor(seat), env.observe(name)["observation"]
            )
    assert moves > 10
    assert state.returns() == list(env.rewards.values()) != [0, 0, 0]


def test_chance_lays_the_cards_with_the_odds_of_a_fair_shuffle(module, game):
    state, rng = pyspiel.load_game(game).new_initial_state(), np.random.default_rng(1)
    left = Counter(range(52) if len(module.CARDS) == 52 else [*range(13)] * 4)
    laid = []
    while left.total() > 1:
        assert dict(state.chance_outcomes()) == {c: n / left.total() for c, n in (+left).items()}
        card = rng.choice(list(left.elements()))
        assert state.action_to_string(card) == f"shuffle {module.CARDS[card]}"
        state.apply_action(card)
        left[card] -= 1
        laid.append(module.CARDS[card])
    assert position(state)["stock"].split()[-15:-1] == laid[-14:]


@pytest.mark.parametrize(("table", "player"), [(TABLES[2], "random"), (TABLES[3], "greedy")])
def test_later_shuffles_are_chance_nodes_and_a_history_replays(table, player):
    *_, state = turns(table, player=player)
    players = [step.player for step in state.full_history()]
    assert min(players[players.index(0) :]) == pyspiel.PlayerId.CHANCE
    replay = state.get_game().new_initial_state()
    for action in state.history():
        replay.apply_action(action)
    assert (str(replay), replay.returns()) == (str(state), state.returns())


@pytest.mark.parametrize("table", TABLES)
def test_resampling_keeps_the_information_state_and_tells_nothing_hidden(table):
    changed = 0
    for state in turns(table):
        if state.is_terminal():
            break
        me, players = state.current_player(), range(state.num_players())
        twin = state.resample_from_infostate(me, lambda: 0.25)
        assert twin.information_state_string(me) == state.information_state_string(me)
        assert twin.legal_actions() == state.legal_actions()
        changed += str(twin) != str(state)

        # Two worlds that look alike give the same sample, down to what the others know.
        samples = [world.resample_from_infostate(me, lambda: 0.5) for world in (state, twin)]
        told = [[str(s), *map(s.information_state_string, players)] for s in samples]
        assert told[0] == told[1]
    assert changed > 10


def test_an_information_state_recalls_what_the_observation_forgets():
    state = next(turns("vandtia(swap=True)"))
    first, second = state.legal_actions()[:2]
    one, other = state.child(first).child(second), state.child(second).child(first)
    assert one.observation_string(0) == other.observation_string(0)
    assert one.information_state_string(0) != other.information_state_string(0)
    assert one.information_state_string(1) == other.information_state_string(1)


def test_stock_ismcts_plays_a_whole_game(game):
    table = pyspiel.load_game(game, {"players": 2, "max_moves": 20})
    rng = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(table, mcts.RandomRolloutEvaluator(1, rng), 1.0, 8, random_state=rng)
    state = table.new_initial_state()
    while not past_chance(state, rng).is_terminal():
        state.apply_action(bot.step(state))
    assert str(pickle.loads(pickle.dumps(state))) == str(state)


def test_the_agent_enters_the_arena_and_repeats_itself(game):
    def result():
        agent = ISMCTSAgent(game, simulations=4)
        return evaluate(agent, game=game, players=2, games=2, max_moves=60)

    assert result() == result()


def test_the_agent_finds_the_move_that_wins():
    env = vandtia_v0.env()
    env.reset(options={"position": {"seats": [{"hand": "4 A"}, {"hand": "K"}]}})
    action = ISMCTSAgent("vandtia", simulations=20, seed=0).act(env.last()[0])
    assert vandtia_v0.MOVES[action] == "play Ax1"


def test_mistakes_are_named(game):
    with pytest.raises(OptionError, match="players"):
        pyspiel.load_game(game, {"players": 9})
    with pytest.raises(IllegalMoveError, match="chance cannot pick"):
        pyspiel.load_game(game).new_initial_state().apply_action(99)
    state = next(turns(game))
    with pytest.raises(IllegalMoveError, match="legal moves are"):
        state.apply_action(state.legal_actions_mask().index(0))
    with pytest.raises(PositionError, match="on turn"):
        state.resample_from_infostate(1, lambda: 0.5)
