"""The tensors that transformers saved, read without PyTorch.

They are read a few rows at a time, and not mapped, so a conversion holds little but its result.
"""

from __future__ import annotations

import json
import math
from dataclasses import dataclass

import msgspec
import numpy as np
import safetensors

from pytreerae.arrays import Floats
from pytreerae.formats.hub import Repository, file_within
from pytreerae.formats.source import unreadable

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_PICKLED_WEIGHTS = "pytorch_model.bin"
# NumPy has no bfloat16, which is the upper half of a float32.
_NUMPY_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class _ShardIndex(msgspec.Struct):
    weight_map: dict[str, str]


@dataclass(frozen=True)
class StoredTensor:
    """A tensor on disk. Slicing it reads those rows, as float32."""

    repository: Repository
    file: str
    name: str
    kind: str  # of number, as safetensors spells it
    shape: tuple[int, ...]
    start: int  # in bytes

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Floats:
        """Raises InputError unless the rows hold finite floats."""
        if self.kind not in _NUMPY_TYPES:
            cause = f"{self.name} holds {self.kind} numbers; use the model before it was quantised"
            raise self.repository.refusal(cause)
        first, end, _ = rows.indices(len(self))
        dtype = np.dtype(_NUMPY_TYPES[self.kind])
        row_size = math.prod(self.shape[1:])
        path = self.repository.path(self.file)
        try:
            stored = np.fromfile(
                path,
                dtype,
                count=(end - first) * row_size,
                offset=self.start + first * row_size * dtype.itemsize,
            )
        except OSError as error:
            raise unreadable(path, error) from None
        if self.kind == "BF16":
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        if not np.isfinite(stored).all():
            raise self.repository.damage(self.file, f"{self.name} holds NaN or infinity")
        return stored.astype(np.float32, copy=False).reshape(end - first, *self.shape[1:])


def find_tensors(repository: Repository, folder: str = "") -> dict[str, StoredTensor]:
    """Lists a checkpoint's tensors, and downloads their files if need be.

    Args:
        repository: The model's files.
        folder: The subfolder that holds the checkpoint.

    Returns:
        Each tensor by its name.

    Raises:
        InputError: If there are no weights in safetensors, or they are damaged.
    """
    tensors = {}
    for file in _weight_files(repository, folder):
        tensors.update(_tensors_in(repository, file))
    return tensors


def _weight_files(repository: Repository, folder: str) -> list[str]:
    whole = file_within(folder, _WEIGHTS)
    if repository.has(whole):
        return [whole]
    if repository.has(file_within(folder, _SHARD_INDEX)):
        index = repository.read_json(file_within(folder, _SHARD_INDEX), _ShardIndex)
        return [file_within(folder, shard) for shard in sorted(set(index.weight_map.values()))]
    if repository.has(file_within(folder, _PICKLED_WEIGHTS)):
        raise repository.refusal(
            f"its weights are only in {_PICKLED_WEIGHTS}, a pickle that needs PyTorch; "
            f"load it in sentence-transformers and save it again, which writes {_WEIGHTS}"
        )
    return [whole]  # asking for it gives the right error


def _tensors_in(repository: Repository, file: str) -> dict[str, StoredTensor]:
    path = repository.path(file)
    try:
        with path.open("rb") as stream, safetensors.safe_open(str(path), "np"):  # checks the layout
            header_size = int.from_bytes(stream.read(8), "little")
            entries = json.loads(stream.read(header_size))
    except OSError as error:
        raise unreadable(path, error) from None
    except safetensors.SafetensorError:
        detail = "it is cut short, or is a pointer that `git lfs pull` has not replaced"
        raise repository.damage(file, detail) from None
    entries.pop("__metadata__", None)
    return {
        name: StoredTensor(
            repository,
            file,
            name,
            kind=entry["dtype"],
            shape=tuple(entry["shape"]),
            start=8 + header_size + entry["data_offsets"][0],
        )
        for name, entry in entries.items()
    }
