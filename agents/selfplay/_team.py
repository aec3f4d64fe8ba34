"""The processes that train together: those that torchrun started, or this one alone."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from dinocards._util import checks

Result = TypeVar("Result")


class Team:
    def __init__(self, device: torch.device) -> None:
        joined = distributed.is_available() and distributed.is_initialized()
        self.device = device
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1

    @property
    def leads(self) -> bool:
        """Only the leader reads and writes files, so the others need no shared disk."""
        return self.rank == 0

    def average(self, tensors: list[Tensor]) -> list[Tensor]:
        if self.size == 1:
            return tensors
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        distributed.all_reduce(flat)
        parts = (flat / self.size).split([tensor.numel() for tensor in tensors])
        return [part.view_as(tensor) for part, tensor in zip(parts, tensors, strict=True)]

    def largest(self, *numbers: float) -> list[float]:
        if self.size == 1:
            return list(numbers)
        shared = torch.tensor(numbers, dtype=torch.float64, device=self.device)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def follow(self, tensors: list[Tensor]) -> None:
        """Overwrite these with the leader's."""
        if self.size > 1:
            for tensor in tensors:
                distributed.broadcast(tensor.detach(), 0)

    def leaders(self, work: Callable[[], Result]) -> Result:
        """The leader does the work, and all get its result."""
        results: list[Any] = [work() if self.leads else None]
        if self.size > 1:
            distributed.broadcast_object_list(results, device=self.device)
        return results[0]


@contextmanager
def assembled(device_name: str, threads: int) -> Iterator[Team]:
    """Join torchrun's other processes, if any. Torch is left as it was found."""
    device = _device(device_name)
    joins = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized()
    if joins:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.enable_grad():
            yield Team(device)
    finally:
        torch.set_num_threads(threads_before)
        if joins:
            distributed.destroy_process_group()


def _device(name: str) -> torch.device:
    try:
        device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise ValueError(
            f"torch cannot use the device {checks.show(name)} ({reason}); "
            "give cpu, or with a GPU and a torch built for it cuda or cuda:N"
        ) from None
    return device
