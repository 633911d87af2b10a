"""OpenSpiel. Importing this registers every known game for `pyspiel.load_game`."""

from vandtia_env.support.extras import require

require("openspiel", "pyspiel")

from vandtia_env.openspiel.games import load_game  # noqa: E402
from vandtia_env.openspiel.ismcts import ISMCTSAgent  # noqa: E402

__all__ = ["ISMCTSAgent", "load_game"]
