"""The autoencoder in NumPy, node by node, in the precision of its values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import NONE, Array
from reference.layout import Sentence

# Keyed by a parameter's name and an index along its first axis: only what the batch touched.
Gradients = dict[tuple[str, int], Array]


@dataclass
class Autoencoder:
    """`values` has the names and shapes of the native model's."""

    values: dict[str, Array]
    linear_output: bool = False
    sibling_weight: float = 1.0
    sharpness: float = 10.0
    mark_weight: float = 1.0
    unfold: bool = False
    train_embeddings: bool = False
    unit_words: bool = False  # normalise each word vector on look-up

    def __post_init__(self) -> None:
        self._output_bias = "b_v" if "b_v" in self.values else "b_2"
        self._squares: Gradients = {}

    def word(self, word: int) -> Array:
        x: Array = self.values["L"][word]
        return x / np.linalg.norm(x) if self.unit_words else x

    def synthesize(self, sentence: Sentence) -> dict[int, Array]:
        p, h = self.values, dict[int, Array]()
        for n in reversed(sentence.top_down(sentence.root)):
            total = p["W_v"][0] @ self.word(sentence.words[n]) + p["b_1"][0]
            if sentence.marks:
                total += p["W_m"][0] @ np.asarray(sentence.marks[n], total.dtype)
            for k in sentence.children[n]:
                total += p["W_r"][sentence.matrices[k]] @ h[k]
            h[n] = np.tanh(total)
        return h

    def decompose(self, sentence: Sentence, top: int, vector: Array) -> dict[int, Array]:
        p, u = self.values, {top: vector}
        for n in sentence.top_down(top)[1:]:
            total = p["D_r"][sentence.matrices[n]] @ u[sentence.heads[n]] + p["b_2"][0]
            if sentence.siblings[n] != NONE:
                link = p["W_sib"][sentence.sibling_matrices[n]]
                total += self.sibling_weight * (link @ u[sentence.siblings[n]])
            u[n] = np.tanh(total)
        return u

    def output(self, u: Array) -> Array:
        y: Array = self.values["D_v"][0] @ u + self.values[self._output_bias][0]
        return y if self.linear_output else np.tanh(y)

    def loss_and_gradients(
        self, sentences: Sequence[Sentence], negatives: Sequence[int] = ()
    ) -> tuple[float, Gradients]:
        """The sampled softmax if there are negatives, and else the squared distance."""
        grads: Gradients = defaultdict(float)  # type: ignore[arg-type]
        loss = 0.0
        for sentence in sentences:
            h = self.synthesize(sentence)
            dh = {n: np.zeros_like(state) for n, state in h.items()}
            for top in h:
                if top == sentence.root or (self.unfold and sentence.children[top]):
                    part, dh[top] = self._unfold(sentence, top, h[top], negatives, grads)
                    loss += part
            self._synthesize_backward(sentence, h, dh, grads)
        return loss, dict(grads)

    def update(self, grads: Gradients, rates: dict[str, float], epsilon: float = 1e-8) -> None:
        """One step of AdaGrad."""
        for (name, index), gradient in grads.items():
            squares = self._squares[name, index] = self._squares.get((name, index), 0) + gradient**2
            self.values[name][index] -= rates[name] * gradient / np.sqrt(squares + epsilon)
            if name == "L":
                self.values[name][index] = self.word(index)

    def _unfold(
        self,
        sentence: Sentence,
        top: int,
        vector: Array,
        negatives: Sequence[int],
        grads: Gradients,
    ) -> tuple[float, Array]:
        """The mean loss over the subtree of `top`, and the gradient of `vector`."""
        p, u = self.values, self.decompose(sentence, top, vector)
        loss, du = 0.0, {}
        for n in u:
            part, du[n] = self._score(sentence, n, u[n], 1 / len(u), negatives, grads)
            loss += part
        for n in reversed(sentence.top_down(top)[1:]):
            delta, head, sibling = du[n] * (1 - u[n] ** 2), sentence.heads[n], sentence.siblings[n]
            grads["b_2", 0] += delta
            grads["D_r", sentence.matrices[n]] += np.outer(delta, u[head])
            du[head] += delta @ p["D_r"][sentence.matrices[n]]
            if sibling != NONE:
                delta = self.sibling_weight * delta
                grads["W_sib", sentence.sibling_matrices[n]] += np.outer(delta, u[sibling])
                du[sibling] += delta @ p["W_sib"][sentence.sibling_matrices[n]]
        return loss, du[top]

    def _score(
        self,
        sentence: Sentence,
        n: int,
        u: Array,
        weight: float,
        negatives: Sequence[int],
        grads: Gradients,
    ) -> tuple[float, Array]:
        """One node's weighted loss, and the gradient of its state."""
        p, word, y = self.values, sentence.words[n], self.output(u)
        if len(negatives):
            words = [word, *(other for other in negatives if other != word)]
            vectors = np.array([self.word(other) for other in words])
            logits = self.sharpness * (vectors @ y)
            log_probabilities = logits - np.logaddexp.reduce(logits)
            loss, dlogits = -log_probabilities[0], np.exp(log_probabilities)
            dlogits[0] -= 1
            dlogits *= weight * self.sharpness
            dy = dlogits @ vectors
            for other, dlogit in zip(words, dlogits, strict=True):
                self._word_backward(other, dlogit * y, grads)
        else:
            error = y - self.word(word)
            loss, dy = error @ error, 2 * weight * error
            self._word_backward(word, -dy, grads)
        if not self.linear_output:
            dy = dy * (1 - y**2)
        grads["D_v", 0] += np.outer(dy, u)
        grads[self._output_bias, 0] += dy
        du = dy @ p["D_v"][0]
        if sentence.marks:
            bits, logits = np.asarray(sentence.marks[n], u.dtype), p["D_m"][0] @ u + p["b_m"][0]
            loss += self.mark_weight * np.sum(np.logaddexp(0, logits) - bits * logits)
            dlogits = weight * self.mark_weight * (1 / (1 + np.exp(-logits)) - bits)
            grads["D_m", 0] += np.outer(dlogits, u)
            grads["b_m", 0] += dlogits
            du += dlogits @ p["D_m"][0]
        return weight * float(loss), du

    def _synthesize_backward(
        self, sentence: Sentence, h: dict[int, Array], dh: dict[int, Array], grads: Gradients
    ) -> None:
        p = self.values
        for n in sentence.top_down(sentence.root):
            delta, word = dh[n] * (1 - h[n] ** 2), sentence.words[n]
            grads["b_1", 0] += delta
            grads["W_v", 0] += np.outer(delta, self.word(word))
            if sentence.marks:
                grads["W_m", 0] += np.outer(delta, np.asarray(sentence.marks[n], delta.dtype))
            if self.train_embeddings:
                self._word_backward(word, delta @ p["W_v"][0], grads)
            for k in sentence.children[n]:
                grads["W_r", sentence.matrices[k]] += np.outer(delta, h[k])
                dh[k] += delta @ p["W_r"][sentence.matrices[k]]

    def _word_backward(self, word: int, dx: Array, grads: Gradients) -> None:
        if not self.train_embeddings:
            return
        if self.unit_words:
            x = self.word(word)
            dx = (dx - (dx @ x) * x) / np.linalg.norm(self.values["L"][word])
        grads["L", word] += dx
