"""The processes that train together: those that torchrun started, or this one alone."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from dinocards._util import checks
from dinocards._util.cores import checked_threads
from dinocards.agents._fit import differences
from dinocards.agents._torch_state import as_real

Result = TypeVar("Result")


@contextmanager
def _connection_errors() -> Iterator[None]:
    """When one process ends, the others find out in their next exchange."""
    try:
        yield
    except RuntimeError as error:
        reason = str(error).partition("\n")[0][:200]
        raise ConnectionError(
            f"lost touch with another process of this run, whose own message may say why ({reason})"
        ) from error


class ProcessGroup:
    """Collective operations, which every process must call in the same order."""

    def __init__(self, device: torch.device, threads: int = 1) -> None:
        """`threads` are those for this process's games."""
        joined = distributed.is_available() and distributed.is_initialized()
        self.device, self.threads = device, threads
        # Gloo needs tensors on the CPU.
        self._exchange_device = device if device.type == "cuda" else torch.device("cpu")
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1

    @property
    def is_main(self) -> bool:
        """Only rank 0 reads and writes files, so the others need no shared disk."""
        return self.rank == 0

    def mean(self, tensors: list[Tensor]) -> list[Tensor]:
        if self.size == 1:
            return tensors
        flat = self._all_reduce(torch.cat([tensor.flatten() for tensor in tensors]), "SUM")
        parts = (flat.to(self.device) / self.size).split([tensor.numel() for tensor in tensors])
        return [part.view_as(tensor) for part, tensor in zip(parts, tensors, strict=True)]

    def max(self, *numbers: float) -> list[float]:
        if self.size == 1:
            return list(numbers)
        return self._all_reduce(torch.tensor(numbers, dtype=torch.float64), "MAX").tolist()

    def sum(self, count: int) -> int:
        return count if self.size == 1 else int(self._all_reduce(torch.tensor(count), "SUM"))

    def _all_reduce(self, tensor: Tensor, operation: str) -> Tensor:
        shared = tensor.to(self._exchange_device)
        with _connection_errors():
            distributed.all_reduce(shared, getattr(distributed.ReduceOp, operation))
        return shared

    def broadcast_state(self, network: torch.nn.Module) -> None:
        """Overwrite its state with rank 0's."""
        if self.size == 1:
            return
        state = network.state_dict()
        extra = {name: state[name] for name in state if name.endswith("_extra_state")}
        for name in sorted(state.keys() - extra):
            shared = as_real(state[name]).to(self._exchange_device).contiguous()
            with _connection_errors():
                distributed.broadcast(shared, 0)
            as_real(state[name]).copy_(shared)
        if extra:
            state.update(self.run_on_main(lambda: extra))
            network.load_state_dict(state)

    def check_same(self, facts: dict[str, Any]) -> None:
        """All refuse unless all have the same, as each would wait in another exchange."""
        if self.size > 1:
            by_rank: list[Any] = [None] * self.size
            with _connection_errors():
                distributed.all_gather_object(by_rank, facts)
            _refuse_differences(by_rank)

    def run_on_main(self, work: Callable[[], Result]) -> Result:
        """Rank 0 does the work, and all get its result or its refusal."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None, None]
        if self.is_main:
            try:
                outcome[0] = work()
            except (OSError, ValueError) as error:
                outcome[1] = error
        with _connection_errors():
            distributed.broadcast_object_list(outcome, device=self._exchange_device)
        result, refusal = outcome
        if refusal is not None:
            raise refusal
        return result


def _refuse_differences(by_rank: list[dict[str, Any]]) -> None:
    for rank, facts in enumerate(by_rank):
        if found := differences(facts, by_rank[0], (f"on rank {rank}", "on rank 0")):
            raise ValueError(f"the processes of a run must agree, but {found}")


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """By default torch takes every core, and crawls if another job has one of them."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def process_group(device_name: str, threads: int | None) -> Iterator[ProcessGroup]:
    """Join torchrun's other processes, if any. Torch is left as it was found."""
    device = _device(device_name)
    # Some clusters set WORLD_SIZE for every job.
    launched = "RANK" in os.environ and int(os.environ.get("WORLD_SIZE", "1")) > 1
    joins = launched and not distributed.is_initialized()
    if joins:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        with _connection_errors():
            _join("nccl" if device.type == "cuda" else "gloo")
    try:
        with torch_threads(threads or 1), torch.enable_grad(), torch.random.fork_rng(devices=[]):
            yield ProcessGroup(device, threads or _own_cores())
    finally:
        if joins:
            distributed.destroy_process_group()


def _own_cores() -> int:
    """torchrun's processes on one machine share its cores."""
    return max(checked_threads(None) // int(os.environ.get("LOCAL_WORLD_SIZE", "1")), 1)


def _join(backend: str) -> None:
    """Under a prefix of its own: torchrun's store still holds the addresses of earlier groups."""
    names = ("MASTER_ADDR", "MASTER_PORT", "RANK", "WORLD_SIZE")
    store, rank, size, groups = _rendezvous(*map(os.environ.get, names))
    own = distributed.PrefixStore(f"dinocards/{next(groups)}", store)
    own.set(f"backend/{rank}", backend)
    _refuse_differences(
        [{"device's backend": own.get(f"backend/{r}").decode()} for r in range(size)]
    )
    distributed.init_process_group(backend, store=own, rank=rank, world_size=size)


@cache
def _rendezvous(*variables: str | None) -> tuple[Any, int, int, Iterator[int]]:
    """Kept, as rank 0 may host the store, and the others may be back before it has left."""
    store, rank, size = next(distributed.rendezvous("env://"))
    return store, rank, size, itertools.count()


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
