"""Choosing a name for each topic, among sentences written for its centre and its own members."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pytreerae.errors import InputError, warn
from pytreerae.models.protocols import Writer
from pytreerae.tasks.search.topics import Cluster
from pytreerae.tasks.semantic.audit import words_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.normalise import without_markup
from pytreerae.text.redaction import private_spans
from pytreerae.text.tree import tree_of_text

_CANDIDATES = 4  # to write for each centre
_NEAREST_MEMBERS = 30
_READ_MEMBERS = 500
_READ_CHARACTERS = 2000  # of each
# A name is ranked by its cosine to the centre, less these.
_SHORT_NAME = 8  # words, beyond which each one costs
_WORD_COST = 0.015
_RANK_COST = 0.02  # for each written sentence that the writer preferred
_MEMBER_COST = 0.02  # a member has particulars that the others lack


def name_topics(
    clusters: Sequence[Cluster], texts: Sequence[str], writer: Writer
) -> list[list[Decoded]]:
    """For each cluster, a list of one name that no earlier one has, or else an empty list.

    Args:
        clusters: The topics, largest first.
        texts: The sentences that their rows point to.
        writer: If its pretrained model cannot be had, every name is a member, with a warning.
    """
    try:
        written = writer.write(np.stack([cluster.centre for cluster in clusters]), _CANDIDATES)
    except InputError as error:
        warn(f"each topic is named by one of its members, since nothing can be written: {error}")
        written = [[] for _ in clusters]
    pairs = zip(clusters, written, strict=True)
    return without_repeats([_ranked(cluster, texts, sentences) for cluster, sentences in pairs])


def without_repeats(choices: Sequence[Sequence[Decoded]]) -> list[list[Decoded]]:
    """Of each list, the first sentence whose words no earlier list has taken, if there is one."""
    taken: set[tuple[str, ...]] = set()
    names = []
    for sentences in choices:
        free = [name for name in sentences if tuple(words_of(name)) not in taken][:1]
        taken.update(tuple(words_of(name)) for name in free)
        names.append(free)
    return names


def _ranked(cluster: Cluster, texts: Sequence[str], written: Sequence[Decoded]) -> list[Decoded]:
    """A written sentence counts only if the members have each of its runs of three words."""
    members = (
        without_markup(texts[row][:_READ_CHARACTERS]) for row in cluster.rows[:_READ_MEMBERS]
    )
    known = {triple for text in members for triple in _triples_of(text)}
    costs = []
    for rank, sentence in enumerate(written):
        if known.issuperset(_triples_of(sentence)):
            costs.append((_cost(sentence) + _RANK_COST * rank, sentence))
    nearest = zip(cluster.rows[:_NEAREST_MEMBERS], cluster.cosines, strict=False)
    for row, cosine in nearest:
        text = without_markup(texts[row]).strip()
        if text and not private_spans(text):
            member = Decoded(tree_of_text(text), math.sqrt(max(2 - 2 * cosine, 0)), "member")
            costs.append((_cost(member) + _MEMBER_COST, member))
    return [name for _, name in sorted(costs, key=lambda pair: pair[0])]


def _triples_of(text: str) -> Iterator[tuple[str, ...]]:
    """Its start and its end count as words."""
    words = ["", *words_of(text), ""]
    return zip(words, words[1:], words[2:], strict=False)


def _cost(name: Decoded) -> float:
    return name.distance**2 / 2 + _WORD_COST * max(0, len(name.split()) - _SHORT_NAME)
