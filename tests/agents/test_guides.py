"""What can guide `search`: any agent with `assess`, any belief, and in any game that imagines."""

from dataclasses import replace

import kuhn_poker
import numpy as np
import pytest
from command_line import run

from vandtia_env import (
    Checkpoint,
    SearchAgent,
    evaluate,
    load_agent,
    load_config,
    register_game,
    vandatta_v0,
    vandtia_v0,
)
from vandtia_env.authoring import inlined, next_shuffles, part, shuffle
from vandtia_env.envs.aec import CardEnv
from vandtia_env.errors import AgentError, InputError, PositionError

GAME = vandtia_v0.GAME


class Counting:
    """Has no `act`."""

    def __init__(self, inner):
        self.inner, self.rows = inner, []

    def assess(self, observation):
        self.rows.append(len(observation["action_mask"]))
        return self.inner.assess(observation)


class Even:
    value = 0.0

    def assess(self, observation):
        masks = observation["action_mask"]
        return masks / masks.sum(axis=1, keepdims=True), np.full(len(masks), self.value)


def decisions(module, moves=40, **options):
    games = module.batch(10, seed=0, skip_forced=True, **options)
    seen, champion = games.reset(), load_agent("champion", game=module.GAME, seed=0)
    for _ in range(moves):
        seen = games.step(champion.act(seen))
    return {"observation": seen.observation.copy(), "action_mask": seen.action_mask.copy()}


def each(seen):
    return [{key: rows[k] for key, rows in seen.items()} for k in range(len(seen["observation"]))]


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 20, 60, 600])
@pytest.mark.parametrize("players", [2, 4])
def test_the_guide_never_gets_more_rows_than_the_budget(module, budget, players):
    guide = Counting(load_agent("champion", game=module.GAME))
    agent, used = SearchAgent(module.GAME, guide, budget, seed=0), []
    for seen in each(decisions(module, players=players)):
        for ask in (agent.act, agent.assess):
            before = sum(guide.rows)
            ask(seen)
            used.append(sum(guide.rows) - before)
    assert budget // 3 <= max(used) <= budget
    assert budget < 600 or np.mean(guide.rows) > 5


def test_a_network_its_agent_and_any_object_round_it_guide_alike(module):
    class OneAtATime(Counting):
        def assess(self, observation):
            assert observation["observation"].ndim == 1
            return self.inner.assess(observation)

    inner, seen = load_agent("champion:1", game=module.GAME), decisions(module)
    guides = inner.network, inner, Counting(inner), OneAtATime(inner)
    first, *others = (SearchAgent(module.GAME, it, 100, seed=0).assess(seen)[1] for it in guides)
    assert all(values == pytest.approx(first, abs=1e-3) for values in others)


@pytest.mark.slow
def test_an_export_guides_as_its_network_does(module, tmp_path):
    """A graph has the temperature and the random moves built in."""
    from vandtia_env import export

    export("champion:1", graph := tmp_path / "Mine.onnx", game=module.GAME, games=2)
    agents = [
        load_agent(f"Search:100:{name}", game=module.GAME, seed=0) for name in ("champion:1", graph)
    ]
    (policy, value), (its_policy, its_value) = (it.assess(decisions(module)) for it in agents)
    assert agents[1].name == f"search:100:{graph}"
    assert np.median(abs(its_value - value)) < 1e-3
    assert np.median(abs(its_policy - policy).max(axis=1)) < 1e-2


@pytest.mark.slow
def test_a_guide_can_be_named_wherever_an_agent_can(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "Runs" / "my-run").mkdir(parents=True)
    network = load_agent("champion:1", game="vandtia").network
    Checkpoint(GAME, network).save(folder / "agent.safetensors")
    (tmp_path / "guide.py").write_text(
        "class Even:\n    def assess(self, seen):\n        return seen['action_mask'], 0"
    )
    for name in ("search:20:Runs/my-run", "search:20:guide.py:Even"):
        assert evaluate(name, game="vandtia", games=2, max_moves=50).agent == name
        assert f"{name} wins" in run("eval", name, "--games", 2, "--rule", "max_moves=50").stdout
    (config := tmp_path / "Runs" / "config.toml").write_text('[opponents]\n"Search:20:my-run" = 1')
    assert list(load_config(config).opponents) == [f"search:20:{folder}"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("search:5:greedy", "a guide is a Network or has assess, and greedy"),
        ("search:5:nobody", "unknown agent 'nobody'"),
        ("search:5:search:5:mine.py:Guide", "cannot guide a search"),
        ("search:5:mine.py:Guide", "names code"),
        ("search:runs/mine", "should be a whole number"),
    ],
)
def test_a_bad_name_of_a_guide_is_refused(name, cause):
    with pytest.raises(AgentError, match=cause):
        load_agent(name, game="vandtia", allow_code=False)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda masks: masks, "not probabilities of the shape"),
        (lambda masks: (masks[..., 1:], 0), "not probabilities of the shape"),
        (lambda masks: (masks, None), "not probabilities of the shape"),
        (lambda masks: (-masks, 0), "negative"),
        (lambda masks: (1 - masks, 0), "0 for every legal move"),
        (lambda masks: (masks * np.nan, 0), "not finite"),
        (lambda masks: (masks, np.nan), "needs a guide with a value"),
    ],
)
def test_a_faulty_answer_is_refused_with_the_cause(answer, cause):
    guide = type("Faulty", (), {"assess": lambda _, seen: answer(seen["action_mask"])})()
    with pytest.raises(AgentError, match=cause):
        SearchAgent(GAME, guide, 50).act(decisions(vandtia_v0))


def test_a_guide_that_cannot_serve_is_refused_at_once():
    remembering = type("Diarist", (Even,), {"remembers": True})()
    for guide, cause in [
        (load_agent("champion", game="vandatta"), "plays Vändåtta"),
        (remembering, "remembers"),
        (Even, "has assess"),
    ]:
        with pytest.raises(AgentError, match=cause):
            SearchAgent(GAME, guide)


def test_it_goes_on_after_its_guide_has_failed_and_heeds_one_that_has_changed():
    class Fickle(Even):
        batched, calls = True, 0

        def assess(self, observation):
            self.calls += 1
            if self.calls == 3:
                raise KeyboardInterrupt
            return super().assess(observation)

    agent = SearchAgent(vandatta_v0.GAME, guide := Fickle(), 300, seed=0)
    seen = each(decisions(vandatta_v0, moves=0))[0]
    with pytest.raises(KeyboardInterrupt):
        agent.assess(seen)
    for guide.value in (0.0, 0.5, -0.25):
        assert agent.assess(seen)[1] == pytest.approx(guide.value, abs=0.03)


def believing(card):
    weights = np.zeros((1, 2, len(vandtia_v0.CARDS)))
    weights[0, 1, vandtia_v0.CARDS.index(card)] = 1
    return lambda observations: weights.repeat(len(observations), axis=0)


def test_it_plays_by_its_belief():
    """The other's one card is a 4 or an ace, and after the first play it is played if it fits."""
    seats = [{"hand": "3 5", "down": "10"}, {"hand": "4", "down": "A"}]
    env = vandtia_v0.env()
    env.reset(options={"position": {"seats": seats}})
    low, high = (
        SearchAgent(GAME, Even(), 600, seed=0, belief=believing(card)).assess(env.last()[0])[1]
        for card in "4A"
    )
    assert abs(low - high) > 0.3


@pytest.mark.parametrize(
    ("belief", "cause"),
    [
        ("hunch", "a belief is a function"),
        (lambda seen: np.ones((len(seen), 14)), "the belief of search:50: the weights are rows by"),
        (lambda seen: -np.ones((len(seen), 2, 14)), "finite number from 0 up"),
    ],
)
def test_a_faulty_belief_is_refused(belief, cause):
    with pytest.raises(AgentError, match=cause):
        SearchAgent(GAME, Even(), 50, belief=belief).assess(decisions(vandtia_v0))


AT = kuhn_poker.AT


@inlined
def _find_fault(seen, game):
    return (-1 if seen[AT.card] + seen[AT.card + 1] + seen[AT.card + 2] == 1 else 0), 0, 0, 0


@inlined
def _is_possible(game):
    return True


@inlined
def _determinize(seen, rng, game, weighted):
    mine = seen[AT.card + 1] + 2 * seen[AT.card + 2]
    game.cards[0], game.cards[1], game.cards[2] = (mine + 1) % 3, (mine + 2) % 3, mine
    shuffle(rng, game.cards, 2)
    next_shuffles(game)
    game.turn = seen[AT.seat]
    game.cards[game.turn], game.cards[2] = game.cards[2], game.cards[game.turn]
    for column in range(6):
        if seen[AT.actions + column]:
            game.actions[column // 2], game.action_count = column % 2, column // 2 + 1


@pytest.mark.slow
def test_it_plays_a_game_from_outside_that_can_imagine():
    members = {"find_fault": _find_fault, "is_possible": _is_possible, "determinize": _determinize}
    parts = part("kuhn.imagining", FAULTS=("one card each",), options_of=lambda _: {}, **members)
    register_game(game := replace(kuhn_poker.GAME, name="imagined_kuhn", determinization=parts))
    agent, env = SearchAgent(game, Even(), 200, seed=0), CardEnv(game)
    for cards, move, value in ("Q K J", "bet", 2), ("Q J K", "pass", -1):
        env.reset(options={"position": {"cards": cards, "moves": "bet"}})
        assert game.moves[agent.act(env.last()[0])] == move
        assert agent.assess(env.last()[0])[1] == pytest.approx(value, abs=0.01)
    with pytest.raises(PositionError, match="one card each"):
        agent.act(env.last()[0] | {"observation": np.zeros(game.layout.size)})
    with pytest.raises(InputError, match="lacks determinize_by"):
        SearchAgent(game, Even(), belief=np.ones_like).act(env.last()[0])
    with pytest.raises(AgentError, match="no determinization"):
        SearchAgent(kuhn_poker.GAME, Even())
