"""UDPipe in several processes.

They are plain subprocesses. `multiprocessing` would fork a threaded program or import the user's
script again. loky's workers outlive a killed parent, import from the working folder, and cannot
start within a `multiprocessing.Pool`.
"""

import contextlib
import json
import os
import queue
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from pytreerae.errors import Error, InputError, argument
from pytreerae.models.udpipe.forks import no_fork


class EnginePool:
    """Starts up to `jobs` processes, as work arrives for them."""

    def __init__(self, path: str, jobs: int) -> None:
        self._path = path
        self._creator_pid = os.getpid()
        self._threads = ThreadPoolExecutor(jobs)
        self._workers: list[subprocess.Popen[bytes]] = []
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()

    def map(self, tasks: Iterable[Sequence[str]]) -> Iterator[list[str | None]]:
        """Queues every task at once, and gives their parses in order."""
        return self._threads.map(self._parse, tasks)

    def close(self) -> None:
        """Drops the queued tasks, and ends the processes."""
        if os.getpid() != self._creator_pid:
            return  # in a forked child, lost threads may hold the pipes' locks
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        # A thread may have started one more meanwhile. Leaving `with` closes pipes, and waits.
        for worker in self._workers:
            with contextlib.suppress(OSError), worker:
                worker.kill()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        # The worker imports from this process's path, and never from its working folder.
        code = (
            f"import sys; sys.path[:] = {list(map(os.fspath, sys.path))!r}; "
            "from pytreerae.models.udpipe.engine import serve; serve(sys.argv[1])"
        )
        worker = subprocess.Popen(
            [sys.executable, "-c", code, self._path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._workers.append(worker)
        return worker

    def _parse(self, lines: Sequence[str]) -> list[str | None]:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            with no_fork:
                worker = self._start_worker()
        assert worker.stdin and worker.stdout
        with contextlib.suppress(OSError):  # its answer, or its silence, says why
            worker.stdin.write(json.dumps(lines).encode() + b"\n")
            worker.stdin.flush()
        answer = worker.stdout.readline()
        if not answer.endswith(b"\n"):
            cause = f"a parser process died with status {worker.wait()}"
            raise Error(f"{cause}; try fewer {argument('jobs')}")
        parses: list[str | None] | str = json.loads(answer)
        if isinstance(parses, str):
            raise InputError(self._path, None, parses)
        self._idle.put(worker)
        return parses
