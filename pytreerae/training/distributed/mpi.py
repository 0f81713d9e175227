"""A process group over MPI."""

from __future__ import annotations

import contextlib
import functools
import os
import socket
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from pytreerae import _core
from pytreerae.arrays import Array, offsets_of
from pytreerae.errors import Error, UsageError
from pytreerae.lazy import cached_property
from pytreerae.threads import allowed_cores, core_quota, warn_if_bound
from pytreerae.training.distributed.group import ProcessGroup

_Value = TypeVar("_Value")
_FAILURE_TAG = 1
_LISTENING_SECONDS = 0.1
_yield_core = getattr(os, "sched_yield", lambda: time.sleep(0))


class RankError(Error):
    """Another rank failed."""


class MpiGroup(ProcessGroup):
    """No call blocks inside MPI before all ranks are known to have reached it. So a waiting rank
    hears of another's failure, answers signals, and leaves its core to those that share it."""

    def __init__(self, comm: Any) -> None:
        if not isinstance(comm, MPI.Intracomm):
            raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
        self._comm, self.rank, self.size = comm.Dup(), comm.rank, comm.size
        self._objects = pkl5.Intracomm(self._comm)  # which may be over 2 GiB, even before MPI 4
        self._received = np.zeros(0, np.uint8)
        self._unfinished: list[object] = []  # MPI may still write to these after a failure

    def cores(self) -> int:
        return self._cores

    @cached_property
    def _cores(self) -> int:
        own = socket.gethostname(), allowed_cores(), _core.active_isa()
        ranks = self.gather(own)
        if len({isa for _, _, isa in ranks}) > 1:
            raise UsageError(
                "the ranks' processors differ; set PYTREERAE_ISA to what they all have"
            )
        neighbours = [cores for host, cores, _ in ranks if host == own[0]]
        if self.leads:
            warn_if_bound(set().union(*neighbours))
        sharing = sum(not cores.isdisjoint(own[1]) for cores in neighbours)
        return max(1, min(len(own[1]) // sharing, core_quota() // len(neighbours)))

    def gather(self, value: _Value) -> list[_Value]:
        self._meet()
        return list(self._objects.allgather(value))

    def collect(self, value: _Value) -> list[_Value]:
        self._meet()
        return list(self._objects.gather(value) or ())

    def from_leader(self, make: Callable[[], _Value]) -> _Value:
        value = make() if self.leads else None
        self._meet()
        received: _Value = self._objects.bcast(value)
        return received

    def start_sum(self, array: Array) -> Callable[[], None]:
        self.bytes_sent += 2 * array.nbytes * (self.size - 1) // self.size
        return functools.partial(self._wait, self._comm.Iallreduce(MPI.IN_PLACE, array), array)

    def exchange(self, array: Array, sizes: list[int]) -> list[Array]:
        offsets = offsets_of(np.array(sizes))
        if len(self._received) < offsets[-1] * array.itemsize:
            self._received = np.zeros(2 * offsets[-1] * array.itemsize, np.uint8)
        joined = self._received[: offsets[-1] * array.itemsize].view(array.dtype)
        self.bytes_sent += joined.nbytes * (self.size - 1) // self.size
        self._wait(self._comm.Iallgatherv(array, (joined, sizes)), (array, joined))
        return np.split(joined, offsets[1:-1])

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
            self._meet()
        except RankError:
            raise
        except BaseException as error:
            cause = str(error) if isinstance(error, Error) else repr(error)
            for rank in set(range(self.size)) - {self.rank}:
                message = f"{cause[:2000]} (on rank {self.rank})"
                self._unfinished.append(self._comm.isend(message, rank, _FAILURE_TAG))
            raise

    def abort(self, status: int) -> None:
        """Ends every rank, without MPI's own message."""
        time.sleep(0.2)  # for the launcher to pass on what has been printed
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self._comm.Abort(status)

    def _meet(self) -> None:
        request, start = self._comm.Ibarrier(), time.monotonic()
        while not request.Test():
            self._listen()
            time.sleep(min(0.05, (time.monotonic() - start) / 20))

    def _wait(self, request: Any, buffers: object) -> None:
        """A transfer moves only while it is polled, so this never sleeps."""
        self._unfinished.append(buffers)
        start = time.monotonic()
        while not request.Test():
            _yield_core()
            if time.monotonic() - start > _LISTENING_SECONDS:
                self._listen()
        self._unfinished.pop()

    def _listen(self) -> None:
        if self._comm.iprobe(tag=_FAILURE_TAG):
            raise RankError(self._comm.recv(tag=_FAILURE_TAG))
