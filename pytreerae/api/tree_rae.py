"""The autoencoder's public face."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.api.pairs import Pairs, pair_tables
from pytreerae.api.parser import (
    Parser,
    Sentence,
    as_parts,
    as_trees,
    carried_parser,
    carrying,
    is_sentence,
    opened,
)
from pytreerae.api.rctm import RCTM
from pytreerae.api.saved import Saved, running
from pytreerae.api.semantic_engine import SemanticEngine
from pytreerae.api.semantic_training import train_semantic_rae
from pytreerae.api.tree_engine import TreeEngine, needs_semantic
from pytreerae.api.tree_training import Material, train_tree_rae
from pytreerae.arrays import Floats, directions
from pytreerae.errors import UsageError, argument, check_choice, warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.formats.wordnet import read_wordnet
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.evaluation import Evaluation
from pytreerae.tasks.paraphrase.masked_critic import masked_critic
from pytreerae.tasks.paraphrase.paraphraser import Options
from pytreerae.tasks.paraphrase.request import Filler, Proposer, Ranker, Request
from pytreerae.tasks.search.stored import Duplicate, Hits, Store, Stored
from pytreerae.tasks.semantic import train as semantic
from pytreerae.tasks.semantic.config import PRESET, semantic_config
from pytreerae.tasks.semantic.topics import Topic, clusters_of
from pytreerae.text.corpus import Corpus
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.decoded import Decoded
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.text.vocabulary import Vocabulary
from pytreerae.training.run import CHECKPOINT_SECONDS, start_run

TOO_LONG = (
    "{count} of {total} sentences are too long for the vector, which holds their meaning but only "
    "the start of their text; among them, counting from 1, are {examples}"
)
_MOST_STEPS = 100_000


def checked_preset(
    preset: str | None,
    settings: dict[str, Any],
    init: TreeRAE | None,
    has_pairs: bool,
    has_vectors: bool,
) -> str:
    """Finds the mistakes that would otherwise show after minutes of parsing."""
    if init is not None and not isinstance(init, TreeRAE):
        raise TypeError(f"init must be a TreeRAE, not {type(init).__name__}")
    usual: str = init._training["preset"] if init else "default"
    check_choice("preset", preset := preset or usual, [*TreeConfig.presets, PRESET])
    if init and (has_vectors or preset != usual):
        raise UsageError("a trained model keeps its preset and its word vectors; give neither")
    if preset == PRESET:
        semantic_config(settings, init._file if init else None)
    elif has_pairs:
        raise UsageError(f"{argument('pairs')} needs {argument('preset', PRESET)}")
    elif init is None:
        TreeConfig.of(settings, preset)
    return preset


class TreeRAE(Saved):
    """A dependency-tree recursive autoencoder. Make one with `TreeRAE.train` or `load`.

    A sentence is a tree or a parsed document, or if the model carries a parser, a string too.
    Each method gives one result for each sentence, in order. An empty tree encodes to zeros, and
    zeros decode to an empty string. `threads` defaults to every core, and never changes a result.
    """

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._parser = carried_parser(_file)
        is_semantic = _file.kind == semantic.KIND
        self._engine = SemanticEngine(_file, self._parser) if is_semantic else TreeEngine(_file)

    @classmethod
    def train(
        cls,
        trees: Iterable[Sentence],
        *,
        vectors: WordVectors | PathLike | None = None,
        dev: Iterable[Sentence] | None = None,
        pairs: Pairs | None = None,
        paraphrases: Sequence[Iterable[Sentence]] = (),
        dialogue: tuple[Iterable[Sentence], Iterable[Sentence]] | None = None,
        wordnet: PathLike | None = None,
        parser: Parser | PathLike | None = None,
        preset: str | None = None,
        init: TreeRAE | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        comm: Any = None,
        sync_every: int | None = None,
        batch_factor: int | None = None,
        exchange_bits: int | None = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> TreeRAE:
        """Trains a model. `preset` is "semantic", "default" or "paper".

        `settings` change the preset's: `hidden`, `epochs`, `seed` and the others that `pytreerae
        settings PRESET` lists. `init` is a model to go on from, which keeps its preset.
        Given a path, `vectors` keeps in memory only the words it needs.
        `pairs` is one table or a list of them, each a path, a DataFrame, or rows of two sentences
        and perhaps a label.
        `paraphrases` is two or more aligned corpora, and `dialogue` is prompts and their responses.
        `wordnet` is the folder of a WordNet, which vouches for synonyms that the pairs suggest.
        A `parser` reads any strings, and the model carries it if it is a native one.
        docs/training.md and docs/clusters.md explain the options from `checkpoint` on.
        """
        preset = checked_preset(preset, settings, init, pairs is not None, vectors is not None)
        start = init._file if init else None
        with (
            running(init, threads=threads),
            start_run(
                progress,
                threads,
                checkpoint,
                resume,
                checkpoint_seconds,
                comm,
                sync_every,
                batch_factor,
                exchange_bits,
                settings.get("batch_size"),
            ) as run,
        ):
            own = opened(parser) or (init._parser if init else None)
            read = functools.partial(as_trees, parser=own, threads=threads or run.group.cores())
            synonyms = None if wordnet is None else read_wordnet(wordnet)
            material = Material(
                trees if isinstance(trees, SpilledTrees) else read(trees),
                None if dev is None else read(dev),
                list(map(read, paraphrases or ())),
                None if dialogue is None else list(map(read, dialogue)),
                vectors,
                synonyms,
            )
            if preset == PRESET:
                tables = [] if pairs is None else pair_tables(pairs, read)
                file = train_semantic_rae(material, tables, settings, run, start)
            else:
                file = train_tree_rae(material, preset, settings, run, start)
            return cls(carrying(file, own))

    def __repr__(self) -> str:
        return f"<TreeRAE with {self.hidden} numbers a sentence, {len(self.vocabulary):,} words>"

    @property
    def parser(self) -> Parser | None:
        """The native parser that the model carries, if it was trained with one."""
        return self._parser

    @property
    def hidden(self) -> int:
        """The length of a sentence vector."""
        return self._engine.widths[0]

    @property
    def vocabulary(self) -> Vocabulary:
        return self._engine.vocabulary

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        facts, settings = self._engine.describe()
        parser = {"parser": "native"} if self._parser else {}
        return {"vocabulary": len(self.vocabulary), **facts, **parser}, settings

    def encode(
        self, trees: Iterable[Sentence], *, part: str = "all", threads: int | None = None
    ) -> Floats:
        """A float32 matrix with a row of `hidden` numbers for each sentence.

        A semantic model's rows have unit length, `part="meaning"` gives that part alone, and a
        warning names the sentences that are too long to come back. To other models all unknown
        words are alike, and a warning counts them.
        """
        width = self._width_of(part)
        with running(self, threads=threads):
            vectors, is_cut = self._engine.encode(self._read(trees, threads), width)
            CountedWarning(TOO_LONG).note(
                int(is_cut.sum()), len(is_cut), (np.flatnonzero(is_cut) + 1).tolist()
            )
            return vectors

    @overload
    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = ...,
        *,
        method: str = ...,
        threads: int | None = ...,
    ) -> list[Decoded]: ...
    @overload
    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = ...,
        *,
        method: str = ...,
        n: int,
        threads: int | None = ...,
    ) -> list[list[Decoded]]: ...
    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = None,
        *,
        method: str = "auto",
        n: int | None = None,
        threads: int | None = None,
    ) -> list[Decoded] | list[list[Decoded]]:
        """A sentence for each vector, or with `n`, a list of up to that many distinct ones.

        A vector may have been scaled, as to unit length. A semantic model gives the exact sentence
        where the vector holds one, and else writes a fluent one; `method` may force "exact" or
        "fluent", and each result's `method` says which it was. Other models decode alone or through
        `trees`, whose words are never read, and warn if many vectors do not decode exactly.
        """
        check_choice("method", method, ["auto", "exact", "fluent"])
        rows = finite_rows(checked_rows(vectors, self._engine.widths))
        with running(self, threads=threads):
            shapes = None if trees is None else self._read(trees, threads)
            found = self._engine.decode(rows, shapes, method, 1 if n is None else n)
        return [own[0] for own in found] if n is None else found

    def reconstruct(
        self, trees: Iterable[Sentence], *, copy: bool = True, threads: int | None = None
    ) -> list[Decoded]:
        """Encodes each sentence and decodes it through its own tree.

        With `copy`, names, numbers, dates and unknown words are carried over from the input. A
        semantic model needs neither the tree nor the copying.
        """
        with running(self, threads=threads):
            return self._engine.reconstruct(self._read(trees, threads), copy)

    def interpolate(
        self,
        a: Sentence | ArrayLike,
        b: Sentence | ArrayLike,
        steps: int = 5,
        *,
        threads: int | None = None,
    ) -> list[Decoded]:
        """The sentences at `steps` points on the arc from `a` to `b`, both ends included."""
        if not 2 <= steps <= _MOST_STEPS:
            raise UsageError(f"steps must be at least 2 and at most {_MOST_STEPS:,}, not {steps}")
        with running(self, threads=threads):
            return self._engine.interpolate([self._one(end, threads) for end in (a, b)], steps)

    def search(
        self, queries: Any, vectors: Stored, k: int = 10, *, threads: int | None = None
    ) -> Any:
        """The `Hits` of one sentence, or a list of them for several: the `k` nearest `vectors` by
        cosine. Those are an array or a `.npy` file, of whole vectors or of meanings."""
        is_one, store = is_sentence(queries), self._store(vectors)
        with running(self, threads=threads):
            found = self._nearest(self._read([queries] if is_one else queries, threads), store, k)
        return found[0] if is_one else found

    def duplicates(
        self, vectors: Stored, threshold: float = 0.9, *, threads: int | None = None
    ) -> list[Duplicate]:
        """Every two rows whose cosine is at least the threshold, in order of their rows."""
        with running(self, threads=threads):
            return sorted(
                pair for part in self._store(vectors).duplicates(threshold) for pair in part
            )

    def topics(
        self,
        sentences: Iterable[Sentence],
        k: int = 10,
        *,
        seed: int = 0,
        threads: int | None = None,
    ) -> list[Topic]:
        """Up to `k` clusters of the sentences, largest first, each with a written sentence."""
        engine = self._semantic("finding topics")
        with running(self, threads=threads):
            parts = map(engine.meanings, self._parts(sentences, threads))
            return self._topics(np.concatenate([engine.meanings(Corpus()), *parts]), k, seed)

    def paraphrase(
        self,
        trees: Iterable[Sentence],
        n: int = 1,
        *,
        method: str | None = None,
        like: Sentence | None = None,
        max_words: int | None = None,
        keep: Iterable[str] = (),
        fallback: str = "empty",
        rescorer: RCTM | None = None,
        weights: Mapping[str, float] | None = None,
        proposers: Sequence[Proposer] = (),
        fillers: Sequence[Filler] = (),
        rankers: Sequence[Ranker] = (),
        boldness: float = 1.0,
        critic: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> list[list[Decoded]]:
        """Up to `n` distinct paraphrases of each sentence, best first.

        The method "best" searches among edits of the sentence's own tree, and gives `Paraphrase`
        objects, whose `distance` is one less their cosine to the source. "random-tree" is the
        paper's method, and the default only of a model with no fluency model.

        Each stage takes your own functions:
          proposers   from a sentence's Tree to trees; the fluency model fills a word "_"
          fillers     from a Tree and a word's index to other words for it
          rankers     from the source and a list of candidate trees to a number for each

        `weights` changes the sum that ranks the candidates. The names and defaults are:
          trust 1        how safe the edits are, by their rules, the pairs and the corpus
          critic 1       how much better the new words fit than the old
          meaning 3      the cosine to the source, less one
          roles 3        the same between the structure meant and the one that the parser reads
          fluency 0.55   the 4-gram model's gain
          rescorer 0.15  the gain by the `rescorer`, given the source
          difference 9   the share of words edited, with less for each further one
          rewording 1    whether a content word changed
          likeness 6     nearness to the syntax of `like`
          rankers 1      your own scores
        "decomposition" is accepted, and does nothing.
        """
        if not isinstance(rescorer, RCTM | None):
            raise TypeError(f"a rescorer is an RCTM, not {type(rescorer).__name__}")
        judge = None if critic is None else masked_critic(os.fspath(critic), threads)
        parts = weights or {}, proposers, fillers, rankers, boldness, judge
        request = Request(n, self._one(like, threads), max_words, keep, *parts)
        parse = self._parser._with_jobs(threads).parse if self._parser else None
        options = Options(method, fallback, rescorer._model if rescorer else None, seed, parse)
        with running(self, rescorer, threads=threads):
            return self._engine.paraphraser.paraphrase(
                as_trees(trees, self._parser, threads), request, options
            )

    def respond(
        self, prompts: Iterable[Sentence], n: int = 1, *, seed: int = 0, threads: int | None = None
    ) -> list[list[Decoded]]:
        """Up to `n` distinct responses to each prompt. The model must have had a `dialogue`."""
        with running(self, threads=threads):
            return self._engine.respond(self._read(prompts, threads), n, seed)

    def score_responses(
        self,
        prompts: Iterable[Sentence],
        responses: Iterable[Sentence],
        *,
        threads: int | None = None,
    ) -> list[float]:
        """How many nats likelier each response is after its prompt than after a typical one."""
        with running(self, threads=threads):
            sides = self._read(prompts, threads), self._read(responses, threads)
            return self._engine.score_responses(*sides)

    def evaluate(
        self,
        trees: Iterable[Sentence],
        *,
        copy: bool = False,
        given_trees: bool = True,
        refine: bool = True,
        baseline: bool = True,
        threads: int | None = None,
    ) -> Evaluation:
        """Scores reconstruction, or with `given_trees=False`, decoding from the vector alone.

        The `baseline` decodes the mean training vector through each tree, and takes as long again.
        """
        parts = self._parts(trees, threads)
        with running(self, threads=threads):
            return self._engine.evaluate(parts, copy, given_trees, refine, baseline)

    def _reading_with(self, parser: Parser | None) -> TreeRAE:
        """The same model, with another parser for what it must read again."""
        other = TreeRAE.__new__(TreeRAE)
        vars(other).update(vars(self), _parser=parser)
        return other

    def _semantic(self, purpose: str) -> SemanticEngine:
        if not isinstance(self._engine, SemanticEngine):
            raise needs_semantic(purpose)
        return self._engine

    def _width_of(self, part: str) -> int:
        check_choice("part", part, ["all", "meaning"])
        return self._engine.width_of(part)

    def _store(self, vectors: Stored) -> Store:
        if not isinstance(self._engine, SemanticEngine):
            warn(f"this model's cosines do not follow meaning; use {argument('preset', PRESET)}")
        return Store(vectors, self._engine.widths)

    def _nearest(self, queries: Corpus, store: Store, k: int) -> list[Hits]:
        return store.nearest(directions(self._engine.encode(queries, store.width)[0]), k)

    def _topics(self, meanings: Floats, k: int, seed: int) -> list[Topic]:
        clusters = clusters_of(meanings, k, seed)
        centres = np.array([c.centre for c in clusters], np.float32).reshape(-1, meanings.shape[1])
        written = self._engine.decode(centres, None, "fluent", 1)
        return [
            Topic(sentence, cluster.rows.tolist(), cluster.cosines.tolist())
            for cluster, (sentence,) in zip(clusters, written, strict=True)
        ]

    def _read(self, sentences: Iterable[Sentence], threads: int | None) -> Corpus:
        return as_trees(sentences, self._parser, threads, self._engine.keeps_spaces)

    def _parts(self, sentences: Iterable[Sentence], threads: int | None) -> Iterator[Corpus]:
        return as_parts(sentences, self._parser, threads, self._engine.keeps_spaces)

    def _one(self, given: Any, threads: int | None) -> Any:
        """The tree of a sentence. Anything else is left as it is."""
        is_readable = is_sentence(given) and (self._parser or not isinstance(given, str))
        return self._read([given], threads)[0] if is_readable else given
