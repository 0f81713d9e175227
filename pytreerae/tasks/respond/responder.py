"""Answering a prompt: a network trained on pairs grows a tree from the prompt's vector.

A response's `confidence` is the geometric mean of its words' probabilities.
"""

from __future__ import annotations

import itertools

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Longs, Mask, hash_of, offsets_of, runs_within
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.growth import (
    Skeleton,
    heads_among,
    reading_order,
    regrow,
    settle_places,
)
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.pairs import Decomposer, train_pair_network, untrained_pair_network
from pytreerae.models.tree_rae.storage import get_pair_network, put_pair_network
from pytreerae.nn.fluency import Fluency
from pytreerae.nn.lattice import Lattices, best_choices
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns, corpus_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.detokenise import capitalise_opening, spacing_by_rule
from pytreerae.text.redaction import private_spans
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import UNKNOWN_ID
from pytreerae.text.withholding import reveals
from pytreerae.training.run import Run

_PART = "responder"
_SETTINGS = {
    "split_sides": True,
    "ranks": 3,
    "spares": 2,
    "marks": True,
    "max_slots": 48,
    "train_embeddings": True,
    "learning_rate": 0.01,
    "encoder_rate": 0.01,
    "embedding_rate": 0.05,
    "mark_weight": 0.25,
}
_HIDDEN = 192
_MEAN_PROMPTS = 2000
_TREES, _DEPTH, _WORDS = 48, 5, 12  # trees tried for a prompt; their levels; words tried at a node
_SHARPNESS = 1.3  # above 1, a likely child is grown more often, and an unlikely one less
_DECOMPOSITION_WEIGHT, _RELEVANCE_WEIGHT, _SHAPE_WEIGHT = 0.7, 1.0, 0.5
_LENGTH_BONUS, _UNFINISHED_COST = 0.1, 1.0  # in nats a word


class Responder:
    def __init__(self, network: TreeNetwork, mean_prompt: Floats) -> None:
        self._decomposer, self._mean_prompt = Decomposer(network), mean_prompt

    @staticmethod
    def train(
        main: TreeNetwork, prompts: Columns, responses: Columns, run: Run, data: dict[str, str]
    ) -> Responder:
        usable = np.flatnonzero((prompts.lengths > 0) & (responses.lengths > 0))
        if not len(usable):
            raise UsageError("the dialogue has no prompt with a response")
        hidden = min(main.config.hidden, _HIDDEN)
        network = untrained_pair_network(main, responses, **_SETTINGS, hidden=hidden)
        pairs = np.stack([usable, usable + len(prompts.lengths)], axis=1)
        trained = train_pair_network(
            network, Columns.concatenate([prompts, responses]), pairs, run, data
        )
        sample = prompts.take(usable[:: len(usable) // _MEAN_PROMPTS + 1])
        return Responder(network, trained.encode(sample).mean(axis=0))

    def put(self, file: ModelFile) -> None:
        put_pair_network(file, _PART, self._decomposer.network)
        file.tensors["mean_prompt"] = self._mean_prompt

    @staticmethod
    def get(file: ModelFile, main: TreeNetwork) -> Responder | None:
        network = get_pair_network(file, _PART, main)
        if network is None:
            return None
        if not network.schema.marks:
            raise ValueError("the responder has no marks")
        return Responder(network, file.tensor("mean_prompt", np.float32, (network.config.hidden,)))

    def relevance(self, prompts: Columns, responses: Columns) -> Array:
        """How many nats likelier each response's words are after its prompt than after any."""
        decomposer, scores = self._decomposer, np.zeros(len(prompts.lengths))
        usable = np.flatnonzero((prompts.lengths > 0) & (responses.lengths > 0))
        for run in runs_within(responses.lengths[usable], 1 << 15):
            trees = responses.take(usable[run])
            vectors = decomposer.encode(prompts.take(usable[run]))
            words = decomposer.vocabulary.ids(trees.forms[:])
            means = np.tile(self._mean_prompt, (len(vectors), 1))
            after_prompt = decomposer.log_probabilities(decomposer.queries(vectors, trees), words)
            after_any = decomposer.log_probabilities(decomposer.queries(means, trees), words)
            scores[usable[run]] = np.add.reduceat(after_prompt - after_any, trees.offsets[:-1])
        return scores

    def respond(
        self, prompts: Columns, fluency: Fluency, *, count: int, seed: int, says_private: bool
    ) -> list[list[Decoded]]:
        """Answers each prompt.

        Args:
            prompts: Their trees.
            fluency: Chooses among the likely words.
            count: The most answers to one prompt.
            seed: With a prompt's text, decides its trees.
            says_private: Whether an answer may have a long number or address not in its prompt.

        Returns:
            For each prompt, distinct answers, best first. A blank one has none.

        Raises:
            UsageError: The count or the seed is out of range.
        """
        if not 1 <= count <= 100 or seed < 0:
            raise UsageError(f"n must be from 1 to 100 and seed at least 0, not {count} and {seed}")
        results: list[list[Decoded]] = []
        vectors = self._decomposer.encode(prompts)
        for prompt, vector in zip(corpus_of(prompts), vectors, strict=True):
            among = self._sayable_words(prompt, says_private)
            if not (prompt and len(among)):
                results.append([])
                continue
            answers = self._answers(
                vector,
                among=among,
                fluency=fluency,
                random=np.random.default_rng([seed, hash_of(prompt.text)]),
                tries=_TREES + 4 * count,
            )
            if not says_private:  # harmless words may together make a telephone number
                answers = [answer for answer in answers if not reveals(answer, prompt.text)]
            results.append(answers[:count])
        return results

    def _sayable_words(self, prompt: Tree, says_private: bool) -> Longs:
        is_sayable = self._is_public | says_private
        is_sayable[self._decomposer.vocabulary.ids(prompt.words)] = True
        is_sayable[UNKNOWN_ID] = False
        return np.flatnonzero(is_sayable)

    @cached_property
    def _is_public(self) -> Mask:
        """For each word, whether it is neither a long number nor an address."""
        vocabulary = self._decomposer.vocabulary
        return np.array([not private_spans(vocabulary[row]) for row in range(len(vocabulary))])

    def _answers(
        self,
        vector: Floats,
        *,
        among: Longs,
        fluency: Fluency,
        random: np.random.Generator,
        tries: int,
    ) -> list[Decoded]:
        """Distinct ones, best first, of the words `among`."""
        decomposer, schema, work = self._decomposer, self._decomposer.network.schema, Workspace()
        trees, marks, queries, shape_scores = self._grow(np.tile(vector, (tries, 1)), random, work)
        usual = decomposer.unfold(trees.trees(work), np.tile(self._mean_prompt, (tries, 1)), work)[
            0
        ]
        places, starts = (
            settle_places(trees, marks, schema),
            offsets_of(np.bincount(trees.sentences)),
        )
        spans = itertools.starmap(slice, itertools.pairwise(starts.tolist()))
        orders = [reading_order(trees, span, places, schema.slots) for span in spans]
        order, lengths = np.concatenate(orders), np.diff(starts)

        words, logits = decomposer.likeliest(queries[order], _WORDS, among)
        widths, flat = np.full(len(order), words.shape[1]), words.ravel().astype(np.int32)
        lift = logits - decomposer.logits(usual[order].repeat(widths, axis=0), flat).reshape(
            words.shape
        )
        lift -= lift.mean(axis=1, keepdims=True)
        scores = _DECOMPOSITION_WEIGHT * (logits - logits[:, :1]) + _RELEVANCE_WEIGHT * lift
        lattices = Lattices(lengths, widths, flat, Fluency.classes("X" * len(flat)), scores.ravel())
        chosen, totals = best_choices(fluency, lattices, beam=8)

        lasts = [schema.vocabulary._forms[word] for word in flat[chosen[starts[1:] - 1]].tolist()]
        merits = (totals + _SHAPE_WEIGHT * shape_scores) / (lengths + 1) + _LENGTH_BONUS * lengths
        merits -= _UNFINISHED_COST * np.array([word[-1].isalnum() for word in lasts])
        nats = -decomposer.log_probabilities(queries[order], flat[chosen])
        distances = (1 - np.exp(-np.add.reduceat(nats, starts[:-1]) / lengths)).clip(0).tolist()
        answers: dict[str, Decoded] = {}
        for row in np.argsort(-merits, kind="stable").tolist():
            tree = self._tree(trees, orders[row], flat[chosen[starts[row] : starts[row + 1]]])
            answers.setdefault(
                "".join(filter(str.isalnum, tree.text)), Decoded(tree, distances[row])
            )
        return list(answers.values())

    def _grow(
        self, vectors: Floats, random: np.random.Generator, work: Workspace
    ) -> tuple[Skeleton, Floats, Floats, Array]:
        """Trees whose children are drawn by their marks; those marks; queries; and scores."""
        schema, trees = self._decomposer.network.schema, Skeleton.leaves(np.arange(len(vectors)))
        assert schema.marks
        marks, children = (
            np.zeros((len(vectors), schema.marks.width), np.float32),
            schema.marks.children,
        )
        rows = np.full(len(vectors), NONE)
        for depth in range(_DEPTH, -1, -1):
            queries, logits = self._decomposer.unfold(trees.trees(work), vectors, work)
            assert logits
            drawn = schema.marks.probabilities(logits.rows[rows == NONE] * _SHARPNESS)
            drawn[:, children] = depth and drawn[:, children] > random.random(
                drawn[:, children].shape
            )
            marks = marks[rows]
            marks[rows == NONE] = drawn
            if depth:
                trees, rows = regrow(trees, marks, schema)
        assert logits
        nats = np.logaddexp(0, (1 - 2 * marks[:, children]) * logits.rows[:, children]).sum(axis=1)
        return trees, marks, queries, -np.bincount(trees.sentences, nats)

    def _tree(self, trees: Skeleton, nodes: Longs, words: Array) -> Tree:
        schema = self._decomposer.network.schema
        forms = capitalise_opening([schema.vocabulary._forms[word] for word in words.tolist()])
        heads, relations = (
            heads_among(trees, nodes) + 1,
            schema.slots.relations_of(trees.slots[nodes]),
        )
        return Tree(forms, heads.tolist(), relations, space_after=spacing_by_rule(forms))
