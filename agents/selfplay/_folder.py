"""A run's folder: checkpoints, the record of the run, TensorBoard logs and the learning curve."""

import json
import shutil
from pathlib import Path

from dinocards._util.extras import require
from dinocards._util.files import SCRATCH_PREFIX, FilePath, replacing
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._checkpoints import AGENT_FILE
from dinocards.agents._tensor_files import Arrays, Facts

STATE_FILE, MANIFEST_FILE, CURVE_FILE, LOGS = "state.safetensors", "run.json", "curve.png", "logs"
STATE_KIND = "training state"
MAX_STATE_BYTES = 2**32
_FILES = (STATE_FILE, AGENT_FILE, MANIFEST_FILE, CURVE_FILE)


def saved_state(out: FilePath) -> tuple[Arrays, Facts]:
    if not (file := Path(out) / STATE_FILE).exists():
        raise FileNotFoundError(f"there is no run to resume in {out}: it has no {STATE_FILE}")
    return tensor_files.read(STATE_KIND, file, MAX_STATE_BYTES)


def check_free(out: FilePath) -> None:
    if any((Path(out) / name).exists() for name in _FILES):
        raise FileExistsError(
            f"{out} already holds a run; go on with --resume, replace it with --force, "
            "or choose another folder"
        )


class Folder:
    def __init__(self, out: FilePath, *, fresh: bool, steps: int) -> None:
        require("matplotlib", "train")
        require("tensorboard", "train")
        from torch.utils.tensorboard import SummaryWriter

        self._path = path = Path(out)
        self._drawn = 0
        if path.exists() and not path.is_dir():
            raise NotADirectoryError(f"{out} is a file, and a run needs a folder")
        path.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in path.glob(f"{SCRATCH_PREFIX}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        if fresh and (path / STATE_FILE).exists():
            for file in (path / CURVE_FILE, *path.glob(f"{LOGS}/events.out.tfevents.*")):
                file.unlink(missing_ok=True)
        # Purging hides what was logged after the checkpoint from which a run resumes.
        self._logs = SummaryWriter(str(path / LOGS), purge_step=steps + 1)

    def log(self, group: str, scalars: dict[str, float], steps: int) -> None:
        for name, value in scalars.items():
            self._logs.add_scalar(f"{group}/{name}", value, steps)

    def close(self) -> None:
        self._logs.close()

    def save(self, state: bytes, agent: bytes, manifest: Facts) -> None:
        """The agent goes first, or a run could count as finished without its last agent."""
        self._logs.flush()
        tensor_files.write(self._path / AGENT_FILE, agent)
        tensor_files.write(self._path / STATE_FILE, state)
        tensor_files.write(
            self._path / MANIFEST_FILE, f"{json.dumps(manifest, indent=2)}\n".encode()
        )

    def draw(self, results: list[Facts], title: str) -> None:
        if len(results) == self._drawn:
            return
        from matplotlib.figure import Figure

        self._drawn = len(results)
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        for opponent in dict.fromkeys(result["opponent"] for result in results):
            own = [result for result in results if result["opponent"] == opponent]
            millions = [result["steps"] / 1e6 for result in own]
            rate, low, high = ([100 * r[key] for r in own] for key in ("win_rate", "low", "high"))
            axes.plot(millions, rate, marker=".", label=f"against {opponent}")
            axes.fill_between(millions, low, high, alpha=0.2)
        axes.set(title=title, xlabel="million decisions", ylabel="games won, % (95% interval)")
        axes.grid(alpha=0.3)
        axes.legend()
        with replacing(self._path / CURVE_FILE) as scratch:
            figure.savefig(scratch, dpi=120)
