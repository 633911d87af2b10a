"""A run folder: its files, its lock and what `--resume` may change. See docs/formats.md."""

import csv
import hashlib
import io
import json
import logging
import os
import zlib
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import safetensors.numpy
import tomli_w

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import AGENT_FILE, GRAPH_FILE, SavedAgent, read_saved
from vandtia_env.engine.game import find_game
from vandtia_env.errors import ConfigError, InputError, RunError, printable
from vandtia_env.learning.config import BUDGETS, Config, default_config, dotted, read_data
from vandtia_env.learning.learner import Metrics, State
from vandtia_env.learning.machine import is_memory_fault
from vandtia_env.learning.references import label
from vandtia_env.learning.warm_start import as_started
from vandtia_env.support import files
from vandtia_env.support.schema import refuse_newer
from vandtia_env.support.user_code import is_from_user_code

FORMAT_VERSION, RESULT_VERSION = 2, 1
MAX_STATE_BYTES = 16 * 2**30
MAX_DATA_BYTES = 2**30
"""Of the JSON in a state, once it is unpacked."""
RUNS = Path("runs")

_DATA = "data.json.zlib"
_BEST = "best"
_RESULT_KEYS = {"format_version", "agent", "steps", "seconds", "evaluation", "signal", "best"}
_FREE = {*BUDGETS, "device", "threads", "snapshots", "format_version"}
"""The keys that `--resume` may change."""
_SECOND_TUNING = {"rollout": 96, "move_cost": 0.005}
_FIRST_TUNING = _SECOND_TUNING | {
    "overlap": False,
    "sample_share": 1.0,
    "weight_decay": 0.0,
    "entropy_fade": 0.0,
    "value_weight": 0.5,
    "free_moves": 0,
}
"""The keys of `[ppo]` that the earlier releases' default configs had other values for."""


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path = Path(os.path.expanduser(path))
        self.config = path / "config.toml"
        self.state = path / "state.safetensors"
        self.log = path / "log.csv"
        self.curve = path / "curve.png"
        self.result = path / "result.json"
        self.tensorboard = path / "tensorboard"
        self.snapshots = path / "snapshots"
        self._agents = path / AGENT_FILE, path / GRAPH_FILE
        self._lock = path / ".lock"
        self._warned_of: set[Path] = set()
        self._is_new = False

    @property
    def agent(self) -> Path:
        """The checkpoint, or the graph of a run with an own network."""
        return next(filter(os.path.exists, self._agents), self._agents[0])

    @classmethod
    def numbered(cls, name: str, resume: bool) -> "RunFolder":
        """A new, empty `runs/NAME-N` that no other process gets; or to resume, the last run's."""
        found = {path.name.removeprefix(f"{name}-"): path for path in RUNS.glob(f"{name}-*")}
        taken = {int(number): path for number, path in found.items() if number.isdecimal()}
        if resume:
            runs = (number for number, path in taken.items() if cls(path).holds_run())
            return cls(taken.get(max(runs, default=1), RUNS / f"{name}-1"))
        free = (RUNS / f"{name}-{number}" for number in count(max(taken, default=0) + 1))
        folder = cls(files.make_new_folder(free, RunError))
        folder._is_new = True
        return folder

    def own_files(self) -> list[Path]:
        """Those that are there, of the files that a run writes."""
        bests = (agent.with_stem(_BEST) for agent in self._agents)
        own = *self._agents, *bests, self.config, self.state, self.log, self.curve, self.snapshots
        return list(filter(os.path.lexists, own))

    def holds_run(self) -> bool:
        return bool(self.own_files())

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Keep other runs out. The system drops the lock if this process is killed."""
        if resume and not self.holds_run():
            raise RunError(f"{self.path}: there is no run here to resume")
        is_new = self._is_new or not os.path.lexists(self.path)
        files.make_folder(self.path, RunError)
        with self.writing():
            try:
                lock = filelock.FileLock(self._lock).acquire(blocking=False)
            except filelock.Timeout:
                raise RunError(f"{self.path}: another run is using this folder now") from None
        try:
            with lock:
                if not resume:
                    self._require_free()
                yield
        finally:
            if is_new:
                self._remove_if_unused()

    def _require_free(self) -> None:
        if os.path.exists(self.state):
            raise RunError(
                f"{self.path}: this folder holds a run already; "
                "add --resume to go on with it, or choose another --out"
            )
        if taken := self.own_files():
            raise RunError(f"{taken[0]}: a run here would replace this; choose another --out")

    def _remove_if_unused(self) -> None:
        """For a folder that was made for a run which then could not start."""
        with suppress(OSError):
            if set(self.path.iterdir()) <= {self._lock}:
                self._lock.unlink(missing_ok=True)
                self.path.rmdir()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as fault:
            kept = "; the last save is intact, and --resume goes on from it"
            cause = files.cause_of(fault) + kept * os.path.exists(self.state)
            raise RunError(f"{self.path}: cannot write here: {cause}") from None

    def _write(self, path: Path, content: bytes) -> None:
        with self.writing():
            path.parent.mkdir(exist_ok=True)
            files.write_atomically(path, content)

    def write_agent(self, agent: SavedAgent) -> None:
        self._write(self.path / _file_name(agent), agent.to_bytes())

    def write_snapshot(self, agent: SavedAgent) -> None:
        name = _file_name(agent).with_stem(f"{agent.steps:012}")
        self._write(self.snapshots / name, agent.to_bytes())

    def write_best(self, agent: SavedAgent | None, ours: Container[str]) -> Path | None:
        """Keep it beside the run's agent, or none. Only a file whose digest is `ours` gives way."""
        path = self.agent.with_stem(_BEST)
        with self.writing():
            if os.path.lexists(path) and digest(path.read_bytes()) not in ours:
                if agent:
                    self._warn_once(path, "is not the run's own, so it cannot keep its best there")
                return None
            if agent is None:
                path.unlink(missing_ok=True)
                return None
        self._write(path, agent.to_bytes())
        return path

    def write_result(self, text: str | None) -> None:
        """Or none, while the run goes on. Only a run's own result gives way."""
        if os.path.lexists(self.result) and not _is_result(self.result):
            self._warn_once(self.result, "is not the run's own, so it cannot keep its result there")
        elif text:
            self.write_report(self.result, f"{text}\n".encode())
        else:
            with self.writing(), suppress(PermissionError):
                self.result.unlink(missing_ok=True)

    def write_config(self, config: Config) -> None:
        """Unless the file says this already, perhaps with a user's comments."""
        if not os.path.exists(self.config) or self.read_config().as_data() != config.as_data():
            self._write(self.config, tomli_w.dumps(config.as_data()).encode())

    def read_config(self) -> Config:
        """As the file has it, or without the file, as the run used it. No code is imported."""
        if os.path.lexists(self.config):
            return _stored_config(read_data(self.config), self.config)
        return self.used_config(self.read_state())

    def used_config(self, state: State) -> Config:
        """What the run was trained by, whatever has been done to `config.toml` since."""
        with self.reading_state():
            data = state.data.get("config")
            if data is None:  # A run of format 1 has it in its best agent only.
                data = Checkpoint.from_bytes(state.tensors["best"].tobytes(), "best", None).config
            return _stored_config(data, self.state)

    def write_state(self, state: State) -> None:
        text = json.dumps(state.data | {"format_version": FORMAT_VERSION}).encode()
        files.check_size(len(text), MAX_DATA_BYTES, RunError, f"{self.state}: {_DATA}")
        data = np.frombuffer(zlib.compress(text, 1), np.uint8)
        content = safetensors.numpy.save(state.tensors | {_DATA: data})
        files.check_size(len(content), MAX_STATE_BYTES, RunError, self.state)
        self._write(self.state, content)

    def read_state(self) -> State:
        if not os.path.lexists(self.state):
            raise RunError(
                f"{self.state}: the file is missing, so there is no run here to resume. "
                "To train on from an agent, give it as --init, with another --out"
            )
        content = files.read_bytes(self.state, RunError, MAX_STATE_BYTES)
        with self.reading_state():
            tensors = safetensors.numpy.load(content)
            packed, stream = tensors.pop(_DATA).tobytes(), zlib.decompressobj()
            unpacked = stream.decompress(packed, MAX_DATA_BYTES + 1)
            files.check_size(len(unpacked), MAX_DATA_BYTES, RunError, f"{self.state}: {_DATA}")
            if not stream.eof:
                raise zlib.error(f"{_DATA} is cut off")
            text = unpacked.decode()
        data: dict[str, Any] = files.parse_json(text, RunError, self.state)
        refuse_newer(data, FORMAT_VERSION, RunError, self.state)
        return State(tensors, data)

    @contextmanager
    def reading_state(self) -> Iterator[None]:
        faults = (LookupError, RuntimeError, TypeError, ValueError, OverflowError, zlib.error)
        try:
            yield
        except (*faults, AttributeError, safetensors.SafetensorError) as fault:
            if isinstance(fault, RunError) or is_memory_fault(fault) or is_from_user_code(fault):
                raise
            cause = " ".join(str(fault).split())[:120]
            raise RunError(f"{self.state}: damaged, or not of this config ({cause})") from None

    def write_log(self, rows: list[Metrics]) -> None:
        text = io.StringIO()
        columns = list(dict.fromkeys(name for row in rows for name in row))
        table = csv.DictWriter(text, columns, lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
        self.write_report(self.log, text.getvalue().encode())

    def write_report(self, path: Path, content: bytes) -> None:
        """A file that the state can give again. Windows cannot replace one that a program has
        open, which is no reason to stop a run."""
        with self.writing():
            try:
                files.write_atomically(path, content)
                self._warned_of.discard(path)
            except PermissionError as fault:
                cause = files.cause_of(fault)
                self._warn_once(path, f"is out of date until a save can write it: {cause}")

    def _warn_once(self, path: Path, trouble: str) -> None:
        if path not in self._warned_of:
            logging.getLogger(__name__).warning(printable(f"{path} {trouble}"))
        self._warned_of.add(path)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def continued(given: Config, folder: RunFolder, state: State) -> Config:
    """The config to go on by, once it is known to mean what the run's own does."""
    used = folder.used_config(state)
    config = _as_then_tuned(as_started(given, find_game(used.game), used.network), used)
    if change := _change(used, config):
        raise RunError(f"{folder.path}: --resume cannot change {change}")
    if os.path.lexists(folder.config) and (change := _change(used, folder.read_config())):
        raise RunError(
            f"{folder.config}: this file has been edited, and --resume cannot change {change}"
        )
    if _holds_another_agent(folder, used):
        raise RunError(f"{folder.agent}: this is not the run's agent; move it away, and try again")
    # The order of the rules and of the opponents decides which games get which.
    order = list(used.opponents)
    opponents = sorted(config.opponents.items(), key=lambda item: order.index(label(item[0])))
    return config.model_copy(update={"rules": used.rules, "opponents": dict(opponents)})


def _is_result(path: Path) -> bool:
    with suppress(RunError):
        data = files.read_json(path, RunError)
        return isinstance(data, dict) and data.keys() == _RESULT_KEYS
    return False


def _file_name(agent: SavedAgent) -> Path:
    return Path(AGENT_FILE if isinstance(agent, Checkpoint) else GRAPH_FILE)


def _as_then_tuned(config: Config, used: Config) -> Config:
    """The default config also goes on with a run that an earlier release began by it."""
    today = default_config(config.game).ppo
    for tuning in (_FIRST_TUNING, _SECOND_TUNING):
        retuned = {key: old for key, old in tuning.items() if getattr(today, key) != old}
        is_default = all(getattr(config.ppo, key) == getattr(today, key) for key in retuned)
        if is_default and all(getattr(used.ppo, key) == old for key, old in retuned.items()):
            return config.replace(ppo=retuned)
    return config


def _stored_config(data: object, source: Path) -> Config:
    try:
        config = Config.parse(data, ConfigError, source)
    except ConfigError as fault:
        if fault.cause.get("keys") != ["game"]:
            raise
        raise RunError(
            f"{fault}. A game is never imported from a run folder, so resume with the same --game "
            "or config that the run began with"
        ) from None
    with suppress(ConfigError):  # An old run that was started from Python may have relative paths.
        return config.found_from(Path())
    return config


def _holds_another_agent(folder: RunFolder, used: Config) -> bool:
    """An agent that is missing or damaged is written again."""
    try:
        agent = read_saved(folder.agent)
    except InputError:
        return False
    try:
        own = _stored_config(agent.config, folder.agent)
        return bool(_change(used.without_folders(), own.without_folders()))
    except InputError:
        return True


def _change(used: Config, given: Config) -> str | None:
    """The first difference in meaning, in words."""
    old, new = _flat(used), _flat(given)
    for key in dict.fromkeys([*old, *new]):
        if old.get(key) != new.get(key):
            was, wanted = (data.get(key, "not set") for data in (old, new))
            return f"{key}, which is {was} in this run, to {wanted}"
    if _tables(used) != _tables(given):
        was, wanted = (config.as_data()["rules"] or "the standard ones" for config in (used, given))
        return f"rules, which are {was} in this run, to {wanted}"
    return None


def _flat(config: Config) -> dict[str, Any]:
    """By dotted keys. An own network may be given by name one time, and as an object the next."""
    data = {key: value for key, value in config.as_data().items() if key not in {*_FREE, "rules"}}
    if "module" in data["network"]:
        data["network"]["module"] = "an own network"
    opponents = data.pop("opponents")
    return dotted(data) | {"opponents": opponents}


def _tables(config: Config) -> tuple[object, Counter[object]]:
    """What the rules come to, however they are spelt and in whichever order."""
    tables: list[object] = [tuple(table.settings().items()) for table in config.tables()]
    return tables[0], Counter(tables)
