"""The engine of the default and paper presets."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats
from pytreerae.errors import argument, warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.protocols import Part
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.evaluation import Evaluation, evaluate
from pytreerae.models.tree_rae.storage import get_network
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.engine import (
    Engine,
    EvaluationOptions,
    check_aligned,
    needs_semantic,
    no_responses,
)
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.paraphraser import Paraphraser
from pytreerae.tasks.respond.responder import Responder
from pytreerae.tasks.search.space import Clustering, Encoding
from pytreerae.tasks.search.stored import Store
from pytreerae.text.corpus import Corpus, corpus_of
from pytreerae.text.decoded import Decoded, no_sentence
from pytreerae.text.sentences import Sentences
from pytreerae.text.withholding import SAYS_PRIVATE, withheld

# The words of a vector are no further from it than this, even after it was rounded to 8 bits.
_ROUNDED = 0.02


class TreeEncoder:
    """The autoencoder as an `Encoder`. A long line's vector is the mean of its passages'."""

    reads_trees = True

    def __init__(self, coder: Coder) -> None:
        self._coder = coder
        self.parts = (Part("tree", coder.config.hidden),)

    def encode(self, sentences: Sentences) -> Floats:
        """A row for each sentence. A warning counts the unknown words."""
        passages = sentences.passages
        trees = self._coder.prepared(corpus_of(passages.trees.single_spaced()))
        return passages.pooled(self._coder.encode(trees, warn_of_unknown=True))


class AutoencoderEngine(Engine):
    """Decodes by unfolding a vector, through a given tree or one that it grows."""

    def __init__(self, file: ModelFile) -> None:
        self.coder = Coder(get_network(file))
        super().__init__(TreeEncoder(self.coder))
        self.vocabulary = self.coder.schema.vocabulary
        self.word_vectors = self.coder.network.values["L"]
        self._mean_vector = file.tensor("mean_vector", np.float32, (self.size,))
        self._bank = TreeBank.get(file)
        knowledge = Knowledge.get(file.part(PART), self.vocabulary, self.word_vectors)
        self._paraphraser = Paraphraser(knowledge, None, self.coder, self._bank)
        self._responder = Responder.get(file, self.coder.network)
        self._says_private = SAYS_PRIVATE in file.settings

    @property
    def paraphraser(self) -> Paraphraser:
        return self._paraphraser

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        slots = self.coder.schema.slots
        facts = {
            "relations": len(slots.relations),
            "slots": slots.count,
            "parameters": sum(array.size for array in self.coder.network.values.values()),
            "bank": len(self._bank),
        }
        return facts, dataclasses.asdict(self.coder.config)

    def width_of(self, part: str) -> int:
        if part == "meaning":
            raise needs_semantic("a meaning part")
        return super().width_of(part)

    def encode(self, sentences: Sentences, width: int) -> Encoding:
        return Encoding(self.encoder.encode(sentences), sentences.is_long)

    def decode(
        self, vectors: Array, *, trees: Corpus | None, method: str, n: int, first_row: int = 0
    ) -> list[list[Decoded]]:
        if method == "fluent" or n != 1:
            raise needs_semantic("writing other sentences than a vector's own")
        shapes = None if trees is None else self.coder.prepared(trees)
        sentences = self.coder.check_exact(self.coder.recover(vectors, shapes))
        if method == "exact":
            sentences = [sentence if sentence.exact else no_sentence() for sentence in sentences]
        return [[self._discreet(sentence)] for sentence in sentences]

    def stored_texts(self, vectors: Array) -> list[Decoded]:
        return [sentence for (sentence,) in self.decode(vectors, trees=None, method="exact", n=1)]

    def cluster(self, batches: Iterable[Sentences], k: int, seed: int) -> Clustering:
        _warn_of_cosines()
        return super().cluster(batches, k, seed)

    def reconstruct(self, sentences: Sentences, copy: bool) -> list[Decoded]:
        trees = self.coder.prepared(_whole_trees(sentences))
        vectors = self.coder.encode(trees, warn_of_unknown=not copy)
        decoded = self.coder.check_exact(self.coder.sentences(vectors, trees, copy))
        return list(map(self._discreet, decoded, sentences.texts))

    def interpolate(self, ends: list[Sentences | ArrayLike], steps: int) -> list[Decoded]:
        points = [_whole_trees(end)[0] if isinstance(end, Sentences) else end for end in ends]
        given = "\n".join(end.texts[0] for end in ends if isinstance(end, Sentences))
        path = self.coder.grow(self.coder.arc(points, steps))
        return [self._discreet(sentence, given) for sentence in path]

    def respond(self, prompts: Sentences, n: int, seed: int) -> list[list[Decoded]]:
        responder, fluency = self._responder_and_fluency()
        trees = self.coder.prepared(_whole_trees(prompts))
        return responder.respond(
            trees, fluency, count=n, seed=seed, says_private=self._says_private
        )

    def score_responses(self, prompts: Sentences, responses: Sentences) -> list[float]:
        responder, _ = self._responder_and_fluency()
        prompt_trees = self.coder.prepared(_whole_trees(prompts))
        response_trees = self.coder.prepared(_whole_trees(responses))
        check_aligned([prompt_trees, response_trees], "prompts and responses")
        return list(responder.relevance(prompt_trees, response_trees).tolist())

    def evaluate(self, batches: Iterable[Sentences], options: EvaluationOptions) -> Evaluation:
        has_baseline = options.baseline is None or options.baseline
        return evaluate(
            self.coder,
            map(_whole_trees, batches),
            self._mean_vector if has_baseline else None,
            copy=options.copy,
            given_trees=options.given_trees is None or options.given_trees,
            refine=options.refine,
        )

    def _check_stored(self, store: Store) -> None:
        _warn_of_cosines()

    def _discreet(self, sentence: Decoded, source: str = "") -> Decoded:
        """Without any long number or address that came from the vocabulary, not from the user."""
        if self._says_private or sentence.distance < _ROUNDED:
            return sentence
        return withheld(sentence, source)

    def _responder_and_fluency(self) -> tuple[Responder, Fluency]:
        fluency = self.paraphraser.known.fluency
        if self._responder is None or fluency is None:
            raise no_responses()
        return self._responder, fluency


def _whole_trees(sentences: Sentences) -> Corpus:
    sentences.refuse_long_lines()
    return corpus_of(sentences.trees.single_spaced())


def _warn_of_cosines() -> None:
    warn(f"this model's cosines do not follow meaning; use {argument('preset', 'semantic')}")
