"""Telling names, numbers and dates, and making one word of a name."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Longs, climb, offsets_of
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.tree import UNSPECIFIED, Tree

_NAME_RELATIONS = ("flat", "compound", "name")
_NOTED_TAGS = ("PROPN", "NUM")
_NOTED_FEATURES = ("NumType=", "NumForm=")


def is_noted(tree: Tree, index: int) -> bool:
    """Whether the word is part of a name, a number or a date, and so must be carried over."""
    word, tag = tree.words[index], tree.upos[index]
    if tag in _NOTED_TAGS or any(map(str.isdigit, word)):
        return True
    if any(feature in tree.features[index] for feature in _NOTED_FEATURES):
        return True
    return tag == UNSPECIFIED and index > 0 and word[0].isupper()


def join_names(columns: Columns) -> Columns:
    """Merges each unbroken run of proper nouns that `flat` or `compound` links into one node.

    The choice rests on tags and relations alone, so it is the same with the words blanked out.
    """
    heads = columns.absolute_heads()
    tops = _name_tops(columns, heads)
    positions = np.arange(len(tops))
    kept = tops == positions
    if kept.all():
        return columns
    sizes = np.bincount(tops, minlength=len(tops))
    firsts = np.flatnonzero(np.diff(tops, prepend=-1))
    lasts = firsts + sizes[kept] - 1

    form_ids, names = columns.forms.ids[kept], list(columns.forms.names)
    for node in np.flatnonzero(lasts > firsts):
        span = slice(firsts[node], lasts[node] + 1)
        parts = zip(columns.forms[span], columns.space_after[span].tolist(), strict=True)
        form_ids[node] = len(names)
        names.append("".join(word + " " * space for word, space in parts).rstrip(" "))
    distinct = Strings.of(names)

    kept_before = offsets_of(kept)
    offsets = kept_before[columns.offsets]
    local_heads = kept_before[tops[heads[kept]]] - np.repeat(offsets[:-1], np.diff(offsets)) + 1
    first, length, form = columns.multiwords.T
    in_names = offsets_of(sizes[tops] > 1)
    whole = in_names[first + length] == in_names[first]
    return Columns(
        offsets=offsets,
        forms=Strings(distinct.ids[form_ids], distinct.names),
        lemmas=columns.lemmas.take(kept),
        tags=columns.tags.take(kept),
        relations=columns.relations.take(kept),
        heads=np.where(columns.heads[kept] > 0, local_heads, 0).astype(np.uint16),
        space_after=columns.space_after[lasts],
        multiwords=np.stack([kept_before[first], length, distinct.ids[form]], axis=1)[whole],
    )


def _name_tops(columns: Columns, heads: Longs) -> Longs:
    """The head word of the name that each word is part of, or the word itself."""
    proper, linking = columns.upos.is_among("PROPN"), columns.roles.is_among(*_NAME_RELATIONS)
    positions = np.arange(len(heads))
    tops = climb(np.where(proper & proper[heads] & linking, heads, positions))
    runs = np.bincount(tops[np.diff(tops, prepend=-1) != 0], minlength=len(tops))
    return np.where(runs[tops] == 1, tops, positions)
