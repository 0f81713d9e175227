"""Facts about this installation, for bug reports and benchmarks."""

import importlib.metadata
from typing import Any

from pytreerae import _core
from pytreerae.formats.downloads import cache_folder, data_folder
from pytreerae.threads import use_threads

__version__ = importlib.metadata.version("pytreerae")


def describe_installation() -> dict[str, Any]:
    with use_threads(None):
        return {
            "version": __version__,
            "instruction_set": _core.active_isa(),
            "features": " ".join(_core.active_features()) or "none",
            "supported_sets": " ".join(_core.supported_isas()),
            "threads": _core.thread_count(),
            "cache": str(cache_folder()),
            "data": str(data_folder()),
        }
