"""The autoencoder's public face."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.api.rctm import RCTM
from pytreerae.api.saved import Saved
from pytreerae.api.tree_training import Material, check_aligned, prepared, train_tree_rae
from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.evaluation import Evaluation, Scorer
from pytreerae.models.tree_rae.storage import get_network
from pytreerae.models.tree_rae.writing import write
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.random_tree import paraphrase_by_random_tree
from pytreerae.tasks.paraphrase.request import Filler, Paraphrase, Proposer, Ranker, Request
from pytreerae.tasks.paraphrase.search import best_paraphrases
from pytreerae.tasks.respond.responder import Responder
from pytreerae.text.corpus import Columns, columns_of, corpus_of, in_parts
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import Vocabulary
from pytreerae.threads import use_threads
from pytreerae.training.run import CHECKPOINT_SECONDS, start_run


class TreeRAE(Saved):
    """A dependency-tree recursive autoencoder. Make one with `TreeRAE.train` or `load`.

    Each method gives one result for each sentence, in order. An empty tree encodes to zeros, and
    zeros decode to an empty string. `threads` defaults to every core, and never changes a result.
    """

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._coder = Coder(get_network(_file))
        self._schema = self._coder.schema
        self._bank = TreeBank.get(_file)
        self._mean_vector = _file.tensor("mean_vector", np.float32, (self.hidden,))
        self._known = Knowledge.get(_file, self._coder.network)
        self._responder = Responder.get(_file, self._coder.network)

    @classmethod
    def train(
        cls,
        trees: Iterable[Tree],
        *,
        vectors: WordVectors | PathLike | None = None,
        dev: Iterable[Tree] | None = None,
        paraphrases: Sequence[Iterable[Tree]] = (),
        dialogue: tuple[Iterable[Tree], Iterable[Tree]] | None = None,
        preset: str | None = None,
        init: TreeRAE | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        comm: Any = None,
        sync_every: int | None = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> TreeRAE:
        """Trains a model. `preset` is "default" or "paper".

        `settings` change the preset's: `hidden`, `epochs`, `batch_size`, `seed` and the others in
        docs/autoencoder.md. Given a path, `vectors` keeps in memory only the words it needs.
        `paraphrases` is two or more aligned corpora, and `dialogue` is prompts and their responses.
        docs/clusters.md explains the options from `init` to `sync_every`.
        """
        if init is not None and not isinstance(init, TreeRAE):
            raise TypeError(f"init must be a TreeRAE, not {type(init).__name__}")
        with start_run(
            progress, threads, checkpoint, resume, checkpoint_seconds, comm, sync_every
        ) as run:
            material = Material(trees, dev, paraphrases, dialogue, vectors)
            return cls(
                train_tree_rae(material, preset, settings, run, init._file if init else None)
            )

    def __repr__(self) -> str:
        return f"<TreeRAE with {self.hidden} numbers a sentence, {len(self.vocabulary):,} words>"

    @property
    def hidden(self) -> int:
        """The length of a sentence vector."""
        return self._schema.config.hidden

    @property
    def vocabulary(self) -> Vocabulary:
        return self._schema.vocabulary

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {
            "vocabulary": len(self.vocabulary),
            "relations": len(self._schema.slots.relations),
            "slots": self._schema.slots.count,
            "parameters": sum(array.size for array in self._coder.network.values.values()),
            "bank": len(self._bank),
        }, dataclasses.asdict(self._schema.config)

    def encode(self, trees: Iterable[Tree], *, threads: int | None = None) -> Floats:
        """A float32 matrix with a row of `hidden` numbers for each sentence."""
        with use_threads(threads):
            return self._coder.encode(self._prepared(trees))

    def decode(
        self, vectors: ArrayLike, trees: Iterable[Tree] | None = None, *, threads: int | None = None
    ) -> list[Decoded]:
        """A sentence for each vector: through its tree, whose words are never read, or alone."""
        rows = self._checked(vectors)
        with use_threads(threads):
            if trees is None:
                return [write(self._schema, reading) for reading in self._coder.grow(rows)]
            shapes = self._prepared(trees)
            if len(shapes.lengths) != len(rows):
                raise UsageError(
                    f"there are {len(rows):,} vectors but {len(shapes.lengths):,} trees"
                )
            pairs = zip(self._coder.decode(rows, shapes), corpus_of(shapes), strict=True)
            return [write(self._schema, reading, shape) for reading, shape in pairs]

    def reconstruct(
        self, trees: Iterable[Tree], *, copy: bool = True, threads: int | None = None
    ) -> list[Decoded]:
        """Encodes each sentence and decodes it through its own tree.

        With `copy`, names, numbers, dates and unknown words are carried over from the input.
        """
        with use_threads(threads):
            return self._reconstruct(self._prepared(trees), copy, refine=True)

    def interpolate(
        self,
        a: Tree | ArrayLike,
        b: Tree | ArrayLike,
        steps: int = 5,
        *,
        threads: int | None = None,
    ) -> list[Decoded]:
        """The sentences at `steps` points on the arc from `a` to `b`, both ends included."""
        if steps < 2:
            raise UsageError(f"steps must be at least 2, not {steps}")
        ends = [
            self.encode([end]) if isinstance(end, Tree) else self._checked(end) for end in (a, b)
        ]
        if any(len(end) != 1 for end in ends):
            raise UsageError("each end must be one tree or one vector")
        # A straight line passes through shorter vectors, in which every word is half gone.
        path = np.linspace(ends[0][0], ends[1][0], steps)
        lengths = np.linalg.norm(path, axis=1, keepdims=True)
        path *= np.linspace(lengths[0], lengths[-1], steps) / np.where(lengths > 0, lengths, 1)
        return self.decode(path, threads=threads)

    def paraphrase(
        self,
        trees: Iterable[Tree],
        n: int = 1,
        *,
        method: str | None = None,
        like: Tree | None = None,
        max_words: int | None = None,
        keep: Iterable[str] = (),
        fallback: str = "empty",
        rescorer: RCTM | None = None,
        weights: Mapping[str, float] | None = None,
        proposers: Sequence[Proposer] = (),
        fillers: Sequence[Filler] = (),
        rankers: Sequence[Ranker] = (),
        seed: int = 0,
        threads: int | None = None,
    ) -> list[list[Decoded]]:
        """Up to `n` distinct paraphrases of each sentence, best first.

        The method "best" searches among edits of the sentence's own tree, and gives `Paraphrase`
        objects; docs/paraphrasing.md explains its options. "random-tree" is the paper's method,
        and the default only of a model with no fluency model.
        """
        method = method or ("best" if self._known.fluency else "random-tree")
        check_choice("method", method, ("best", "random-tree"))
        check_choice("fallback", fallback, ("empty", "copy"))
        if n < 1 or seed < 0:
            raise UsageError(f"n must be at least 1 and seed at least 0, not {n} and {seed}")
        request = Request(n, like, max_words, keep, weights or {}, proposers, fillers, rankers)
        columns = columns_of(trees)
        with use_threads(threads):
            if method == "best":
                known = self._known
                if rescorer is not None:
                    if not isinstance(rescorer, RCTM):
                        raise TypeError(f"a rescorer is an RCTM, not {type(rescorer).__name__}")
                    known = dataclasses.replace(known, rescorer=rescorer._model)
                results = best_paraphrases(corpus_of(columns), known, request)
            elif request.shapes_search or rescorer:
                raise UsageError(
                    "of the options, random-tree takes only max_words, fallback and seed"
                )
            else:
                sources = self._prepared(corpus_of(columns))
                results = paraphrase_by_random_tree(
                    self._coder, self._bank, sources, n, seed, request.most_words
                )
        if fallback == "empty":
            return results
        pairs = zip(results, corpus_of(columns), strict=True)
        return [found or ([Paraphrase(tree, 0.0, {}, ())] if tree else []) for found, tree in pairs]

    def respond(
        self, prompts: Iterable[Tree], n: int = 1, *, seed: int = 0, threads: int | None = None
    ) -> list[list[Decoded]]:
        """Up to `n` distinct responses to each prompt. The model must have had a `dialogue`."""
        if not 1 <= n <= 100 or seed < 0:
            raise UsageError(f"n must be from 1 to 100 and seed at least 0, not {n} and {seed}")
        responder = self._checked_responder()
        assert self._known.fluency
        with use_threads(threads):
            return responder.respond(self._prepared(prompts), self._known.fluency, n, seed)

    def score_responses(
        self, prompts: Iterable[Tree], responses: Iterable[Tree], *, threads: int | None = None
    ) -> list[float]:
        """How many nats likelier each response is after its prompt than after a typical one."""
        responder = self._checked_responder()
        sides = [self._prepared(prompts), self._prepared(responses)]
        check_aligned(sides, "prompts and responses")
        with use_threads(threads):
            return list(responder.relevance(*sides).tolist())

    def _checked_responder(self) -> Responder:
        if self._responder is None or self._known.fluency is None:
            raise UsageError(
                f"this model has learned no responses; train one with {argument('dialogue')}"
            )
        return self._responder

    def evaluate(
        self,
        trees: Iterable[Tree],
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
        if not given_trees and (copy or not refine):
            raise UsageError("decoding without the trees always refines, and cannot copy")
        scorer = Scorer(self.vocabulary)
        with use_threads(threads):
            for part in in_parts(trees):
                columns = self._prepared(part)
                if given_trees:
                    outputs = self._reconstruct(columns, copy, refine)
                else:
                    outputs = self.decode(self._coder.encode(columns), threads=threads)
                means = np.tile(self._mean_vector * baseline, (len(outputs), 1))
                baselines = self._coder.decode(means, columns, refine=False)
                for tree, output, base in zip(corpus_of(columns), outputs, baselines, strict=True):
                    if tree:
                        scorer.add(tree, output.tree, base.words.tolist() if base else [])
        return scorer.result(copy, given_trees, baseline)

    def _reconstruct(self, columns: Columns, copy: bool, refine: bool) -> list[Decoded]:
        readings = self._coder.decode(self._coder.encode(columns), columns, refine)
        pairs = zip(readings, corpus_of(columns), strict=True)
        return [
            write(self._schema, reading, tree, tree if copy else None) for reading, tree in pairs
        ]

    def _prepared(self, trees: Iterable[Tree]) -> Columns:
        return prepared(trees, self._schema.config.join_names)

    def _checked(self, vectors: ArrayLike) -> Floats:
        rows = np.asarray(vectors)
        rows = rows.reshape(0, self.hidden) if rows.shape == (0,) else np.atleast_2d(rows)
        if rows.dtype.kind not in "fiu" or rows.shape[1:] != (self.hidden,):
            found = f"{rows.dtype} of shape {np.shape(vectors)}"
            raise UsageError(f"the model needs rows of {self.hidden} numbers, not {found}")
        if not np.isfinite(rows).all():
            raise UsageError("the vectors hold NaN or infinity")
        # Every encoding comes out of tanh.
        clipped: Floats = np.clip(rows, -1.0, 1.0).astype(np.float32)
        return clipped
