"""The writer on the meaning space: its training material, and the ranking of what it writes."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math

import numpy as np

from pytreerae.arrays import Array, Floats, runs_within, unit_rows
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.lazy import cached_property
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.protocols import Judge
from pytreerae.models.writer.blends import Blends
from pytreerae.models.writer.collocations import Collocations
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.model import MOST_WRITTEN_WORDS, Beam, Writer
from pytreerae.models.writer.readout import Dictionary
from pytreerae.models.writer.surface import Surface
from pytreerae.models.writer.train import train_writer
from pytreerae.text.corpus import Columns, Strings, columns_of, corpus_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Parse
from pytreerae.text.sequences import Sequences
from pytreerae.text.tree import UNSPECIFIED
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run

_PART_ROWS = 256
_WHOLE_REWARD, _REPEAT_PENALTY = 3.0, 2.0
# For the last ranking, as in `Beam`. More would cram a blend's words in; a judge knows better.
_NEARNESS, _JUDGED_NEARNESS, _SLACK = 2.0, 5.0, 0.02


def learn_writer(
    meaning: MeaningNetwork,
    text: Columns,
    others: Columns,
    dev: Columns | None,
    config: WriterConfig,
    most_words: int,
    run: Run,
    start: Fluent | None = None,
) -> tuple[ModelFile | None, list[Figures]]:
    """From the `text`, and from no more words of the `others`. All epochs read `most_words`.

    There is no writer if no sentence is short enough and made of the dictionary's words.
    """
    own = _writable(meaning, text, most_words // 2)
    trees = Columns.concatenate(
        [own, _writable(meaning, others, len(own.heads) or most_words // 2)]
    )
    if not len(trees.heads):
        return None, []
    epochs = min(config.epochs, max(1, round(most_words / len(trees.heads))))
    blends, dev = (
        _blends(meaning, trees, run.group),
        dev and _writable(meaning, dev, most_words // 100),
    )
    dictionary = Dictionary(*meaning.dictionary())
    words = meaning.lexicon.vocabulary._forms[: len(dictionary.weights)]
    ids = start._meaning.rows_of(Strings.of(words)) if start else np.zeros(0)
    network, history = train_writer(
        blends,
        _blends(meaning, dev, run.group) if dev and len(dev.heads) else None,
        dictionary,
        dataclasses.replace(config, epochs=epochs),
        run,
        start._writer.network.carried_to(ids) if start else None,
    )
    surface = Surface.learn(trees, blends.sentences.ids, words)
    if start:
        is_seen = np.isin(np.arange(len(words)), blends.sentences.ids)
        surface = surface.backed_by(start._writer.surface, ids, is_seen)
    return Writer(
        network, surface, Collocations.learn(blends.sentences, len(words))
    ).file(), history


def _writable(meaning: MeaningNetwork, trees: Columns, most_words: int) -> Columns:
    """Some of the sentences that the writer could write, drawn evenly."""
    owners = np.repeat(np.arange(len(trees.lengths)), trees.lengths)
    unknown = np.bincount(owners[meaning.rows_of(trees.forms) == 0], minlength=len(trees.lengths))
    usable = np.flatnonzero(
        (unknown == 0) & (trees.lengths > 0) & (trees.lengths <= MOST_WRITTEN_WORDS)
    )
    order = np.random.default_rng(0).permutation(usable)
    return trees.take(np.sort(order[np.cumsum(trees.lengths[order]) <= most_words]))


def _blends(meaning: MeaningNetwork, trees: Columns, group: ProcessGroup) -> Blends:
    def encoded(run: slice) -> list[Array]:
        part = trees.take(np.arange(run.start, run.stop))
        halves = (own.astype(np.float16) for own in _parted(meaning, meaning.encode(part)))
        return [meaning.amounts(part), *halves]

    runs = runs_within(trees.lengths, 1 << 16)
    parts = group.share([functools.partial(encoded, run) for run in runs])
    amounts, bags, structures = map(np.concatenate, zip(*parts, strict=True))
    sentences = Sequences(meaning.rows_of(trees.forms), trees.offsets)
    return Blends(sentences, amounts, bags, structures)


def _parted(meaning: MeaningNetwork, vectors: Floats) -> tuple[Floats, Floats]:
    """The bag at unit length, and the structure, scaled so that a sentence's own has it too."""
    config = meaning.config
    bags, structures = np.hsplit(vectors[:, :-1], [config.bag_size])
    usual = math.sqrt(config.structure_share / (1 - config.structure_share - config.negation_share))
    lengths = np.maximum(usual * np.linalg.norm(bags, axis=1), np.linalg.norm(structures, axis=1))
    return unit_rows(bags), structures / np.maximum(lengths, 1e-20)[:, None]


def _repeats(trees: Columns) -> Array:
    """How often each says a noun or a verb again."""
    at = np.flatnonzero(trees.upos.is_among("NOUN", "VERB") & ~trees.lemmas.is_among(UNSPECIFIED))
    owners = np.searchsorted(trees.offsets, at, "right") - 1
    distinct = np.unique(owners << 32 | trees.lemmas.ids[at]) >> 32
    count = len(trees.lengths)
    return np.bincount(owners, minlength=count) - np.bincount(distinct, minlength=count)


def _wholeness(trees: Columns) -> Array:
    """One if the root has a subject, and one more for a final stop. No tree may be empty."""
    marks = trees.roles.is_among("nsubj", "expl") & (trees.heads[trees.absolute_heads()] == 0)
    owners, lasts = np.repeat(np.arange(len(trees.lengths)), trees.lengths), trees.offsets[1:] - 1
    has_subject = np.bincount(owners, marks, len(lasts)) > 0
    return np.asarray(1 * has_subject + trees.forms.take(lasts).is_among(*".!?。"))


class Fluent:
    def __init__(self, file: ModelFile, meaning: MeaningNetwork, parse: Parse | None) -> None:
        self._file = file
        self._meaning = meaning
        self._parse = parse

    @cached_property
    def _writer(self) -> Writer:
        """Its dictionary takes a moment to make, and encoding needs none."""
        with refusing_damage("the model's writer"):
            return Writer.get(self._file, Dictionary(*self._meaning.dictionary()))

    def write(self, meanings: Floats, n: int, judge: Judge | None = None) -> list[list[Decoded]]:
        """Up to `n` distinct sentences for each meaning of unit length, and none for zeros.

        With a parser, the candidates are encoded again. Without, only their words are compared.
        """
        parse = self._parse
        found: list[list[Decoded]] = [[] for _ in meanings]
        wanted = np.flatnonzero(meanings.any(axis=1))
        results = Beam().results * (3 if judge else 1) + 2 * (n - 1)
        beam = Beam(width=max(Beam().width, n), results=results)
        for start in range(0, len(wanted), _PART_ROWS):
            own = wanted[start : start + _PART_ROWS]
            lists = self._writer.write(*_parted(self._meaning, meanings[own]), beam)
            rows = np.repeat(own, list(map(len, lists)))
            candidates = list(itertools.chain(*lists))
            texts = [candidate.tree.text for candidate in candidates]
            trees = parse(texts) if parse else columns_of(c.tree for c in candidates)
            encoded = self._meaning.encode(trees)
            if parse:
                cosines = np.einsum("ij,ij->i", encoded, meanings[rows])
                # A word that is crammed in brings the bag nearer, but not the arcs.
                arcs = (unit_rows(_parted(self._meaning, m)[1]) for m in (encoded, meanings[rows]))
                nearness = (cosines + np.einsum("ij,ij->i", *arcs)) / 2
            else:
                nearness = cosines = np.array([c.cosine for c in candidates])
            nearness = judge(rows, texts, encoded) if judge else nearness
            scores = np.array([c.fluency for c in candidates])
            scores -= (_JUDGED_NEARNESS if judge else _NEARNESS) * np.log(1 + _SLACK - nearness)
            scores -= _REPEAT_PENALTY * _repeats(trees)
            if judge and parse:  # a blurred vector is often nearest to a fragment
                scores += _WHOLE_REWARD * _wholeness(trees)
            parsed, distances = corpus_of(trees), np.sqrt(np.maximum(2 - 2 * cosines, 0)).tolist()
            for at in np.argsort(-scores, kind="stable").tolist():
                if len(best := found[rows[at]]) < n and texts[at] not in best:
                    best.append(Decoded(parsed[at], distances[at], "fluent"))
        return found
