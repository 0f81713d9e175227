"""The autoencoder's public face."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.api.parser import (
    Parser,
    Sentence,
    as_parts,
    as_trees,
    carried_parser,
    carrying,
    opened,
)
from pytreerae.api.rctm import RCTM
from pytreerae.api.saved import Saved, running
from pytreerae.api.tree_training import Material, check_aligned, train_tree_rae
from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, argument
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.evaluation import Evaluation, evaluate
from pytreerae.models.tree_rae.storage import get_network
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.paraphrase.paraphraser import Paraphraser
from pytreerae.tasks.paraphrase.request import Filler, Proposer, Ranker, Request
from pytreerae.tasks.respond.responder import Responder
from pytreerae.text.corpus import Columns
from pytreerae.text.decoded import Decoded
from pytreerae.text.documents import is_document
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import Vocabulary
from pytreerae.training.run import CHECKPOINT_SECONDS, start_run


class TreeRAE(Saved):
    """A dependency-tree recursive autoencoder. Make one with `TreeRAE.train` or `load`.

    A sentence is a tree or a parsed document, or if the model carries a parser, a string too.
    Each method gives one result for each sentence, in order. An empty tree encodes to zeros, and
    zeros decode to an empty string. `threads` defaults to every core, and never changes a result.
    """

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._coder = Coder(get_network(_file))
        self._schema, self._parser = self._coder.schema, carried_parser(_file)
        self._mean_vector = _file.tensor("mean_vector", np.float32, (self.hidden,))
        self._paraphraser = Paraphraser(_file, self._coder)
        self._responder = Responder.get(_file, self._coder.network)

    @classmethod
    def train(
        cls,
        trees: Iterable[Sentence],
        *,
        vectors: WordVectors | PathLike | None = None,
        dev: Iterable[Sentence] | None = None,
        paraphrases: Sequence[Iterable[Sentence]] = (),
        dialogue: tuple[Iterable[Sentence], Iterable[Sentence]] | None = None,
        parser: Parser | PathLike | None = None,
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
        A `parser` reads any strings, and the model carries it if it is a native one.
        docs/clusters.md explains the options from `init` to `sync_every`.
        """
        if init is not None and not isinstance(init, TreeRAE):
            raise TypeError(f"init must be a TreeRAE, not {type(init).__name__}")
        with (
            running(init, threads=threads),
            start_run(
                progress, threads, checkpoint, resume, checkpoint_seconds, comm, sync_every
            ) as run,
        ):
            own = opened(parser) or (init._parser if init else None)
            read = functools.partial(as_trees, parser=own, threads=threads or run.group.cores())
            material = Material(
                read(trees),
                None if dev is None else read(dev),
                list(map(read, paraphrases or ())),
                None if dialogue is None else list(map(read, dialogue)),
                vectors,
            )
            file = train_tree_rae(material, preset, settings, run, init._file if init else None)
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
            "bank": len(self._paraphraser.bank),
            **({"parser": "native"} if self._parser else {}),
        }, dataclasses.asdict(self._schema.config)

    def encode(self, trees: Iterable[Sentence], *, threads: int | None = None) -> Floats:
        """A float32 matrix with a row of `hidden` numbers for each sentence.

        All unknown words encode alike, and a warning counts them.
        """
        with running(self, threads=threads):
            return self._coder.encode(self._read(trees, threads), warn_of_unknown=True)

    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = None,
        *,
        threads: int | None = None,
    ) -> list[Decoded]:
        """A sentence for each vector: through its tree, whose words are never read, or alone.

        A vector may have been scaled, as to unit length. It warns if many do not decode exactly.
        """
        rows = self._coder.checked(vectors)
        with running(self, threads=threads):
            shapes = None if trees is None else self._read(trees, threads)
            return self._coder.check_exact(self._coder.recover(rows, shapes))

    def reconstruct(
        self, trees: Iterable[Sentence], *, copy: bool = True, threads: int | None = None
    ) -> list[Decoded]:
        """Encodes each sentence and decodes it through its own tree.

        With `copy`, names, numbers, dates and unknown words are carried over from the input.
        """
        with running(self, threads=threads):
            columns = self._read(trees, threads)
            vectors = self._coder.encode(columns, warn_of_unknown=not copy)
            return self._coder.check_exact(self._coder.sentences(vectors, columns, copy))

    def interpolate(
        self,
        a: Sentence | ArrayLike,
        b: Sentence | ArrayLike,
        steps: int = 5,
        *,
        threads: int | None = None,
    ) -> list[Decoded]:
        """The sentences at `steps` points on the arc from `a` to `b`, both ends included."""
        with running(self, threads=threads):
            ends = [self._one(end, threads) for end in (a, b)]
            return self._coder.grow(self._coder.arc(ends, steps))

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
        seed: int = 0,
        threads: int | None = None,
    ) -> list[list[Decoded]]:
        """Up to `n` distinct paraphrases of each sentence, best first.

        The method "best" searches among edits of the sentence's own tree, and gives `Paraphrase`
        objects; docs/paraphrasing.md explains its options. "random-tree" is the paper's method,
        and the default only of a model with no fluency model.
        """
        if not isinstance(rescorer, RCTM | None):
            raise TypeError(f"a rescorer is an RCTM, not {type(rescorer).__name__}")
        like = self._one(like, threads)
        request = Request(n, like, max_words, keep, weights or {}, proposers, fillers, rankers)
        model = rescorer._model if rescorer else None
        with running(self, rescorer, threads=threads):
            return self._paraphraser.paraphrase(
                as_trees(trees, self._parser, threads), request, method, fallback, model, seed
            )

    def respond(
        self, prompts: Iterable[Sentence], n: int = 1, *, seed: int = 0, threads: int | None = None
    ) -> list[list[Decoded]]:
        """Up to `n` distinct responses to each prompt. The model must have had a `dialogue`."""
        responder, fluency = self._checked_responder()
        with running(self, threads=threads):
            return responder.respond(self._read(prompts, threads), fluency, n, seed)

    def score_responses(
        self,
        prompts: Iterable[Sentence],
        responses: Iterable[Sentence],
        *,
        threads: int | None = None,
    ) -> list[float]:
        """How many nats likelier each response is after its prompt than after a typical one."""
        responder, _ = self._checked_responder()
        with running(self, threads=threads):
            sides = [self._read(prompts, threads), self._read(responses, threads)]
            check_aligned(sides, "prompts and responses")
            return list(responder.relevance(*sides).tolist())

    def _checked_responder(self) -> tuple[Responder, Fluency]:
        fluency = self._paraphraser.known.fluency
        if self._responder is None or fluency is None:
            raise UsageError(
                f"this model has learned no responses; train one with {argument('dialogue')}"
            )
        return self._responder, fluency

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
        parts = as_parts(trees, self._parser, threads)
        mean = self._mean_vector if baseline else None
        with running(self, threads=threads):
            return evaluate(self._coder, parts, mean, copy, given_trees, refine)

    def _read(self, sentences: Iterable[Sentence], threads: int | None) -> Columns:
        return self._coder.prepared(as_trees(sentences, self._parser, threads))

    def _one(self, given: Any, threads: int | None) -> Any:
        """The tree of a sentence. Anything else is left as it is."""
        is_sentence = (
            isinstance(given, Tree)
            or is_document(given)
            or (self._parser and isinstance(given, str))
        )
        return as_trees([given], self._parser, threads)[0] if is_sentence else given
