"""Exporting an agent, and measuring the graph against it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.loading import AgentSpec, game_of, load_agent
from vandtia_env.agents.network import NetworkAgent, softmax
from vandtia_env.agents.onnx_agent import Graph, OnnxAgent
from vandtia_env.arena.collecting import sample_turns
from vandtia_env.arena.evaluation import Evaluation, evaluate
from vandtia_env.arena.matches import OnProgress
from vandtia_env.engine.game import Game, default_game, find_game
from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.errors import AgentError, CheckpointError, OptionError, command_line, printable
from vandtia_env.support.arrays import Floats
from vandtia_env.support.extras import require
from vandtia_env.support.files import check_writable, save_file

_SAMPLED_GAMES = 256
_ORDINARY_RANKS = ("3", "4", "5", "6", "7", "9")
_TOLERANCE = 1e-3
_MAX_DIFFERING = 0.002
"""A probability among the features can lie halfway between two steps, and be rounded either way."""


@dataclass(frozen=True)
class Export:
    path: str
    game: str
    """The version whose observation the graph reads."""
    method: str
    decisions: int
    """On which the graph's probabilities were compared with its source's."""
    differing: int
    """Those in which a move's probability differs by more than 0.001."""
    largest_difference: float
    evaluation: Evaluation
    """Of the graph, played by onnxruntime, against its source."""

    def __str__(self) -> str:
        return (
            f"Wrote {printable(self.path)} for {self.game}: {self.method}\n"
            f"In {self.decisions - self.differing:,} of {self.decisions:,} decisions, every move's "
            f"probability is its source's to within {_TOLERANCE} "
            f"(the largest difference is {self.largest_difference:.1g})\n{self.evaluation}"
        )


def export(
    agent: AgentSpec,
    path: str | os.PathLike[str],
    *,
    game: str | Game | None = None,
    temperature: float | None = None,
    games: int = 2_000,
    seed: int = 0,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Export:
    """Write a network's agent as an ONNX graph, after `games` games against it at this table.

    The graph reads the observation of `game`, or of the agent's own version if that is newer.
    """
    require("train", "onnx", "onnxruntime")
    file = Path(os.path.expanduser(path))
    if file.suffix.lower() != ".onnx":
        raise CheckpointError(f"{file}: the name of the file to write should end in .onnx")
    check_writable(file, CheckpointError)
    game = find_game(game or game_of(agent) or default_game(), options)
    source = load_agent(agent, game=game, temperature=temperature)
    game = max(game, source.game, key=attrgetter("version"))
    table = game.parse_options(options)
    source.check_table(table)
    if isinstance(source, NetworkAgent):
        content, method = _network_graph(source, game)
    elif isinstance(source, OnnxAgent) and temperature is None and game is source.game:
        content, method = _copy(source), "a copy of its graph"
    elif isinstance(source, OnnxAgent):
        raise AgentError(f"{source.name} is a {source.game.id} graph, which can only be copied")
    else:
        raise AgentError(_no_network(source, game))

    graph = Graph(content, os.fspath(path), game).agent(os.fspath(path))
    tables = [table, *varied_tables(game, graph.knows)]
    turns = sample_turns(game, tables, _SAMPLED_GAMES, graph.history)
    differences = np.abs(_probabilities(graph, turns) - _probabilities(source, turns)).max(axis=1)
    differing = int((differences > _TOLERANCE).sum())
    if differing > _MAX_DIFFERING * len(differences):
        raise CheckpointError(
            f"{file} was not written: the graph differs from {source.name} "
            f"in {differing:,} of {len(differences):,} decisions"
        )
    evaluation = evaluate(
        graph, source, game=game, games=games, seed=seed, on_progress=on_progress, **options
    )
    save_file(file, content, CheckpointError)
    largest = float(differences.max())
    return Export(str(file), game.id, method, len(differences), differing, largest, evaluation)


def varied_tables(game: Game, known: Game) -> list[Options]:
    """For every number of players, with a random half of the rules of the version `known`."""
    fields, rng, tables = known.options.model_fields, np.random.default_rng(0), []
    switches = [name for name, field in fields.items() if field.annotation is bool]
    ranked = [name for name in fields if name.endswith("_card") and name not in switches]
    for players in 4 * list(range(2, MAX_PLAYERS + 1)):
        rules: dict[str, object] = {name: bool(rng.random() < 0.5) for name in switches}
        ranks = zip(ranked, rng.permutation(_ORDINARY_RANKS).tolist(), strict=False)
        rules |= {name: rank for name, rank in ranks if rng.random() < 0.5}
        with suppress(OptionError):
            tables.append(game.parse_options({"players": players, **rules}))
    return tables


def _copy(source: OnnxAgent) -> bytes:
    import onnx

    from vandtia_env.graphs.policy import remove_notes

    remove_notes(model := onnx.load_from_string(source.graph.content))
    return model.SerializeToString()


def _network_graph(source: NetworkAgent, game: Game) -> tuple[bytes, str]:
    """It holds those of the agent's networks that can play this version, and says how."""
    from vandtia_env.graphs.policy import Player, perceptron, policy_graph

    players, versions = {}, []
    members, roles = (
        (source.members, source.roles) if isinstance(source, Specialists) else ((source,), None)
    )
    for kind, member in enumerate(members):
        if member.game.version <= game.version:
            network = member.network
            if game is not member.game:
                network = network.widened(member.game, game)
            players[kind] = Player(perceptron(network), member.temperature, member.epsilon)
            versions.append(member.game)
    features, knows = source.network.features, max(versions, key=attrgetter("version"))
    sampling = {"temperature": source.temperature, "epsilon": source.epsilon}
    model = policy_graph(game, features, 0, players, roles, knows=knows.short_id, **sampling)
    holds = f"the same {len(players)} networks" if len(players) > 1 else "the same network"
    reads = "with the features expressed in the graph" if features else "on the observation"
    return model.SerializeToString(), f"{holds}, {reads}; nothing is distilled"


def _probabilities(agent: NetworkAgent | OnnxAgent, turns: Turns) -> Floats:
    """With which it makes each move."""
    from vandtia_env.graphs.policy import played_logits

    observations, masks = turns.observations, turns.masks
    if isinstance(agent, OnnxAgent):
        return softmax(agent.outputs(turns)[0])
    if isinstance(agent, Specialists):
        played = np.empty(masks.shape, np.float32)
        for member, rows in agent.shared_out(observations, masks):
            played[rows] = _probabilities(member, Turns(observations[rows], masks[rows]))
        return played
    logits = agent.outputs(turns)[0].astype(np.float64)
    return np.exp(played_logits(logits, masks > 0, agent.temperature, agent.epsilon))


def _no_network(agent: Agent, game: Game) -> str:
    name = printable(agent.name)
    steps = (
        ("collect", name, "--game", game.short_id, "--games", 5000, "--out", "games.npz"),
        ("imitate", "games.npz", "--out", "imitation"),
        ("export", "imitation", "imitation.onnx"),
    )
    commands = "".join(f"\n  {command_line('vandtia', *step)}" for step in steps)
    return f"{name} is no network, so it has no graph. Export a network that imitates it:{commands}"
