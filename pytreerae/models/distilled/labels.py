"""The teacher's vectors of the training text, which the ranks share out and the leader keeps."""

from __future__ import annotations

import contextlib
import functools
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pytreerae.arrays import Array, Mask, find_sorted, in_lists, offsets_of
from pytreerae.errors import Error, InputError, warn
from pytreerae.formats.model_file import (
    ModelFile,
    read_model_file,
    refusing_damage,
    write_model_file,
)
from pytreerae.formats.output import make_folder
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.progress import progress_bar
from pytreerae.text.sentences import texts_of
from pytreerae.text.spill import SpilledVectors
from pytreerae.text.spilled_trees import Trees
from pytreerae.training.run import Run

KIND = "labels"
_BLOCK_TEXTS = 4096  # that a rank labels between two saves


def labels_folder(checkpoint: Path) -> Path:
    """Where the run with that checkpoint keeps its labels."""
    return checkpoint.with_name(f"{checkpoint.name}.labels")


def remove_labels(checkpoint: Path) -> None:
    """Of a run that has finished."""
    folder = labels_folder(checkpoint)
    for path in folder.glob("*.labels"):
        path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        folder.rmdir()


def keys_of(texts: Sequence[str]) -> Array:
    """A hash of each text, which is all that is kept of it."""
    encoded = (text.encode(errors="surrogatepass") for text in texts)
    digests = [hashlib.blake2b(text, digest_size=8).digest() for text in encoded]
    return np.frombuffer(b"".join(digests), "<i8")


def label(texts: Sequence[str], teacher: Teacher, run: Run) -> Array:
    """Gives each text the teacher's vector, in float16. Every rank has them all."""
    _, first_rows, places = np.unique(keys_of(texts), return_index=True, return_inverse=True)
    mine = [texts[row] for row in first_rows[run.group.turn_of(len(first_rows))].tolist()]
    blocks = _labelled(in_lists(mine, _BLOCK_TEXTS), len(first_rows), teacher, run)
    labelled = np.concatenate([np.zeros((0, teacher.size), np.float16), *blocks])
    vectors = np.zeros((len(first_rows), teacher.size), np.float16)
    for rank, part in enumerate(run.group.gather(labelled)):
        vectors[rank :: run.group.size] = part
    return vectors[places]


def label_shard(trees: Trees, teacher: Teacher, run: Run, into: SpilledVectors) -> None:
    """Appends the teacher's vector for each of this rank's trees. That of a blank is zeros."""
    count = len(trees.lengths)
    blocks = np.split(np.arange(count), np.arange(_BLOCK_TEXTS, count, _BLOCK_TEXTS))
    texts = (texts_of(trees.take(rows)) for rows in blocks)
    for vectors in _labelled(texts, sum(run.group.gather(count)), teacher, run):
        into.append(vectors)


def _labelled(
    blocks: Iterator[list[str]], total: int, teacher: Teacher, run: Run
) -> Iterator[Array]:
    """The vectors of each of this rank's blocks. All ranks together have `total` texts.

    A run with a checkpoint keeps each round of blocks beside it. A label is found again by its text
    and its teacher, whatever the settings, the order of the text or the number of ranks.
    """
    group = run.group
    store = _Store(run, teacher)
    with progress_bar("labelling", "texts", total, run.progress) as bar:
        while True:
            texts = next(blocks, [])
            count = sum(group.gather(len(texts)))
            if not count:
                return
            keys = keys_of(texts)
            vectors, is_known = group.deal(functools.partial(store.find, group.collect(keys)))
            missing = [row for row in np.flatnonzero(~is_known).tolist() if texts[row]]
            if missing:
                vectors[missing] = teacher([texts[row] for row in missing])
            store.write(group.collect((keys[missing], vectors[missing])))
            bar.update(count)
            yield vectors


class _Store:
    """A file for each round. Only the leader touches them, so ranks need share no disk."""

    def __init__(self, run: Run, teacher: Teacher) -> None:
        self._teacher = teacher
        self._folder = labels_folder(run.checkpoint) if run.checkpoint and run.group.leads else None
        self._paths = sorted(self._folder.glob("*.labels")) if self._folder else []
        stored = [self._read(path)[0].copy() for path in self._paths]
        keys = np.concatenate([np.zeros(0, np.int64), *stored])
        self._file_starts = offsets_of(np.array([len(some) for some in stored], np.int64))
        self._places = np.argsort(keys)
        self._sorted_keys = keys[self._places]

    def find(self, asked: list[Array]) -> list[tuple[Array, Mask]]:
        """For each rank's keys: a row for each, and whether that was found or is just zeros."""
        return [self._found(keys) for keys in asked]

    def _found(self, keys: Array) -> tuple[Array, Mask]:
        vectors = np.zeros((len(keys), self._teacher.size), np.float16)
        sorted_rows, is_known = find_sorted(self._sorted_keys, keys)
        rows = np.flatnonzero(is_known)
        places = self._places[sorted_rows[rows]]
        files = np.searchsorted(self._file_starts, places, "right") - 1
        for file in np.unique(files).tolist():
            _, stored = self._read(self._paths[file])
            is_there = files == file
            vectors[rows[is_there]] = stored[places[is_there] - self._file_starts[file]]
        return vectors, is_known

    def _read(self, path: Path) -> tuple[Array, Array]:
        """The keys and the vectors. A damaged file, or another teacher's, has none."""
        with contextlib.suppress(InputError), refusing_damage(path):
            file = read_model_file(path)
            if self._teacher.matches(file.tensors["fingerprint"]):
                keys = file.tensor("keys", np.int64, (None,))
                return keys, file.tensor("vectors", np.float16, (len(keys), self._teacher.size))
        return np.zeros(0, np.int64), np.zeros((0, self._teacher.size), np.float16)

    def write(self, labelled: list[tuple[Array, Array]]) -> None:
        """Keeps each rank's new keys and vectors."""
        if not self._folder or not any(len(keys) for keys, _ in labelled):
            return
        keys, vectors = map(np.concatenate, zip(*labelled, strict=True))
        tensors = {"fingerprint": self._teacher.fingerprint, "keys": keys, "vectors": vectors}
        name = hashlib.blake2b(keys.tobytes(), digest_size=8).hexdigest()
        try:
            make_folder(self._folder)
            write_model_file(ModelFile(KIND, {}, tensors), self._folder / f"{name}.labels")
        except Error as error:
            warn(f"{error}; training goes on, but a stopped run would have to label again")
            self._folder = None
