"""OpenSpiel. Importing this registers `vandtia` and `vandatta` for `pyspiel.load_game`."""

from vandtia_env.extras import require

require("openspiel", "pyspiel")

from vandtia_env.openspiel.ismcts import ISMCTSAgent  # noqa: E402

__all__ = ["ISMCTSAgent"]
