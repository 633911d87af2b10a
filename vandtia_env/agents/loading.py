"""Finding an agent by name, by path, or as it is."""

import os
import pkgutil
from pathlib import Path

from vandtia_env.agents.base import Actor, Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.scripted import ScriptedAgent
from vandtia_env.agents.search import SearchAgent
from vandtia_env.agents.user import UserAgent
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import find_game
from vandtia_env.errors import AgentError, brief, unknown
from vandtia_env.extras import require
from vandtia_env.files import shipped
from vandtia_env.schema import plain_name
from vandtia_env.user_code import import_code, is_code_name, run_or_report

AgentSpec = str | os.PathLike[str] | Actor
"""A built-in agent's name, a file, a run folder, `module:name`, or any object with `act`."""

AGENT_FILE = "agent.safetensors"


def builtin_names(game: Game) -> list[str]:
    return [*game.scripted, "champion", "search"]


def load_agent(
    name_or_path: AgentSpec,
    *,
    game: str | Game,
    seed: int | None = None,
    temperature: float | None = None,
    budget: int | None = None,
    allow_code: bool = True,
) -> Agent:
    """A built-in agent, or the agent in a checkpoint file or a run folder.

    `temperature` overrides a checkpoint's own, and its whims: 1 samples from its policy as it was
    trained, and 0 always takes the likeliest move. `budget` is for `search` and `ismcts`, and can
    also be put in the name: `search:2000`. An object with `act` is made to fit the same interface.

    `package.module:name` and `file.py:name` are imported. Pass `allow_code=False` for a name that
    comes from a stored file or a request.
    """
    game = find_game(game)
    name = plain_name(name_or_path) if isinstance(name_or_path, str) else ""
    if (kind := name.partition(":")[0]) in ("search", "ismcts"):
        _refuse_temperature(temperature, kind)
        return _searcher(kind, game, _budget(name, budget), seed)
    if budget is not None:
        raise AgentError(f"budget is for search and ismcts, not for {brief(name_or_path)}")
    if name in game.scripted:
        _refuse_temperature(temperature, name)
        return ScriptedAgent(game, name, seed)
    if names_code(name_or_path):
        _refuse_temperature(temperature, "an agent object")
        return _imported(str(name_or_path), game, seed, allow_code)
    if name == "champion":
        path = _champion(game)
    elif isinstance(name_or_path, str | os.PathLike):
        name = os.fspath(name_or_path)
        path = _find_file(name, game)
    else:
        _refuse_temperature(temperature, "an agent object")
        return _adopt(name_or_path, game, seed)
    return Checkpoint.load(path, game).agent(name, seed, temperature)


def names_code(spec: object) -> bool:
    """Whether loading this agent would import something."""
    return (
        isinstance(spec, str)
        and is_code_name(spec)
        and plain_name(spec).partition(":")[0] not in ("search", "ismcts", "champion")
        and not os.path.exists(os.path.expanduser(spec))
    )


def _imported(name: str, game: Game, seed: int | None, allow_code: bool) -> Agent:
    if not allow_code:
        raise AgentError(
            f"{brief(name)} names code, which is run only when the person who starts the program "
            "names it: in an argument, or in the config that they give"
        )
    found = import_code(name)
    if callable(found) and (isinstance(found, type) or not isinstance(found, Actor)):
        found = run_or_report(f"{name}, called with no arguments,", found)
    if not isinstance(found, Actor) or isinstance(found, type):
        raise AgentError(f"{name} gives {brief(found)}, which is not an object with act")
    return _adopt(found, game, seed) if isinstance(found, Agent) else UserAgent(game, found, name)


def _champion(game: Game) -> Path:
    return shipped("checkpoints") / f"{game.name}_v0.safetensors"


def _searcher(kind: str, game: Game, budget: int | None, seed: int | None) -> Agent:
    budgets = () if budget is None else (budget,)
    if kind == "search":
        guide = Checkpoint.load(_champion(game), game).network
        return SearchAgent(game, guide, *budgets).reseeded(seed)
    require("openspiel", "pyspiel")
    ismcts: Agent = pkgutil.resolve_name("vandtia_env.openspiel:ISMCTSAgent")(game, *budgets)
    return ismcts.reseeded(seed)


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


def _find_file(name: str, game: Game) -> Path:
    path = Path(os.path.expanduser(name))
    if name and os.path.isdir(path):
        return path / AGENT_FILE
    if "\0" in name or not (name and (os.path.exists(path) or path.suffix or len(path.parts) > 1)):
        raise AgentError(f"{unknown('agent', name, builtin_names(game))} (nor is it a file)")
    return path


def _adopt(actor: object, game: Game, seed: int | None) -> Agent:
    if isinstance(actor, Agent):
        if actor.game is not game:
            raise AgentError(f"{actor.name} plays {actor.game.title}, not {game.title}")
        return actor if seed is None else actor.reseeded(seed)
    if not isinstance(actor, Actor) or isinstance(actor, type):
        raise AgentError(f"an agent is a name, a path or an object with act, not {brief(actor)}")
    return UserAgent(game, actor)


def _refuse_temperature(temperature: float | None, agent: str) -> None:
    if temperature is not None:
        raise AgentError(f"temperature is for checkpoints, not for {agent}")
