"""Reading the policy in a `.zip` that sb3-contrib's MaskablePPO saved.

Beside each pickled setting, SB3 writes a description in plain text. No pickle is run.
"""

import base64
import io
import pickletools
import re
import zipfile
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.importers.sb3_model import (
    SavedPolicy,
    Training,
    policy_of,
    require_plain_mlp,
)
from vandtia_env.agents.importers.torch_file import FAULTS, read_member, read_tensors
from vandtia_env.errors import CheckpointError
from vandtia_env.files import MAX_JSON_VALUES, parse_json

MAX_SETTINGS_BYTES = 64 * 2**20

_OPCODES_OF_AN_ARRAY = 200


def is_zip(content: bytes) -> bool:
    """A safetensors file that began so would have a header of 64 MiB."""
    return content.startswith(b"PK\x03\x04")


def read_policy(content: bytes, source: object, max_bytes: int) -> SavedPolicy:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if archive.infolist()[0].header_offset:  # It has found the end of an archive inside.
                raise ValueError("its table of contents is missing")
            if not {"data", "policy.pth"} <= set(archive.namelist()):
                raise CheckpointError(f"{source}: a zip file, but not a Stable-Baselines3 model")
            text = read_member(archive, "data", MAX_SETTINGS_BYTES).decode()
            settings = parse_json(text, CheckpointError, source, MAX_JSON_VALUES)
            require_plain_mlp(
                settings["policy_class"].get("__module__"),
                settings["observation_space"][":type:"],
                settings["policy_kwargs"],
                source,
            )
            weights = read_tensors(read_member(archive, "policy.pth", max_bytes))
            last_seen = _array_in(settings.get("_last_obs"))
            training = Training(
                settings["num_timesteps"],
                last_seen,
                _second_moments(archive, max_bytes) if last_seen is None else None,
                settings.get("_last_original_obs") is not None,
            )
        return policy_of(weights, settings["policy_kwargs"], training, source)
    except CheckpointError:
        raise
    except FAULTS as fault:
        cause = repr(str(fault)[:100])[1:-1]
        raise CheckpointError(f"{source}: the zip file is cut off or damaged ({cause})") from None


def _array_in(setting: dict[str, Any] | None) -> NDArray[Any] | None:
    """The numbers of a pickled array: its opcodes hold their bytes, and a type such as `f4`."""
    if not setting:
        return None
    opcodes = pickletools.genops(base64.b64decode(setting[":serialized:"]))
    values = [value for _, value, _ in islice(opcodes, _OPCODES_OF_AN_ARRAY)]
    numbers = [it for it in values if isinstance(it, bytes | bytearray) and len(it) > 1]
    types = [it for it in values if isinstance(it, str) and re.fullmatch(r"[fiu][1248]", it)]
    return np.frombuffer(numbers[0], types[0]) if numbers and types else None


def _second_moments(
    archive: zipfile.ZipFile, max_bytes: int
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """Of the first two parameters. A model that has not learned has none, nor has plain SGD."""
    try:
        saved = read_member(archive, "policy.optimizer.pth", max_bytes)
        weight, bias = (read_tensors(saved, "state", number)["exp_avg_sq"] for number in (0, 1))
    except FAULTS:
        return None
    return weight, bias
