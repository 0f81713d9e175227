"""Timing a whole command."""

import os
import subprocess
import sys
import time


def run(*arguments: object) -> tuple[str, float, float]:
    """A command's output, its seconds, and its peak memory in MB."""
    command, start = [sys.executable, "-m", "pytreerae", *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return output, time.perf_counter() - start, megabytes
