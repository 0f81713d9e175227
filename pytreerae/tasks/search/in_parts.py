"""Encoding on several threads, each of which takes some of the sentences from start to end.

Where a sentence costs little in the core, the Python around it is half of the work. Threads that
share out only the operators would wait for that.
"""

from __future__ import annotations

import contextvars
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pytreerae import _core
from pytreerae.arrays import runs_within
from pytreerae.tasks.search.space import Encoding, VectorSpace
from pytreerae.text.sentences import Sentences
from pytreerae.threads import use_threads

_LEAST_WORDS = 2048  # in a part
_MOST_WORDS = 1 << 15


def encode_in_parts(space: VectorSpace, sentences: Sentences, width: int) -> Encoding:
    """What `space.encode` gives, sooner if the model had a teacher."""
    threads = _core.thread_count()
    if threads == 1 or "dense" not in space.widths or sentences.is_long.any():
        return space.encode(sentences, width)
    trees = sentences.trees
    sizes = trees.lengths + 1
    even_share = int(sizes.sum() // (2 * threads) + sizes.max(initial=0))
    runs = runs_within(sizes, min(max(even_share, _LEAST_WORDS), _MOST_WORDS))
    if len(runs) < threads:
        return space.encode(sentences, width)
    texts = sentences.texts
    whole = Encoding(np.empty((len(sizes), width), np.float32), np.empty(len(sizes), bool))

    def fill(rows: slice, context: contextvars.Context) -> None:
        part_trees = trees.take(np.arange(rows.start, rows.stop)).compacted()
        part = Sentences(texts=texts[rows], trees=part_trees, parse=sentences.parse)
        with use_threads(1):
            whole.vectors[rows], whole.is_cut[rows] = context.run(space.encode, part, width)

    contexts = [contextvars.copy_context() for _ in runs]  # which hold the count of warnings
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, runs, contexts))
    return whole
