"""Exporting an agent, and measuring the graph against it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.champions import Specialists
from vandtia_env.agents.loading import AgentSpec, game_of, load_agent
from vandtia_env.agents.network import NetworkAgent, softmax
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.arena.evaluation import Evaluation, evaluate
from vandtia_env.arena.matches import OnProgress
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import default_game, find_game
from vandtia_env.errors import AgentError, CheckpointError, command_line, printable
from vandtia_env.graphs.samples import sample_turns, varied_tables
from vandtia_env.support.arrays import Floats, Int8s
from vandtia_env.support.extras import require
from vandtia_env.support.files import check_writable, save_file

GAMES = 2_000

_SAMPLED_GAMES = 256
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
    games: int = GAMES,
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
    game = max(game, source.game, key=lambda version: version.version)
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

    graph = OnnxAgent.from_bytes(content, os.fspath(path), game)
    differences = _differences(graph, source, game, table)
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


def _copy(source: OnnxAgent) -> bytes:
    import onnx

    from vandtia_env.graphs.policy import remove_notes

    remove_notes(model := onnx.load_from_string(source.graph.content))
    return model.SerializeToString()


def _network_graph(source: NetworkAgent, game: Game) -> tuple[bytes, str]:
    from vandtia_env.graphs.policy import Player, perceptron, policy_graph, serialised

    def player(member: NetworkAgent) -> Player:
        network = member.network
        if game is not member.game:
            network = network.widened(member.game, game)
        return Player(perceptron(network), member.temperature, member.epsilon)

    members, features = _members(source, game), source.network.features
    model = policy_graph(game, features, 0, {kind: player(m) for kind, m in members.items()})
    sampling = {"temperature": source.temperature, "epsilon": source.epsilon}
    content = serialised(model, game, knows=_known(source, game).short_id, **sampling)
    holds = f"the same {len(members)} networks" if len(members) > 1 else "the same network"
    reads = "with the features expressed in the graph" if features else "on the observation"
    return content, f"{holds}, {reads}; nothing is distilled"


def _members(source: NetworkAgent, game: Game) -> dict[int, NetworkAgent]:
    """The networks that it plays this version with, by their places among its members."""
    members = source.members if isinstance(source, Specialists) else [source]
    return {kind: m for kind, m in enumerate(members) if m.game.version <= game.version}


def _known(source: NetworkAgent, game: Game) -> Game:
    """The latest version whose rules one of those networks can see."""
    return max((m.game for m in _members(source, game).values()), key=lambda known: known.version)


def _differences(
    graph: OnnxAgent, source: NetworkAgent | OnnxAgent, game: Game, table: Options
) -> Floats:
    """For each of many decisions, the largest difference in the probability of a move."""
    known = source.knows if isinstance(source, OnnxAgent) else _known(source, game)
    tables = [table, *varied_tables(game, known)]
    turns = sample_turns(game, tables, _SAMPLED_GAMES, graph.history)
    found = softmax(graph.outputs(*turns[:3])[0])
    if isinstance(source, OnnxAgent):
        wanted = softmax(source.outputs(*turns[:3])[0])
    else:
        wanted = _as_played(source, turns.observations, turns.masks)
    return np.abs(found - wanted).max(axis=1)


def _as_played(agent: NetworkAgent, observations: Int8s, masks: Int8s) -> Floats:
    if isinstance(agent, Specialists):
        played = np.empty(masks.shape, np.float32)
        for member, rows in agent.shared_out(observations, masks):
            played[rows] = _as_played(member, observations[rows], masks[rows])
        return played
    logits, _ = agent.outputs(observations, masks)
    if agent.temperature:
        own = softmax(logits.astype(np.float64) / agent.temperature)  # type: ignore[arg-type]
    else:
        own = np.eye(masks.shape[1], dtype=np.float32)[logits.argmax(axis=1)]
    return (1 - agent.epsilon) * own + agent.epsilon * masks / masks.sum(axis=1, keepdims=True)


def _no_network(agent: Agent, game: Game) -> str:
    name = printable(agent.name)
    steps = (
        ("collect", name, "--game", game.short_id, "--games", 5000, "--out", "games.npz"),
        ("imitate", "games.npz", "--out", "imitation"),
        ("export", "imitation", "imitation.onnx"),
    )
    commands = "".join(f"\n  {command_line('vandtia', *step)}" for step in steps)
    return f"{name} is no network, so it has no graph. Export a network that imitates it:{commands}"
