"""The games in OpenSpiel, and its ISMCTS as an agent."""

import copy
import pickle
from collections import Counter

import kuhn_poker
import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

from vandtia_env import evaluate, load_agent, vandtia_v0, vandtia_v1
from vandtia_env.errors import IllegalMoveError, OptionError, PositionError
from vandtia_env.openspiel import ISMCTSAgent, load_game

pytestmark = pytest.mark.filterwarnings("error::numba.NumbaWarning")

TABLES = [
    "vandtia(max_moves=150)",
    "vandtia(players=6,jokers=True,swap=True,stacking=False,play_to_last=True,max_moves=150)",
    "vandatta(max_moves=400)",
    "vandatta(players=2,lappen=manual,deals=2,reward=points,max_moves=400)",
    "vandtia_v1(players=3,preset=shithead,low_card=7,glass_card=3,max_moves=150)",
    "vandatta_v1(draw_two_card=2,skip_card=11,reverse_card=12,history=0,max_moves=400)",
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
    return state.node.game.positions_of(state.node.states())[0]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.slow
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
@pytest.mark.slow
def test_resampling_keeps_the_information_state_and_tells_nothing_hidden(table):
    changed = 0
    for state in turns(table):
        if state.is_terminal():
            break
        me, players = state.current_player(), range(state.num_players())
        twin = state.resample_from_infostate(me, lambda: 0.25)
        assert twin.information_state_string(me) == state.information_state_string(me)
        assert twin.information_state_tensor(me) == state.information_state_tensor(me)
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


def test_the_order_of_an_opponents_moves_is_remembered():
    """A face-up card is seen as it is laid."""
    state = next(turns("vandtia(swap=True)"))
    first, second = state.legal_actions()[:2]
    one, other = state.child(first).child(second), state.child(second).child(first)
    assert one.observation_string(1) == other.observation_string(1)
    assert one.information_state_string(1) != other.information_state_string(1)
    assert one.information_state_tensor(1) != other.information_state_tensor(1)


def test_what_a_player_did_not_see_is_not_in_its_information_state(module, game):
    def played(deck):
        state = pyspiel.load_game(game, {"players": 3}).new_initial_state()
        for card in deck[:-1]:
            state.apply_action(card)
        return state

    cards = np.resize(range(len(module.CARDS) if len(module.CARDS) == 52 else 13), 52)
    deck, rng, differing = np.sort(cards).tolist(), np.random.default_rng(0), 0
    rng.shuffle(deck)
    for place in range(1, 30):
        swapped = deck.copy()
        swapped[place], swapped[-1] = deck[-1], deck[place]
        one, other = played(deck), played(swapped)
        for _ in range(8):
            if one.observation_string(2) != other.observation_string(2):
                break
            assert one.information_state_string(2) == other.information_state_string(2)
            assert one.information_state_tensor(2) == other.information_state_tensor(2)
            differing += one.information_state_string(0) != other.information_state_string(0)
            if not (common := set(one.legal_actions()) & set(other.legal_actions())):
                break
            one, other = one.child(min(common)), other.child(min(common))
    assert differing > 5


def test_the_tensor_holds_the_environments_history(module, game):
    env, table = module.env(players=3, history=5), f"{game}(players=3,history=5,max_moves=25)"
    observer = pyspiel.load_game(table).make_py_observer(
        pyspiel.IIGObservationType(perfect_recall=True)
    )
    for number, state in enumerate(turns(table)):
        if number == 0:
            env.reset(options={"position": position(state)})
        else:
            env.step(state.history()[-1])
        observer.set_from(state, 1)
        assert observer.tensor.tolist() == state.information_state_tensor(1)
        parts, expected = observer.dict, env.observe("player_1")
        codes = [
            parts[name] @ (np.arange(parts[name].shape[1]) + (name != "seat"))
            for name in ("event", "seat", "move", "card")
        ]
        np.testing.assert_equal(np.column_stack([*codes, parts["number"]]), expected["history"])
        np.testing.assert_equal(parts["observation"], expected["observation"])
    assert expected["history"][:, 0].all()


def test_the_default_observer_gives_the_observation(game):
    spiel, state = pyspiel.load_game(game), next(turns(game))
    observation = pyspiel._Observation(spiel, spiel.make_observer({}))
    observation.set_from(state, 1)
    assert np.frombuffer(observation, np.float32).tolist() == state.observation_tensor(1)
    assert observation.string_from(state, 1) == state.observation_string(1)
    with pytest.raises(OptionError, match="takes no parameters"):
        spiel.make_observer({"history": 2})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["dqn", "nfsp"])
def test_openspiels_deep_learners_learn_on_it(game, kind):
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch import dqn, nfsp

    env = rl_environment.Environment(game, players=2, max_moves=60, history=4)
    assert not env.use_observation
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"], [16]
    settings = {"batch_size": 8, "min_buffer_size_to_learn": 8, "learn_every": 8}
    if kind == "nfsp":
        settings |= {"reservoir_buffer_capacity": 100, "anticipatory_param": 1.0}
    agents = [
        (dqn.DQN if kind == "dqn" else nfsp.NFSP)(seat, *sizes, **settings) for seat in (0, 1)
    ]
    for _ in range(3):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)
    assert np.isfinite([np.array(agent.loss, float) for agent in agents]).all()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
@pytest.mark.parametrize("table", [TABLES[1], TABLES[5]])
def test_a_copied_game_deals(clone, table):
    game = pyspiel.load_game(table)
    states = [
        past_chance(it.new_initial_state(), np.random.default_rng(0)) for it in (game, clone(game))
    ]
    assert str(states[0]) == str(states[1])
    assert str(states[1].get_game()) == str(game)


def test_a_playthrough_is_generated(game):
    table = f"{game}(players=2,max_moves=4,history=1)"
    text = generate_playthrough.playthrough(table, None, seed=0)
    assert "InformationStateTensor(1).move" in text
    assert "IsTerminal() = True" in text


def test_the_declared_bounds_hold():
    for table in (
        "vandtia(max_moves=2)",
        "vandatta(players=2,decks=2,reward=points,max_moves=200)",
    ):
        *_, state = turns(table, player="random")
        game = state.get_game()
        assert (
            sum(step.player < 0 for step in state.full_history())
            <= game.max_chance_nodes_in_history()
        )
        assert len(state.history()) <= game.max_history_length()
        assert max(map(abs, state.returns())) <= game.max_utility()
    assert pyspiel.load_game("vandtia(max_moves=2000000000)").max_history_length() > 0


def test_our_load_game_takes_the_environments_options():
    game = load_game("vandtia", preset="shithead", swap=False, low_card="7")
    assert (game.table.swap, game.table.reward, game.table.low_card) == (False, "loser", "7")
    assert pyspiel.load_game(str(load_game("vandatta", skip_card="Q"))).table.skip_card == "Q"


def test_a_game_from_outside_is_the_game_that_openspiel_has_itself():
    ours, theirs = load_game(kuhn_poker.GAME), pyspiel.load_game("kuhn_poker")
    assert (ours.max_utility(), ours.get_type().max_num_players) == (theirs.max_utility(), 2)
    uniform = [TabularPolicy(game) for game in (ours, theirs)]
    assert len(uniform[0].states) == len(uniform[1].states) == 12
    assert exploitability(ours, uniform[0]) == pytest.approx(exploitability(theirs, uniform[1]))


def test_the_agent_plays_by_the_rules_of_either_version():
    """Only after a low 7 may the 4 be played, and then the ace may not."""
    env = vandtia_v1.env(low_card="7")
    position = {"pile": "7", "seats": [{"hand": "4 5 A"}, {"hand": "3 K"}]}
    env.reset(options={"position": position})
    action = ISMCTSAgent("vandtia", simulations=8, seed=0).act(env.last()[0])
    assert vandtia_v1.MOVES[action] in ("play 4x1", "play 5x1")


@pytest.mark.slow
def test_stock_ismcts_plays_a_whole_game(game):
    table = pyspiel.load_game(game, {"players": 2, "max_moves": 20})
    rng = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(table, mcts.RandomRolloutEvaluator(1, rng), 1.0, 8, random_state=rng)
    state = table.new_initial_state()
    while not past_chance(state, rng).is_terminal():
        state.apply_action(bot.step(state))
    assert str(pickle.loads(pickle.dumps(state))) == str(state)


@pytest.mark.slow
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
    with pytest.raises(OptionError, match="players"):
        pyspiel.load_game(game, {"players": 0})
    with pytest.raises(OptionError, match="action must be"):
        state.action_to_string(0, -1)
    with pytest.raises(OptionError, match="from 0 to 1"):
        state.resample_from_infostate(0, lambda: float("nan"))
    with pytest.raises(PositionError, match="on turn"):
        state.resample_from_infostate(1, lambda: 0.5)
