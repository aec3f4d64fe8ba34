"""A run's folder: checkpoints, the record of the run, TensorBoard logs and the learning curve."""

import json
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dinocards.agents._tensor_files as tensor_files
from dinocards._util.files import FilePath, check_outputs, claimed, expanded, replacing
from dinocards.agents._loading import AGENT_FILE
from dinocards.agents._tensor_files import Arrays, Facts

STATE_FILE, MANIFEST_FILE, CURVE_FILE, LOGS = "state.safetensors", "run.json", "curve.png", "logs"
STATE_KIND = "training state"
MAX_STATE_BYTES = 2**32
_EVENTS = "events.out.tfevents"
_FILES = (STATE_FILE, AGENT_FILE, MANIFEST_FILE, CURVE_FILE)


def saved_state(out: FilePath) -> tuple[Arrays, Facts]:
    if not (file := expanded(out) / STATE_FILE).exists():
        raise FileNotFoundError(f"there is no run to resume in {out}: it has no {STATE_FILE}")
    return tensor_files.read(STATE_KIND, file, MAX_STATE_BYTES)


def holds_a_run(out: FilePath) -> bool:
    return any((expanded(out) / name).exists() for name in _FILES)


def check_free(out: FilePath) -> None:
    if holds_a_run(out):
        raise FileExistsError(
            f"{out} already holds a run; go on with --resume, replace it with --force, "
            "or choose another folder"
        )


def check_sources_are_kept(out: FilePath, sources: Collection[FilePath]) -> None:
    if expanded(out).is_dir():
        check_outputs(*(expanded(out) / name for name in _FILES), overwrite=True, sources=sources)


@contextmanager
def reserved(out: FilePath) -> Iterator[None]:
    """Keep other runs out of the folder. One that is made for nothing is removed again."""
    path = expanded(out)
    if path.exists() and not path.is_dir():
        raise NotADirectoryError(f"{out} is a file, and a run needs a folder")
    made = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    try:
        with claimed(path / STATE_FILE, overwrite=True):
            yield
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


@contextmanager
def _warning_on_failure(file: Path, fault: type[OSError] = OSError) -> Iterator[None]:
    """For files that resuming does not need. On Windows, a viewer may have locked one."""
    try:
        yield
    except fault as error:
        reason = error.strerror or error
        warnings.warn(f"training goes on without updating {file}: {reason}", stacklevel=1)


class Folder:
    """Where a run writes, from `steps` on."""

    def __init__(self, out: FilePath, steps: int) -> None:
        self._path = path = expanded(out)
        self._plotted = 0
        if not steps and (path / STATE_FILE).exists():
            for file in (path / CURVE_FILE, *path.glob(f"{LOGS}/{_EVENTS}.*")):
                with _warning_on_failure(file):
                    file.unlink(missing_ok=True)
        self._events = path / LOGS / f"{_EVENTS}.{time.time():.6f}"  # read in order of name
        self._logs_are_whole = True
        self._append_event(file_version="brain.Event:2")
        # TensorBoard then hides what earlier files logged after the step that a run resumes from.
        self._append_event(step=steps + 1, session_log={"status": "START"})

    def log(self, section: str, scalars: dict[str, float], steps: int) -> None:
        values = [{"tag": f"{section}/{k}", "simple_value": v} for k, v in scalars.items()]
        self._append_event(step=steps, summary={"value": values})

    def _append_event(self, **fields: Any) -> None:
        """SummaryWriter has a thread of its own, where a full disk means a traceback or a hang."""
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        if not self._logs_are_whole:  # nothing can be read after a record that is cut off
            return
        self._logs_are_whole, event = False, Event(wall_time=time.time(), **fields)
        with _warning_on_failure(self._events):
            self._events.parent.mkdir(exist_ok=True)
            with self._events.open("ab") as stream:
                RecordWriter(stream).write(event.SerializeToString())
            self._logs_are_whole = True

    def save(self, state: bytes, agent: bytes, manifest: Facts) -> None:
        """The agent goes first, or a run could count as finished without its last agent."""
        tensor_files.write(self._path / AGENT_FILE, agent)
        tensor_files.write(self._path / STATE_FILE, state)
        with _warning_on_failure(file := self._path / MANIFEST_FILE, PermissionError):
            tensor_files.write(file, f"{json.dumps(manifest, indent=2)}\n".encode())

    def plot(self, points: int, draw: Callable[[Any], None]) -> None:
        if points == self._plotted:
            return
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 4), layout="constrained")
        draw(figure.subplots())
        with _warning_on_failure(file := self._path / CURVE_FILE):
            with replacing(file) as scratch:
                figure.savefig(scratch, dpi=120)
            self._plotted = points
