"""The teacher's vectors of the training text, which the ranks share out and the leader keeps."""

from __future__ import annotations

import contextlib
import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pytreerae.arrays import Array, find_sorted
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
    """Gives each text the teacher's vector, in float16, on every rank.

    A run with a checkpoint keeps each block beside it. A label is found again by its text and its
    teacher, so it serves whatever the settings, the order of the text or the number of ranks.
    """
    keys, first_rows, places = np.unique(keys_of(texts), return_index=True, return_inverse=True)
    vectors = np.zeros((len(keys), teacher.size), np.float16)
    is_known = np.zeros(len(keys), bool)
    store = _Store(run, teacher)
    for path in store.paths():
        block = run.group.from_leader(functools.partial(store.read, path))
        if block:
            rows, is_wanted = find_sorted(keys, block[0])
            vectors[rows[is_wanted]] = block[1][is_wanted]
            is_known[rows[is_wanted]] = True

    def of_rows(rows: Array) -> Array:
        if not len(rows):
            return vectors[:0]
        return teacher([texts[row] for row in first_rows[rows].tolist()]).astype(np.float16)

    missing = np.flatnonzero(~is_known)
    round_size = _BLOCK_TEXTS * run.group.size
    with progress_bar("labelling", "texts", len(missing), run.progress) as bar:
        for start in range(0, len(missing), round_size):
            rows = missing[start : start + round_size]
            share = np.array_split(rows, run.group.size)[run.group.rank]
            vectors[rows] = np.concatenate(run.group.gather(of_rows(share)))
            store.write(keys[rows], vectors[rows])
            bar.update(len(rows))
    return vectors[places]


class _Store:
    """A file for each block. Only the leader touches them, so ranks need share no disk."""

    def __init__(self, run: Run, teacher: Teacher) -> None:
        self._group = run.group
        self._teacher = teacher
        self._folder = run.checkpoint and labels_folder(run.checkpoint)
        self._can_write = run.group.leads

    def paths(self) -> list[Path]:
        folder = self._folder
        return self._group.from_leader(lambda: sorted(folder.glob("*.labels")) if folder else [])

    def read(self, path: Path) -> tuple[Array, Array] | None:
        """The keys and the vectors. A damaged block, or another teacher's, is labelled anew."""
        with contextlib.suppress(InputError), refusing_damage(path):
            file = read_model_file(path)
            if self._teacher.matches(file.tensors["fingerprint"]):
                keys = file.tensor("keys", np.int64, (None,))
                return keys, file.tensor("vectors", np.float16, (len(keys), self._teacher.size))
        return None

    def write(self, keys: Array, vectors: Array) -> None:
        if not self._folder or not self._can_write:
            return
        tensors = {"fingerprint": self._teacher.fingerprint, "keys": keys, "vectors": vectors}
        name = hashlib.blake2b(keys.tobytes(), digest_size=8).hexdigest()
        try:
            make_folder(self._folder)
            write_model_file(ModelFile(KIND, {}, tensors), self._folder / f"{name}.labels")
        except Error as error:
            warn(f"{error}; training goes on, but a stopped run would have to label again")
            self._can_write = False
