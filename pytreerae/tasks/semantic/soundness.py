"""What the trees of written sentences show of their quality."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Longs, Mask
from pytreerae.text.corpus import Columns
from pytreerae.text.tree import UNSPECIFIED

_FUNCTION_TAGS = ("PUNCT", "SYM", "DET", "ADP", "CCONJ", "SCONJ", "PART")


def has_content(trees: Columns) -> Mask:
    """Whether each has more than marks and little words, such as "of the"."""
    is_content = ~trees.upos.is_among(*_FUNCTION_TAGS)
    return np.bincount(_rows_of_words(trees), is_content, len(trees.lengths)) > 0


def repeats(trees: Columns) -> Array:
    """How often each says a noun or a verb again."""
    is_counted = trees.upos.is_among("NOUN", "VERB") & ~trees.lemmas.is_among(UNSPECIFIED)
    rows = _rows_of_words(trees)[is_counted]
    rows_of_distinct = np.unique(rows << 32 | trees.lemmas.ids[is_counted]) >> 32
    count = len(trees.lengths)
    return np.bincount(rows, minlength=count) - np.bincount(rows_of_distinct, minlength=count)


def wholeness(trees: Columns) -> Array:
    """One if the root has a subject, and one more for a final stop. No tree may be empty."""
    is_under_root = trees.heads[trees.absolute_heads()] == 0
    is_main_subject = trees.roles.is_among("nsubj", "expl") & is_under_root
    has_subject = np.bincount(_rows_of_words(trees), is_main_subject, len(trees.lengths)) > 0
    return np.asarray(has_subject.astype(int) + has_stop(trees))


def has_stop(trees: Columns) -> Mask:
    """Whether each ends as a sentence does. No tree may be empty."""
    return trees.forms.take(trees.offsets[1:] - 1).is_among(*".!?。")


def _rows_of_words(trees: Columns) -> Longs:
    return np.repeat(np.arange(len(trees.lengths)), trees.lengths)
