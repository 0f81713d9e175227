"""The models that come with the package, and how one is unpacked into a model file.

A model's folder has `header.json`, which is the metadata of its file, and the tensors of each part
in `PART.xz`. There a large table of floats is rounded to 8 bits, beside a scale for each row.
Unpacking gives the same bytes on every machine, and the header's checksum vouches for that.
"""

from __future__ import annotations

import json
import lzma
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy

from pytreerae.arrays import Array
from pytreerae.errors import Error

METADATA_KEY = "pytreerae"  # as in model_file.py, which would import this in a cycle
HEADER = "header.json"
SCALES = ":scales"  # after a rounded table's name; they have the type that the table had
_MODELS = Path(__file__).parents[1] / "data"


def packaged_folder(name: str) -> Path | None:
    """The folder of a model that the package has."""
    folder = _MODELS / name
    return folder if (folder / HEADER).is_file() else None


def unpack(folder: Path, path: Path) -> None:
    """Writes the model file.

    Raises:
        Error: A part is damaged.
        OSError: The file cannot be written.
    """
    tensors: dict[str, Array] = {}
    for part in sorted(folder.glob("*.xz")):
        try:
            tensors |= widened(safetensors.numpy.load(lzma.decompress(part.read_bytes())))
        except (lzma.LZMAError, safetensors.SafetensorError) as error:
            raise Error(f"{part} is damaged ({error}); install pytreerae again") from None
    header = json.loads((folder / HEADER).read_bytes())
    metadata = {METADATA_KEY: json.dumps(header, sort_keys=True)}
    path.write_bytes(safetensors.numpy.save(tensors, metadata))


def widened(tensors: Mapping[str, Array]) -> dict[str, Array]:
    """With each rounded table in its own type again."""
    wide = {}
    for name, tensor in tensors.items():
        scales = tensors.get(name + SCALES)
        if scales is not None:
            wide[name] = (tensor * scales.astype(np.float32)).astype(scales.dtype)
        elif not name.endswith(SCALES):
            wide[name] = tensor
    return wide
