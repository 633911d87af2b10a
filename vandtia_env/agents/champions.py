"""The shipped networks. A generation stays as it is, so that results against it can be repeated."""

from pathlib import Path

from vandtia_env.engine.game import Game
from vandtia_env.errors import AgentError, brief
from vandtia_env.files import shipped

GENERATIONS = {
    "vandtia": ("vandtia_v0.safetensors",),
    "vandatta": ("vandatta_v0.safetensors",),
}
"""Each game's files in `checkpoints/`, the oldest first."""


def champion_file(game: Game, name: str = "champion") -> Path:
    """Of `champion:N`, or of `champion`, which is the newest."""
    if game.name not in GENERATIONS:
        raise AgentError(f"{game.title} has no champion, which `champion` and `search` need")
    files = {f"champion:{n}": file for n, file in enumerate(GENERATIONS[game.name], 1)}
    files["champion"] = GENERATIONS[game.name][-1]
    if name not in files:
        raise AgentError(f"there is no {brief(name)}; {game.title} has {', '.join(files)}")
    return shipped("checkpoints") / files[name]
