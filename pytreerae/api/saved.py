"""What every public model shares."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from pytreerae.formats.model_file import ModelFile, write_model_file
from pytreerae.formats.source import PathLike
from pytreerae.text.counted_warnings import counting_warnings
from pytreerae.threads import use_threads


class Saved:
    """A model is its file, so it saves and pickles as that."""

    def __init__(self, _file: ModelFile) -> None:
        self._file, self._training = _file, dict(_file.settings["training"])

    def save(self, path: PathLike) -> None:
        """Writes one safetensors file, whole or not at all."""
        write_model_file(self._file, path)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._file,)

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, as plain data."""
        file, (facts, settings) = self._file, self._describe()
        return {
            "kind": file.kind,
            "format_version": file.version,
            **facts,
            **deepcopy(self._training),
            "settings": settings,
        }

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Facts of its own, and its settings."""
        raise NotImplementedError


@contextlib.contextmanager
def running(*models: Saved | None, threads: int | None) -> Iterator[None]:
    """Surrounds all that reads weights. It sets the threads, gives each warning once, and raises
    if a model's file was written over before the block or during it."""
    files = [model._file for model in models if model is not None]
    for file in files:
        file.check_unchanged()
    with use_threads(threads), counting_warnings():
        yield
        for file in files:
            file.check_unchanged()
