"""Auditing a file of vectors against the file of their text."""

from __future__ import annotations

from pytreerae.api.bridge import Bridge
from pytreerae.api.loading import load
from pytreerae.api.saved import running
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Array
from pytreerae.errors import InputError
from pytreerae.jobs.inputs import TreeReader
from pytreerae.jobs.vectors import check_decodable
from pytreerae.tasks.search.stored import Store
from pytreerae.tasks.semantic.audit import Audit, audit
from pytreerae.text.decoded import Decoded


def audit_files(
    reader: TreeReader,
    *,
    model_path: str,
    path: str,
    text_path: str,
    sample: int,
    examples: int,
    rounds: int | None,
    threads: int | None,
) -> Audit:
    """What a model or a bridge recovers of the text from the vectors alone."""
    model = load(model_path)
    if isinstance(model, Bridge):
        store = Store(path, [model.size])
    elif isinstance(model, TreeRAE):
        store = Store(path, widths=())
        check_decodable(model, path, store.width)
    else:
        cause = "this cannot write text; give a model such as english, or a bridge"
        raise InputError(model_path, None, cause)

    def write(vectors: Array) -> list[Decoded]:
        if isinstance(model, Bridge):
            return model.write(vectors, rounds=rounds, threads=threads)
        return model.decode(vectors, rounds=rounds, threads=threads)

    texts = list(reader.texts(text_path))
    with running(model, threads=threads):
        return audit(store, texts, write, sample=sample, examples=examples)
