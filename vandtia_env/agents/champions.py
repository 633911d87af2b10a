"""The shipped networks. A generation stays as it is, so that results against it can be repeated."""

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.agents.specialists import Specialists
from vandtia_env.engine.game import Game
from vandtia_env.errors import AgentError, brief
from vandtia_env.files import shipped

GENERATIONS = {
    "vandtia": (
        ("vandtia_v0",),
        ("vandtia-2-two", "vandtia-2-many", "vandtia-2-house"),
    ),
    "vandatta": (
        ("vandatta_v0",),
        ("vandatta-2-two", "vandatta-2-many", "vandatta-2-house", "vandatta-2-points"),
    ),
}
"""Each game's files in `checkpoints/`, the oldest generation first. A generation is one network
for every table, or one for each `TableKind` that its game has."""


def load_champion(
    game: Game, name: str = "champion", seed: int | None = None, temperature: float | None = None
) -> NetworkAgent:
    """`champion:N`, or `champion`, which is the newest."""
    if game.name not in GENERATIONS:
        raise AgentError(f"{game.title} has no champion, which `champion` and `search` need")
    generations = {f"champion:{n}": files for n, files in enumerate(GENERATIONS[game.name], 1)}
    generations["champion"] = GENERATIONS[game.name][-1]
    if name not in generations:
        raise AgentError(f"there is no {brief(name)}; {game.title} has {', '.join(generations)}")
    paths = [shipped("checkpoints") / f"{stem}.safetensors" for stem in generations[name]]
    members = [Checkpoint.load(path, game).agent(name, seed, temperature) for path in paths]
    return Specialists(members, seed) if len(members) > 1 else members[0]
