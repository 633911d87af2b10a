"""Finding an agent by name, by path, by the name of its code, or as it is."""

import os
from pathlib import Path

from vandtia_env.agents.base import Actor, Agent, ScriptedAgent, compatible_versions
from vandtia_env.agents.champions import load_champion
from vandtia_env.agents.checkpoint import MAX_BYTES, Checkpoint, saved_as
from vandtia_env.agents.onnx_agent import Graph
from vandtia_env.agents.search import SearchAgent
from vandtia_env.agents.user import UserAgent
from vandtia_env.engine.game import Game, all_games, find_game
from vandtia_env.errors import AgentError, CheckpointError, brief, unknown
from vandtia_env.support.extras import plugins
from vandtia_env.support.files import read_bytes
from vandtia_env.support.schema import plain_name
from vandtia_env.support.user_code import home_of, import_code, is_code_name, run_or_report

AgentSpec = str | os.PathLike[str] | Actor
"""A built-in agent's name, a file, a run folder, `module:name`, or any object with `act`."""
SavedAgent = Checkpoint | Graph

AGENT_FILE = "agent.safetensors"
GRAPH_FILE = "agent.onnx"

_SEARCHERS = ("search", "ismcts")
_NUMBERED = (*_SEARCHERS, "champion")
"""The built-in agents whose name may go on with a colon and a number."""


def builtin_names(game: Game) -> list[str]:
    return [*game.scripted, *(["champion", "search"] if game.champions else [])]


def load_agent(
    name_or_path: AgentSpec,
    *,
    game: str | Game,
    seed: int | None = None,
    temperature: float | None = None,
    budget: int | None = None,
    allow_code: bool = True,
) -> Agent:
    """A built-in agent, the agent in a file or a run folder, or one of your own.

    `temperature` overrides a network's own, and sets its epsilon to 0: 1 samples from its policy as
    it was trained, and 0 always takes the likeliest move. `budget` is for `search` and `ismcts`,
    and can also be put in the name: `search:2000`. `search:2000:AGENT` names its guide too.

    An object with `act` is made to fit the same interface. `package.module:name` and `file.py:name`
    are imported, so pass `allow_code=False` for a name from a stored file or a request.
    """
    game = find_game(game)
    name, guide = split_guide(name_or_path)
    kind = name.partition(":")[0]
    if kind in _SEARCHERS:
        _refuse_temperature(temperature, kind)
        return _searcher(kind, game, _budget(name, budget), guide, allow_code).reseeded(seed)
    if budget is not None:
        raise AgentError(f"budget is for search and ismcts, not for {brief(name_or_path)}")
    if name in game.scripted:
        _refuse_temperature(temperature, name)
        return ScriptedAgent(game, name, seed)
    if kind == "champion":
        return load_champion(game, name, seed, temperature)
    if names_code(name_or_path):
        _refuse_temperature(temperature, "an agent object")
        return _imported(str(name_or_path), game, seed, allow_code)
    if not isinstance(name_or_path, str | os.PathLike):
        _refuse_temperature(temperature, "an agent object")
        return _adopt(name_or_path, game, seed)
    name = os.fspath(name_or_path)
    path = _file_named(name)
    if path is None:
        raise AgentError(f"{unknown('agent', name, builtin_names(game))} (nor is it a file)")
    if path.suffix.lower() == ".py":
        raise AgentError(f"{name}: say which agent in this file you mean, as in {name}:MyAgent")
    return read_saved(path, game).agent(name, seed, temperature)


def read_saved(path: Path, game: Game | None = None) -> SavedAgent:
    if path.suffix.lower() == ".onnx":
        return Graph(read_bytes(path, CheckpointError, MAX_BYTES), path, game)
    return Checkpoint.load(path, game)


def split_guide(spec: object) -> tuple[str, str | None]:
    """A name as it is looked up, less the guide of `search:BUDGET:GUIDE`; and that guide."""
    if not isinstance(spec, str):
        return "", None
    kind, *rest = spec.split(":", 2)
    if plain_name(kind) == "search" and len(rest) == 2:
        return plain_name(f"{kind}:{rest[0]}"), rest[1].strip()
    return plain_name(spec), None


def names_code(spec: object) -> bool:
    """Whether loading this agent would import something."""
    spec = split_guide(spec)[1] or spec
    return (
        isinstance(spec, str)
        and is_code_name(spec)
        and plain_name(spec).partition(":")[0] not in _NUMBERED
        and not os.path.exists(saved_as(Path(os.path.expanduser(spec))))
    )


def game_of(spec: object) -> Game | None:
    """The game that an agent was made for, if it says. No code is imported to find out."""
    if isinstance(spec, Agent):
        return spec.game
    spec = split_guide(spec)[1] or spec
    if not isinstance(spec, str | os.PathLike) or names_code(spec):
        return None
    path = _file_named(os.fspath(spec))
    if path is None or (isinstance(spec, str) and _is_built_in(plain_name(spec))):
        return None
    return read_saved(path).game


def _is_built_in(name: str) -> bool:
    """In any game. A path is told from a name first, which spares loading them all."""
    is_scripted = name.isidentifier() and any(name in game.scripted for game in all_games())
    return is_scripted or name.partition(":")[0] in _NUMBERED


def _file_named(name: str) -> Path | None:
    if not name or "\0" in name:
        return None
    path = saved_as(Path(os.path.expanduser(name)))
    if os.path.isdir(path):
        files = path / AGENT_FILE, path / GRAPH_FILE, Path(f"{path}.zip")
        return next(filter(os.path.exists, files), files[0])
    return path if os.path.exists(path) or path.suffix or len(path.parts) > 1 else None


def _imported(
    name: str, game: Game, seed: int | None, allow_code: bool, needs: str = "act"
) -> Agent:
    if not allow_code:
        raise AgentError(
            f"{brief(name)} names code, which is run only when the person who starts the program "
            "names it: in an argument, or in the config that they give"
        )
    found, home = import_code(name), home_of(name)
    if callable(found) and (isinstance(found, type) or not hasattr(found, needs)):
        with home.entered():
            found = run_or_report(f"{name}, called with no arguments,", found)
    if not callable(getattr(found, needs, None)) or isinstance(found, type):
        raise AgentError(f"{name} gives {brief(found)}, which is not an object with {needs}")
    if isinstance(found, Agent):
        return _adopt(found, game, seed)
    return UserAgent(game, found, name, home)


def _searcher(
    kind: str, game: Game, budget: int | None, guide: str | None, allow_code: bool
) -> Agent:
    budgets = () if budget is None else (budget,)
    if kind != "search":
        return plugins[kind]()(game, *budgets)
    if guide is None:
        return SearchAgent(game, load_champion(game), *budgets)
    if plain_name(guide).partition(":")[0] in _SEARCHERS:
        raise AgentError(f"a search cannot guide a search: {brief(guide)}")
    if names_code(guide):
        loaded = _imported(guide, game, None, allow_code, needs="assess")
    else:
        loaded = load_agent(guide, game=game, allow_code=False)
    agent = SearchAgent(game, loaded, *budgets)
    agent.name = f"search:{budget}:{guide}"
    return agent


def _budget(name: str, given: int | None) -> int | None:
    kind, has_budget, text = name.partition(":")
    if not has_budget:
        return given
    if given is not None:
        raise AgentError(f"the budget is given twice: as {brief(name)} and as {brief(given)}")
    try:
        return int(text)
    except ValueError:
        raise AgentError(
            f"the budget in {brief(name)} should be a whole number, as in {kind}:2000"
        ) from None


def _adopt(actor: object, game: Game, seed: int | None) -> Agent:
    if isinstance(actor, Agent):
        if actor.game not in compatible_versions(game):
            raise AgentError(f"{actor.name} plays {actor.game.title}, not {game.title}")
        agent = actor if seed is None else actor.reseeded(seed)
        has_own_act = getattr(agent.act, "__func__", None) is not Agent.act  # Games skip ours.
        return UserAgent(game, agent) if has_own_act else agent
    if not isinstance(actor, Actor) or isinstance(actor, type):
        raise AgentError(f"an agent is a name, a path or an object with act, not {brief(actor)}")
    return UserAgent(game, actor)


def _refuse_temperature(temperature: float | None, agent: str) -> None:
    if temperature is not None:
        raise AgentError(f"temperature is for checkpoints, not for {agent}")
