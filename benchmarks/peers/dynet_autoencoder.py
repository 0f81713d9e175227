"""The paper preset in DyNet, node by node, with its automatic batching."""

from __future__ import annotations

from collections.abc import Sequence

import dynet_config
import numpy as np
from reference.layout import Sentence

from pytreerae.arrays import NONE
from pytreerae.models.tree_rae.network import TreeNetwork

dynet_config.set(mem=2048, autobatch=1, random_seed=1)
import dynet  # noqa: E402  (it reads the configuration as it loads)


class DyNetAutoencoder:
    def __init__(self, network: TreeNetwork) -> None:
        self.collection, self.frozen = dynet.ParameterCollection(), dynet.ParameterCollection()
        self.words = self.frozen.lookup_parameters_from_numpy(network.values["L"])
        self.p = {
            name: [self.collection.parameters_from_numpy(part) for part in values]
            for name, values in network.values.items()
            if name != "L"
        }
        self.trainer = dynet.AdagradTrainer(self.collection, network.config.learning_rate, 1e-8)
        self.trainer.set_clip_threshold(0)

    def step(self, sentences: Sequence[Sentence]) -> float:
        dynet.renew_cg()
        loss = dynet.esum([self._loss(sentence) for sentence in sentences])
        value = loss.scalar_value()
        loss.backward()
        self.trainer.update()
        return value

    def encode(self, sentences: Sequence[Sentence]) -> np.ndarray:
        dynet.renew_cg()
        roots = [self._synthesize(sentence, self._embed(sentence)) for sentence in sentences]
        return dynet.concatenate_cols(roots).npvalue().T

    def _embed(self, sentence: Sentence) -> list[dynet.Expression]:
        return [dynet.lookup(self.words, word, update=False) for word in sentence.words]

    def _synthesize(self, sentence: Sentence, x: list[dynet.Expression]) -> dynet.Expression:
        p, h = self.p, {}
        for n in reversed(sentence.top_down(sentence.root)):
            # Products of one matrix each batch; one affine node for all children would not.
            terms = [p["W_r"][sentence.matrices[k]] * h[k] for k in sentence.children[n]]
            word_term = dynet.affine_transform([p["b_1"][0], p["W_v"][0], x[n]])
            h[n] = dynet.tanh(dynet.esum([word_term, *terms]) if terms else word_term)
        return h[sentence.root]

    def _loss(self, sentence: Sentence) -> dynet.Expression:
        p, x, bias = self.p, self._embed(sentence), self.p["b_2"][0]
        u = {sentence.root: self._synthesize(sentence, x)}
        for n in sentence.top_down(sentence.root)[1:]:
            total = dynet.affine_transform(
                [bias, p["D_r"][sentence.matrices[n]], u[sentence.heads[n]]]
            )
            if sentence.siblings[n] != NONE:
                total += p["W_sib"][0] * u[sentence.siblings[n]]
            u[n] = dynet.tanh(total)
        outputs = {n: dynet.tanh(dynet.affine_transform([bias, p["D_v"][0], u[n]])) for n in u}
        return dynet.average([dynet.squared_distance(y, x[n]) for n, y in outputs.items()])
