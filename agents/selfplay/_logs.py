"""TensorBoard's event files. Its own writer fails on another thread when the disk is full."""

import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

PREFIX = "events.out.tfevents."


class Logs:
    def __init__(self, folder: Path, steps: int) -> None:
        folder.mkdir(exist_ok=True)
        self._file = folder / f"{PREFIX}{time.time_ns()}"
        self._append(file_version="brain.Event:2")
        # Hides what was logged after the checkpoint from which a run resumes.
        self._append(step=steps + 1, session_log={"status": SessionLog.START})

    def add(self, group: str, scalars: dict[str, float], steps: int) -> None:
        values = [{"tag": f"{group}/{name}", "simple_value": x} for name, x in scalars.items()]
        self._append(step=steps, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        try:
            with self._file.open("ab") as stream:
                RecordWriter(stream).write(
                    Event(wall_time=time.time(), **fields).SerializeToString()
                )
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._file)) from None
