"""The keywords that code written for sentence-transformers passes to `encode`."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pytreerae.arrays import Floats, directions, in_lists
from pytreerae.errors import Error, UsageError
from pytreerae.progress import progress_bar
from pytreerae.text.documents import Sentence, is_sentence
from pytreerae.text.rows import rows_of

Encoded: TypeAlias = Floats | Any  # an array, unless tensors were asked for
# From some sentences, and the number of the first among all, to a row for each.
EncodeBatch = Callable[[Iterable[Sentence], int], Floats]

_SMALLEST_BATCH = 1024  # fewer would save little memory, and leave threads idle


@dataclass(frozen=True, kw_only=True)
class EncodeOptions:
    """`Embedder.encode` documents each."""

    batch_size: int | None = None
    normalize_embeddings: bool = False
    show_progress_bar: bool | None = None
    convert_to_numpy: bool = True
    convert_to_tensor: bool = False

    def __post_init__(self) -> None:
        size = self.batch_size
        if size is not None and not (isinstance(size, numbers.Integral) and size >= 1):
            raise UsageError(f"batch_size must be a whole number of at least 1, not {size!r}")

    def encode(self, sentences: Any, encode_batch: EncodeBatch) -> Encoded:
        """The vector of one sentence, or those of several, in the form that was asked for."""
        # Before the work, so that a missing library costs none.
        torch = _import_torch() if self.convert_to_tensor or not self.convert_to_numpy else None
        is_single = is_sentence(sentences)
        vectors = self._matrix([sentences] if is_single else sentences, encode_batch)
        if self.normalize_embeddings:
            vectors = directions(vectors)
        if torch is None:
            return vectors[0] if is_single else vectors
        tensor = torch.from_numpy(vectors)
        if is_single:
            return tensor[0]
        return tensor if self.convert_to_tensor else list(tensor)

    def _matrix(self, sentences: Iterable[Sentence], encode_batch: EncodeBatch) -> Floats:
        if self.batch_size is None and not self.show_progress_bar:
            return encode_batch(sentences, 0)
        rows = rows_of(sentences)
        total = len(rows) if isinstance(rows, Sized) else None
        parts = []
        first_row = 0
        with progress_bar("Encoding", "sentences", total, bool(self.show_progress_bar)) as bar:
            for batch in in_lists(rows, max(self.batch_size or 0, _SMALLEST_BATCH)):
                parts.append(encode_batch(batch, first_row))
                first_row += len(batch)
                bar.update(len(batch))
        return np.concatenate(parts) if parts else encode_batch([], 0)


def _import_torch() -> Any:
    try:
        import torch
    except ImportError:
        remedy = "install it, or drop convert_to_tensor and convert_to_numpy to get an array"
        raise Error(f"tensors need PyTorch; {remedy}") from None
    return torch
