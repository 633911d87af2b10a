"""`regret`, and the frozen suite."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from command_line import run as command

from vandtia_env import export, load_agent, regret, solve, vandtia_v0
from vandtia_env.errors import InputError

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAMPLE = FIXTURES / "endgames.json"
SUITE = vandtia_v0.GAME.endgame_suite
FIVE_OR_KING = {
    "pile": "4",
    "seats": [
        {"hand": "5 K", "known": "5 K", "down": "3"},
        {"hand": "9", "known": "9", "down": "A 4"},
    ],
}
"""The 5 is worth 1/3, and the king -1/3."""


def endgames_in(path):
    return json.loads(path.read_text("utf-8"))["endgames"]


class Highest:
    def act(self, observation):
        return np.flatnonzero(observation["action_mask"])[-1]


def test_the_suite_is_frozen():
    """Published figures name it. Other positions or values need another name."""
    content = json.dumps(json.loads(SUITE.read_text("utf-8"))).encode()
    assert hashlib.sha256(content).hexdigest()[:16] == "501a4230d0fc9cce"


def test_the_suite_has_distinct_choices_that_matter_from_several_agents():
    endgames = endgames_in(SUITE)
    assert len({json.dumps(it["position"]) for it in endgames}) == len(endgames) >= 2_000
    assert all(len(set(it["values"].values())) > 1 for it in endgames)
    assert list(Counter(it["source"] for it in endgames).values()) == [600] * 4


def test_the_suites_values_are_those_of_solve():
    for endgame in endgames_in(SUITE)[::40]:
        assert solve(endgame["position"]) == pytest.approx(endgame["values"], abs=1e-9)


def test_it_is_what_the_move_gives_away():
    worst, best = regret(Highest(), FIVE_OR_KING), regret("greedy", [FIVE_OR_KING] * 2)
    assert (worst.regret, worst.best_share, worst.positions) == (pytest.approx(2 / 3), 0, 1)
    assert (best.regret, best.best_share, best.positions, best.costliest) == (0, 1, 2, ())
    assert best.ci95[0] == 0 < best.ci95[1]
    (mistake,) = worst.costliest
    assert (mistake.position, mistake.move) == (FIVE_OR_KING, "play Kx1")
    assert mistake.values == solve(FIVE_OR_KING)
    assert "chooses play Kx1 (-0.333) over play 5x1 (+0.333)" in str(worst)


@pytest.mark.parametrize("name", ["champion:1", "champion:2"])
@pytest.mark.parametrize("temperature", [0, 3])
def test_a_networks_regret_has_no_luck_and_is_the_mean_of_its_moves(name, temperature):
    agent = load_agent(name, game="vandtia", seed=0, temperature=temperature)
    agent.epsilon = 0.2
    result, endgames = regret(agent, SAMPLE), endgames_in(SAMPLE)
    assert regret(agent, SAMPLE, seed=1) == result

    seen = vandtia_v0.batch(len(endgames)).reset(positions=[it["position"] for it in endgames])
    costs = [
        max(it["values"].values()) - it["values"][vandtia_v0.MOVES[move]]
        for _ in range(300)
        for it, move in zip(endgames, agent.act(seen), strict=True)
    ]
    assert result.regret == pytest.approx(np.mean(costs), abs=0.005)
    assert result.best_share == pytest.approx(np.mean(np.array(costs) < 1e-9), abs=0.01)


@pytest.mark.slow
def test_a_graph_gives_away_what_its_network_does(tmp_path):
    export("champion:1", tmp_path / "a.onnx", games=2, max_moves=20)
    graph, network = (regret(agent, SAMPLE) for agent in (tmp_path / "a.onnx", "champion:1"))
    assert graph.regret == pytest.approx(network.regret, abs=1e-5)


def test_an_agent_with_a_memory_meets_each_position_as_a_game_of_its_own():
    class Recalling(Highest):
        remembers, history, forgotten = True, 2, set()

        def forget(self, episode):
            self.forgotten.add(episode)

    assert regret(Recalling(), SAMPLE).regret == regret(Highest(), SAMPLE).regret
    assert len(Recalling.forgotten) == len(endgames_in(SAMPLE))


def test_better_agents_give_away_less_on_the_suite():
    at_random, champion = regret("random", max_moves=50), regret("champion:2", game="vandtia_v1")
    assert (champion.suite, champion.positions) == ("vandtia-endgames-1", 2_400)
    assert champion.ci95[0] < champion.regret < champion.ci95[1] < 0.1 < at_random.ci95[0]
    assert champion.best_share > 0.75 > at_random.best_share


def test_own_positions_are_solved_by_the_given_rules():
    values = solve(FIVE_OR_KING, free_pickup=True)
    result = regret(Highest(), [FIVE_OR_KING], free_pickup=True)
    assert result.regret == pytest.approx(max(values.values()) - values["pickup"])
    assert result.regret > 0


def test_advise_reads_the_costliest_positions(here):
    said = command("regret", "champion", "--positions", SAMPLE, "--save", "worst").stdout
    printed = json.loads(command("regret", "champion", "--positions", SAMPLE, "--json").stdout)
    regrets = [mistake["regret"] for mistake in printed["costliest"]]
    assert regrets == sorted(regrets, reverse=True)
    assert len(regrets) == 3
    for number, mistake in enumerate(printed["costliest"], 1):
        path = here / "worst" / f"costliest-{number}.json"
        assert path.read_text() in said
        advice = command("advise", path, "--json")
        assert (advice.stderr, json.loads(advice.stdout)["guesses"]) == ("", 1)
        assert {it["move"] for it in json.loads(advice.stdout)["moves"]} == mistake["values"].keys()
        assert regret("champion", path).regret == pytest.approx(mistake["regret"])


def test_a_file_that_is_saved_another_way_reads_the_same(tmp_path):
    text = SAMPLE.read_text("utf-8").replace('"endgames":', '"Endgames":')
    (tmp_path / "mine.json").write_text(text, "utf-16", newline="\r\n")
    assert regret("greedy", tmp_path / "mine.json") == regret("greedy", SAMPLE)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"game": "vandatta"}, "Vändåtta has no suite"),
        ({"game": "vandatta", "positions": SAMPLE}, "is of Vändtia, not of Vändåtta"),
        ({"players": 3}, "two players, not 3"),
        ({"low_card": 7}, "solved for the standard rules; with low_card"),
        ({"positions": []}, "1 to 100,000 positions, not 0"),
        ({"positions": [{}] * 100_001}, "not 100,001"),
        ({"positions": 5}, "a list of positions"),
        ({"positions": "missing.json"}, "no such file"),
        ({"positions": [FIVE_OR_KING, FIVE_OR_KING | {"stock": "2"}]}, "position 1: .* stock"),
        ({"positions": {"endgames": [], "format_version": 2}}, "newer"),
        (
            {"positions": {"endgames": [{"position": FIVE_OR_KING, "values": {"flip": 1}}]}},
            "not those of its legal moves",
        ),
        ({"costliest": -1}, "costliest"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        regret("greedy", **arguments)
