"""Facts about this installation, for bug reports and benchmarks."""

from __future__ import annotations

import importlib.metadata
from typing import Any

from pytreerae import _core
from pytreerae.formats.downloads import cache_folder
from pytreerae.threads import use_threads


def describe_installation() -> dict[str, Any]:
    with use_threads(None):
        return {
            "version": importlib.metadata.version("pytreerae"),
            "instruction_set": _core.active_isa(),
            "supported_sets": " ".join(_core.supported_isas()),
            "threads": _core.thread_count(),
            "cache": str(cache_folder()),
        }
