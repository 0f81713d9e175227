"""What every public model shares."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from pytreerae.formats.model_file import ModelFile, write_model_file
from pytreerae.formats.source import PathLike
from pytreerae.tasks.parse.parser import TextParser
from pytreerae.text.counted_warnings import counting_warnings
from pytreerae.threads import use_threads


class Saved:
    """A model is its file, so it saves and pickles as that."""

    def __init__(self, _file: ModelFile) -> None:
        self._file = _file
        self._training = dict(_file.settings["training"])
        self._parser = TextParser.carried_by(_file)

    def save(self, path: PathLike) -> None:
        """Writes the model as one safetensors file, whole or not at all.

        Args:
            path: Where to write it. `load` opens it again.

        Raises:
            Error: The file cannot be written.
        """
        write_model_file(self._file, path)

    def info(self) -> dict[str, Any]:
        """Says what the model is and how it was trained.

        Returns:
            Plain data, as `pytreerae info --json` prints it.
        """
        facts, settings = self._describe()
        return describe_file(self._file, facts, settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._file,)

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Facts about this kind of model, and its settings."""
        raise NotImplementedError


def describe_file(
    file: ModelFile, facts: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    """The result of `info`."""
    return {
        "kind": file.kind,
        "format_version": file.version,
        **facts,
        **deepcopy(file.settings["training"]),
        "settings": settings,
    }


def file_of(model: Saved) -> ModelFile:
    """What the model is saved as."""
    return model._file


def parser_in(model: object) -> TextParser | None:
    """The parser that a model carries, if it has one."""
    return model._parser if isinstance(model, Saved) else None


@contextlib.contextmanager
def running(*models: Saved | None, threads: int | None) -> Iterator[None]:
    """Surrounds all that reads weights. It sets the threads, gives each warning once, and raises
    if a model's file was written over before the block or during it."""
    files = [file_of(model) for model in models if model is not None]
    for file in files:
        file.check_unchanged()
    with use_threads(threads), counting_warnings():
        yield
        for file in files:
            file.check_unchanged()
