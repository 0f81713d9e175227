"""The model file: safetensors, with sorted JSON under one metadata key.

Lists of strings are JSON in byte tensors. Matrices of int8 and bfloat16 are packed as nn/packed.py
describes.
"""

from __future__ import annotations

import contextlib
import json
import math
import mmap
import os
import sys
import weakref
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import safetensors
import safetensors.numpy

from pytreerae.arrays import Array
from pytreerae.errors import Error, InputError
from pytreerae.formats.downloads import located
from pytreerae.formats.migrations.files import (
    FORMAT_VERSION,
    NewerFileError,
    has_checksum,
    upgraded,
    upgraded_pickle,
)
from pytreerae.formats.output import atomic_write
from pytreerae.formats.source import PathLike, is_stream, unreadable

_METADATA_KEY = "pytreerae"


@dataclass
class ModelFile:
    """What a model is saved as. `settings` must be JSON; long lists of strings go in tensors."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    tensors: dict[str, Array] = field(default_factory=dict)
    version: int = FORMAT_VERSION  # that it was read in, for `info`; it is upgraded by then

    def check_unchanged(self) -> None:
        """Raises Error if a file that the tensors are mapped from has been written in place."""
        # Every public call comes here, so the search is made again only for other tensors.
        known_tensors, mapped = vars(self).get("_mapped", ([], set()))
        tensors = list(map(id, self.tensors.values()))
        if tensors != known_tensors:
            mapped = set(filter(None, map(_file_under, self.tensors.values())))
            vars(self)["_mapped"] = tensors, mapped
        for file in mapped:
            file.check_unchanged()

    def __getstate__(self) -> dict[str, Any]:
        self.check_unchanged()
        state = {name: value for name, value in vars(self).items() if name != "_mapped"}
        return state | {"format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_pickle(state))

    def put_part(self, name: str, part: ModelFile) -> None:
        """Holds one model inside another."""
        self.settings[name] = part.settings
        self.tensors |= {f"{name}/{key}": tensor for key, tensor in part.tensors.items()}

    def part(self, name: str) -> ModelFile | None:
        """The part of that name, if any. Raises KeyError if it has tensors but no settings."""
        prefix = f"{name}/"
        tensors = {
            k.removeprefix(prefix): t for k, t in self.tensors.items() if k.startswith(prefix)
        }
        if name not in self.settings and not tensors:
            return None
        return ModelFile(name, dict(self.settings[name]), tensors, self.version)

    def needed_part(self, name: str) -> ModelFile:
        if (part := self.part(name)) is None:
            raise KeyError(name)
        return part

    def put_strings(self, name: str, strings: list[str]) -> None:
        self.tensors[name] = np.frombuffer(
            json.dumps(strings, separators=(",", ":")).encode(), np.uint8
        )

    def strings(self, name: str) -> list[str]:
        return _as_strings(name, json.loads(self.tensors[name].tobytes()))

    def names(self, name: str) -> list[str]:
        """A short list of strings, from the settings."""
        return _as_strings(name, self.settings[name])

    def tensor(
        self, name: str, dtype: type | tuple[type, ...], shape: tuple[int | None, ...]
    ) -> Array:
        """The tensor, if it has such a type and this shape; None stands for any size."""
        tensor = self.tensors[name]
        fits = len(shape) == tensor.ndim and all(
            size in (None, actual) for size, actual in zip(shape, tensor.shape, strict=True)
        )
        if not issubclass(tensor.dtype.type, dtype) or not fits:
            raise ValueError(f"{name} has the wrong type or shape")
        return tensor


class _MappedFile(mmap.mmap):
    """Renaming another file over a mapped one is harmless, but writing into it shows through."""

    def watch(self, path: PathLike, file: IO[bytes]) -> None:
        self._path, self._descriptor = os.fspath(path), os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        self._stamp = self._read_stamp()
        self.checksum = ""  # of the content at that time

    def check_unchanged(self) -> None:
        with contextlib.suppress(OSError, InputError):
            if (stamp := self._read_stamp()) == self._stamp:
                return
            # A touch or a rename also moves the times. To read past a new end would be fatal.
            if stamp[0] == len(self) and _parse(self._path, self)[1] == self.checksum:
                self._stamp = stamp
                return
        raise Error(
            f"{self._path}: the file was written over while its model was in use; load it again, "
            "and replace such a file by renaming another over it"
        )

    def _read_stamp(self) -> tuple[int, int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_under(tensor: Any) -> _MappedFile | None:
    while isinstance(tensor, np.ndarray):
        tensor = tensor.base
    owner = getattr(tensor, "obj", tensor)  # through a memoryview
    return owner if isinstance(owner, _MappedFile) else None


def write_model_file(model: ModelFile, path: PathLike) -> None:
    """Writes the file in the current format, whole or not at all."""
    model.check_unchanged()
    header = {"format_version": FORMAT_VERSION, "kind": model.kind, "settings": model.settings}
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in model.tensors.items()}
    header["checksum"] = _checksum_of(json.loads(json.dumps(header)), tensors)
    metadata = {_METADATA_KEY: json.dumps(header, sort_keys=True)}
    with atomic_write(path) as partial:
        try:
            safetensors.numpy.save_file(tensors, str(partial), metadata)
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from None
        model.check_unchanged()


def read_model_file(path: PathLike) -> ModelFile:
    """Opens a model file or a checkpoint of any release, and upgrades it to the current format.

    Args:
        path: The file, or the name of a model that is set up.

    Returns:
        Its content. The tensors are read-only views of the mapped file, which processes share.

    Raises:
        InputError: If it is absent, damaged, no model file, or from a later release.
    """
    if is_stream(path):
        raise InputError(path, None, "a model is mapped into memory, so it must be a plain file")
    place = located(path)
    try:
        with place.open("rb") as file:
            # The library checks the layout, but would copy each tensor.
            with safetensors.safe_open(str(place), "np") as checked:
                metadata = checked.metadata() or {}
            content = _content_of(path, file)
    except OSError as error:
        raise unreadable(path, error) from None
    except safetensors.SafetensorError as error:
        raise InputError(
            path, None, f"not a model file, or cut short or damaged ({error})"
        ) from None
    if _METADATA_KEY not in metadata:
        raise InputError(path, None, "a safetensors file, but not a pytreerae model")
    model, checksum = _parse(path, content)
    if isinstance(content, _MappedFile):
        content.checksum = checksum
    return model


def _parse(path: PathLike, content: mmap.mmap | bytes) -> tuple[ModelFile, str]:
    """The upgraded model, and the checksum of the content."""
    with refusing_damage(path):
        start = 8 + int.from_bytes(content[:8], "little")
        entries = json.loads(content[8:start])
        header = json.loads(entries.pop("__metadata__")[_METADATA_KEY])
        kind = header["kind"]
        version = header["format_version"]
        try:
            settings = upgraded(kind, header["settings"], version)
        except NewerFileError as error:
            raise InputError(path, None, str(error)) from None
        tensors = {name: _view(content, start, entry) for name, entry in entries.items()}
        stored_checksum = header.pop("checksum", None)
        checksum = _checksum_of(header, tensors)
        is_unchecked = stored_checksum is None and not has_checksum(version)
        if stored_checksum != checksum and not is_unchecked:
            raise ValueError("its checksum is wrong")
        return ModelFile(kind, settings, tensors, version), checksum


def digest_of(tensors: Mapping[str, Array]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(np.ravel(tensors[name]).view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def _as_strings(name: str, value: object) -> list[str]:
    if not isinstance(value, list) or not set(map(type, value)) <= {str}:
        raise ValueError(f"{name} is not a list of strings")
    return list(value)


def _checksum_of(header: dict[str, Any], tensors: Mapping[str, Array]) -> str:
    text = json.dumps([header, sorted(tensors)], sort_keys=True).encode()
    return digest_of({**tensors, "": np.frombuffer(text, np.uint8)})


@contextlib.contextmanager
def refusing_damage(path: PathLike) -> Iterator[None]:
    """For code that takes a file's content apart: what it trips over is a fault of the file."""
    try:
        yield
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(path, None, f"the model file is damaged: {detail}") from None


def _content_of(path: PathLike, file: IO[bytes]) -> _MappedFile | bytes:
    if sys.platform == "win32":  # there, a mapped model could not be saved over
        return file.read()
    content = _MappedFile(file.fileno(), 0, access=mmap.ACCESS_READ)
    content.watch(path, file)
    return content


def _view(content: mmap.mmap | bytes, start: int, entry: dict[str, Any]) -> Array:
    kind, shape, offset = entry["dtype"], entry["shape"], entry["data_offsets"][0]
    dtype = f"<{kind[0].lower()}{int(kind[1:]) // 8}"  # F32 is <f4
    tensor = np.frombuffer(content, dtype, math.prod(shape), start + offset).reshape(shape)
    return np.require(tensor, requirements="A")
