"""A run folder: its files, and the lock that keeps two runs apart. docs/formats.md describes it."""

import csv
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import safetensors.numpy
import tomli_w

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import AGENT_FILE
from vandtia_env.errors import ConfigError, RunError
from vandtia_env.files import cause_of, parse_json, read_bytes, write_atomically
from vandtia_env.learning.config import Config, load_config
from vandtia_env.learning.learner import Metrics, Snapshot
from vandtia_env.schema import refuse_newer

FORMAT_VERSION = 1
MAX_STATE_BYTES = 16 * 2**30
RUNS = Path("runs")

_DATA = "data.json.zlib"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.agent = path / AGENT_FILE
        self.config = path / "config.toml"
        self.state = path / "state.safetensors"
        self.log = path / "log.csv"
        self.curve = path / "curve.png"
        self.tensorboard = path / "tensorboard"

    @classmethod
    def numbered(cls, name: str, resume: bool) -> "RunFolder":
        """The first free `runs/NAME-N`, or to resume, the last one."""
        taken = [path.name.removeprefix(f"{name}-") for path in RUNS.glob(f"{name}-*")]
        last = max((int(number) for number in taken if number.isdecimal()), default=0)
        return cls(RUNS / f"{name}-{max(1, last + (not resume))}")

    def holds_run(self) -> bool:
        return any(path.exists() for path in (self.agent, self.config, self.state, self.log))

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Keep other runs out. The system drops the lock if this process is killed."""
        if resume and not self.holds_run():
            raise RunError(f"{self.path}: there is no run here to resume")
        with self.writing():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
            except filelock.Timeout:
                raise RunError(f"{self.path}: another run is using this folder now") from None
        with lock:
            if not resume and self.holds_run():
                raise RunError(
                    f"{self.path}: this folder holds a run already; "
                    "add --resume to go on with it, or choose another --out"
                )
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as fault:
            kept = "; the last save is intact, and --resume goes on from it" * self.state.exists()
            raise RunError(f"{self.path}: cannot write here: {cause_of(fault)}{kept}") from None

    def write_agent(self, agent: Checkpoint) -> None:
        write_atomically(self.agent, agent.to_bytes())

    def write_config(self, config: Config) -> None:
        write_atomically(self.config, tomli_w.dumps(config.as_data()).encode())

    def read_config(self) -> Config:
        if self.config.exists():
            return load_config(self.config)
        return Config.parse(Checkpoint.load(self.agent).config, ConfigError, self.agent)

    def write_state(self, snapshot: Snapshot) -> None:
        text = json.dumps(snapshot.data | {"format_version": FORMAT_VERSION})
        data = np.frombuffer(zlib.compress(text.encode(), 1), np.uint8)
        write_atomically(self.state, safetensors.numpy.save(snapshot.tensors | {_DATA: data}))

    def read_state(self) -> Snapshot | None:
        """None for a run that was killed before its first save."""
        if not self.state.exists():
            if self.agent.exists() and Checkpoint.load(self.agent).steps:
                raise RunError(f"{self.state}: the file is missing, so the run cannot go on")
            return None
        content = read_bytes(self.state, RunError, MAX_STATE_BYTES)
        with self.reading_state():
            tensors = safetensors.numpy.load(content)
            text = zlib.decompress(tensors.pop(_DATA).tobytes()).decode()
        data: dict[str, Any] = parse_json(text, RunError, self.state)
        refuse_newer(data, FORMAT_VERSION, RunError, self.state)
        return Snapshot(tensors, data)

    @contextmanager
    def reading_state(self) -> Iterator[None]:
        faults = (LookupError, RuntimeError, TypeError, ValueError, OverflowError, zlib.error)
        try:
            yield
        except RunError:
            raise
        except (*faults, safetensors.SafetensorError) as fault:
            cause = " ".join(str(fault).split())[:120]
            raise RunError(f"{self.state}: damaged, or not of this config ({cause})") from None

    def write_log(self, rows: list[Metrics]) -> None:
        text = io.StringIO()
        columns = list(dict.fromkeys(name for row in rows for name in row))
        table = csv.DictWriter(text, columns, lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
        write_atomically(self.log, text.getvalue().encode())
