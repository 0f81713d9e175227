"""The autoencoder's loss, and one step of training on it."""

from __future__ import annotations

import itertools

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints, Longs
from pytreerae.models.tree_rae.batches import Batches, TreeBatch
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.unfolding import subtrees_of
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.training.steps import Parameter

_NEGATIVES_STREAM = 1 << 20  # apart from the random streams of the epochs


class AutoencoderLearner:
    """The loss is the sum over sentences of the mean over nodes."""

    def __init__(self, network: TreeNetwork, columns: Columns) -> None:
        self.network, self.config = network, network.config
        self.lengths = columns.lengths
        self.batches = Batches(network.schema, columns)
        self.gradients = _core.Gradients()
        self.work = Workspace()
        self.parameters: dict[str, Parameter] = {**network.weights, **network.tables}
        self._batch_spaces = itertools.cycle([Workspace(), Workspace()])
        self._noise = np.cumsum(np.sqrt(network.schema.vocabulary._counts))

    def prepare(self, examples: Longs, step: int) -> tuple[TreeBatch, Ints | None]:
        return self.batches.load(examples, next(self._batch_spaces)), self._negatives(step)

    def _negatives(self, step: int) -> Ints | None:
        """Words drawn by the square root of their frequency."""
        if not self.config.negatives:
            return None
        random = np.random.default_rng([self.config.seed, _NEGATIVES_STREAM, step])
        draws = random.random(self.config.negatives) * self._noise[-1]
        return np.asarray(np.searchsorted(self._noise[:-1], draws, "right"), np.int32)

    def backpropagate(self, prepared: tuple[TreeBatch, Ints | None]) -> float:
        batch, negatives = prepared
        network, work, nodes = self.network, self.work, batch.nodes
        x = network.embed(batch.words, work)
        h = network.synthesize(batch.forest, x, batch.marks, work)
        dx = self._word_gradient("dx", len(x))
        seed_rows: Ints | None = nodes.roots
        if self.config.unfold:
            loss, seeds = self._unfold_subtrees(batch, h, negatives)
            seed_rows = None
            if dx is not None:
                dx.fill(0)
        else:
            targets = (batch.words, x, batch.marks, nodes.weights)
            loss, seeds = self._unfold(batch.forest, h, nodes.roots, targets, negatives, dx)
            more, dh = self._loss_on_states(batch, h)
            if dh is not None:
                dh[nodes.roots] += seeds[nodes.roots]
                loss, seeds, seed_rows = loss + more, dh, None
        network.synthesize_backward(
            batch.forest, (x, batch.marks), seeds, seed_rows, work, self.gradients, dx=dx
        )
        self._add_word_gradient(batch.words, dx)
        return loss

    def _loss_on_states(self, batch: TreeBatch, h: Floats) -> tuple[float, Floats | None]:
        """A subclass's further loss on every h_n, and its gradient."""
        return 0.0, None

    def _unfold(
        self,
        forest: _core.Forest,
        h: Floats,
        tops: Ints,
        targets: tuple[Ints, Floats, Floats | None, Floats],
        negatives: Ints | None,
        dx: Floats | None,
    ) -> tuple[float, Floats]:
        """Decodes h[tops] and scores it. Returns the loss, and rows with each root's gradient."""
        words, x, marks, weights = targets
        network, work, width = self.network, self.work, self.config.word_size
        y, logits = network.decompose(forest, h, tops, work)
        dy, dlogits = work.rows("dy", len(y), width), None
        if negatives is None:
            loss = _core.squared_distance(y, x, width, weights, dy, dx)
        else:
            dnegatives = self._word_gradient("dnegatives", len(negatives))
            loss = _core.sampled_softmax(
                *(y, x, width, weights, dy, dx),
                ids=words,
                negative_ids=negatives,
                negatives=network.embed(negatives, work, "negatives"),
                dnegatives=dnegatives,
                sharpness=self.config.sharpness,
            )
            self._add_word_gradient(negatives, dnegatives)
        if network.schema.marks and logits is not None and marks is not None:
            width = network.schema.marks.width
            dlogits = work.rows("dlogits", len(y), width)
            mark_weights = work.vector("mark_weights", len(y), np.float32)
            np.multiply(weights, self.config.mark_weight, out=mark_weights)
            loss += _core.bit_cross_entropy(logits, marks, width, mark_weights, dlogits)
        return loss, network.decompose_backward(forest, dy, dlogits, work, self.gradients)

    def _unfold_subtrees(
        self, batch: TreeBatch, h: Floats, negatives: Ints | None
    ) -> tuple[float, Floats]:
        """Returns the loss of every inner node, and the gradient of every h_n."""
        subtrees = subtrees_of(batch, self.work)
        words, tops = batch.words[subtrees.sources], subtrees.sources[subtrees.roots]
        x = self.network.embed(words, self.work, "subtree_x")
        marks = None if batch.marks is None else batch.marks[subtrees.sources]
        dx = self._word_gradient("subtree_dx", len(words))
        targets = (words, x, marks, subtrees.weights)
        loss, du = self._unfold(subtrees.forest, h, tops, targets, negatives, dx)
        self._add_word_gradient(words, dx)
        dh = self.work.zeros("dh", len(h), self.config.hidden)
        dh[tops] = du[subtrees.roots]
        return loss, dh

    def _word_gradient(self, name: str, count: int) -> Floats | None:
        trained = self.config.train_embeddings
        return self.work.rows(name, count, self.config.word_size) if trained else None

    def _add_word_gradient(self, words: Ints, dx: Floats | None) -> None:
        if dx is not None:
            self.gradients.add_rows(self.network.tables["L"], words, dx)
