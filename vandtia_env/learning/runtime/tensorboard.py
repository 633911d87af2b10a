"""TensorBoard logs. They are written at once and not by a thread, so that a full disk raises."""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from vandtia_env.learning.learner import Metrics


class TensorBoardWriter:
    def __init__(self, folder: Path, steps: int) -> None:
        """Start a file. TensorBoard drops what an earlier one logged after `steps`."""
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(Event(file_version="brain.Event:2"))
        self._write(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))

    def add(self, steps: int, metrics: Metrics) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()]
        self._write(Event(step=steps, summary=Summary(value=values)))

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
