"""A process group over MPI."""

from __future__ import annotations

import contextlib
import itertools
import os
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from pytreerae.arrays import Array
from pytreerae.errors import Error
from pytreerae.lazy import cached_property
from pytreerae.nn.workspace import Workspace
from pytreerae.threads import allowed_cores, core_quota, warn_if_bound
from pytreerae.training.distributed.group import Arrival, ProcessGroup, Usage

_Value = TypeVar("_Value")
_FAILURE_TAG = 1
_MESSAGE_TAGS = range(2, 1000)
_SPINNING_SECONDS = 0.01
_yield_core = getattr(os, "sched_yield", lambda: time.sleep(0))


def _clocks() -> Array:
    return np.array([time.monotonic(), time.process_time()])


class RankError(Error):
    """Another rank failed."""


@dataclass
class _Transfer:
    name: str
    tag: int
    sent: list[Array]
    arrived: list[Array]
    requests: list[Any]
    unheard: int  # how many ranks have yet to start sending


class MpiGroup(ProcessGroup):
    """No call blocks inside MPI before all ranks are known to have reached it. So a waiting rank
    hears of another's failure, answers signals, and leaves its core to those that share it."""

    def __init__(self, comm: Any) -> None:
        if not isinstance(comm, MPI.Intracomm):
            raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
        self._comm = comm.Dup()
        self.rank = comm.rank
        self.size = comm.size
        self._objects = pkl5.Intracomm(self._comm)  # which may be over 2 GiB, even before MPI 4
        self._inbox = Workspace()
        self._tags = itertools.cycle(_MESSAGE_TAGS)
        # After a failure these stay, since MPI may still use their memory.
        self._transfers: dict[int, _Transfer] = {}
        self._unfinished: list[object] = []
        self._started = _clocks()
        self._waited = np.zeros(2)  # by both clocks
        self._bytes_sent = 0

    def cores(self) -> int:
        return self._cores

    @cached_property
    def _cores(self) -> int:
        this_host = socket.gethostname()
        allowed = allowed_cores()
        every_rank = self.gather((this_host, allowed))
        neighbours = [cores for host, cores in every_rank if host == this_host]
        if self.leads:
            warn_if_bound(set().union(*neighbours))
        sharing = sum(not cores.isdisjoint(allowed) for cores in neighbours)
        return max(1, min(len(allowed) // sharing, core_quota() // len(neighbours)))

    def gather(self, value: _Value) -> list[_Value]:
        with self._meeting():
            return list(self._objects.allgather(value))

    def collect(self, value: _Value) -> list[_Value]:
        with self._meeting():
            return list(self._objects.gather(value) or ())

    def from_leader(self, make: Callable[[], _Value]) -> _Value:
        value = make() if self.leads else None
        with self._meeting():
            received: _Value = self._objects.bcast(value)
        return received

    def exchange(self, values: list[_Value]) -> list[_Value]:
        with self._meeting():
            return list(self._objects.alltoall(values))

    def post(self, name: str, messages: list[Array]) -> Arrival:
        transfer = _Transfer(
            name=name,
            tag=next(self._tags),
            sent=messages,
            arrived=list(messages),
            requests=[],
            unheard=self.size - 1,
        )
        self._transfers[transfer.tag] = transfer
        with self._waiting():
            for step in range(1, self.size):  # so that they do not all begin with one rank
                rank = (self.rank + step) % self.size
                transfer.requests.append(self._comm.Isend(messages[rank], rank, transfer.tag))
                self._bytes_sent += messages[rank].nbytes
            self._poll()
        return lambda: self._arrival(transfer)

    def usage(self) -> Usage:
        seconds, cpu_seconds = _clocks() - self._started
        waiting, cpu_waiting = self._waited
        return Usage(seconds, cpu_seconds - cpu_waiting, waiting, self._bytes_sent)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
            with self._meeting():
                pass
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

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        start = _clocks()
        yield
        self._waited += _clocks() - start

    @contextlib.contextmanager
    def _meeting(self) -> Iterator[None]:
        with self._waiting():
            request = self._comm.Ibarrier()
            start = time.monotonic()
            while not request.Test():
                self._listen()
                time.sleep(min(0.05, (time.monotonic() - start) / 20))
            yield

    def _poll(self) -> None:
        """Messages move only while they are polled."""
        status = MPI.Status()
        for transfer in self._transfers.values():
            while transfer.unheard:
                message = self._comm.Improbe(tag=transfer.tag, status=status)
                if not message:
                    break
                rank = status.Get_source()
                room = self._inbox.vector(f"{transfer.name} {rank}", status.Get_count(), np.uint8)
                transfer.arrived[rank] = room
                transfer.requests.append(message.Irecv(room))
                transfer.unheard -= 1
            if transfer.requests and MPI.Request.Testall(transfer.requests):
                transfer.requests.clear()

    def _arrival(self, transfer: _Transfer) -> list[Array]:
        """It naps only while some rank has not even begun to send."""
        with self._waiting():
            start = time.monotonic()
            while transfer.unheard or transfer.requests:
                _yield_core()
                waited = time.monotonic() - start
                if waited > _SPINNING_SECONDS:
                    self._listen()
                    time.sleep(min(0.002, waited / 100) * bool(transfer.unheard))
                self._poll()
        return self._transfers.pop(transfer.tag).arrived

    def _listen(self) -> None:
        if self._comm.iprobe(tag=_FAILURE_TAG):
            raise RankError(self._comm.recv(tag=_FAILURE_TAG))
