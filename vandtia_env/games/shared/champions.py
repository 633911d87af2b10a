"""Where the shipped networks are, and the usual way to share the tables among them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vandtia_env.support.files import shipped


def files(*names: str) -> list[Path]:
    return [shipped("checkpoints") / f"{name}.safetensors" for name in names]


def two_or_many(table: Mapping[str, Any]) -> Any:
    return np.where(table["players"] > 2, 1, 0)
