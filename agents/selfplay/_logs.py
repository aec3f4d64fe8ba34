"""TensorBoard's event files.

SummaryWriter writes on a thread of its own, where a full disk means a traceback or a hang.
"""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


def start(file: Path, steps: int) -> None:
    """TensorBoard hides what earlier files logged after `steps`, from which a run resumes."""
    file.parent.mkdir(exist_ok=True)
    restart = Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START))
    _append(file, Event(file_version="brain.Event:2"), restart)


def add(file: Path, scalars: dict[str, float], steps: int) -> None:
    values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
    _append(file, Event(step=steps, summary=Summary(value=values)))


def _append(file: Path, *events: Event) -> None:
    with file.open("ab") as stream:
        for event in events:
            event.wall_time = time.time()
            RecordWriter(stream).write(event.SerializeToString())
