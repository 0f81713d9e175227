"""The neural language and translation models in NumPy, a sentence and a word at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array

END = 0


@dataclass
class TranslationModel:
    """`values` has the names and shapes of the native model's, which decide the kind's parts."""

    kind: str
    values: dict[str, Array]
    words: int
    frequent: int
    class_size: int

    def distributions(
        self, source: Sequence[int], target: Sequence[int], label: int
    ) -> list[Array]:
        """The log-probability of every word at each position of `target`, which ends in END."""
        p, before = self.values, [END, *target[:-1]]
        bias = p["B"][0] + (p["labels"][label] if "labels" in p else 0)
        if self.kind == "attention":
            return list(map(self._softmax, self._attention(source, before, bias)))
        terms, states = self._source_terms(source, len(target)) + bias, list[Array]()
        memory = dict[str, tuple[Array, Array]]()
        for n, term in enumerate(terms):
            if "H" in p:
                states.append(self._recur("H", p["I"][before[n]] + term, memory))
                continue
            for back in range(1, 1 + sum(name.startswith("C_") for name in p)):
                word = target[n - back] if back <= n else END
                term = term + p[f"C_{back}"][0] @ p["O"][self._classes + word]
            states.append(term if self.kind == "lbl" else np.tanh(term))
        return list(map(self._softmax, states))

    def _recur(self, name: str, x: Array, memory: dict[str, tuple[Array, Array]]) -> Array:
        p, (h, c) = self.values, memory.get(name, (0 * x, 0 * x))
        if f"{name}_in" not in p:
            memory[name] = np.tanh(x + p[name][0] @ h), c
            return memory[name][0]
        i, g, o = np.split(p[f"{name}_in"][0] @ x + p[f"{name}_in_bias"][0] + p[name][0] @ h, 3)
        c = c + (np.tanh(g) - c) / (1 + np.exp(-i))
        memory[name] = np.tanh(c) / (1 + np.exp(-o)), c
        return x + memory[name][0]

    @property
    def _classes(self) -> int:
        return -((self.frequent - self.words) // self.class_size)

    def _softmax(self, state: Array) -> Array:
        def normalised(logits: Array) -> Array:
            result: Array = logits - np.logaddexp.reduce(logits)
            return result

        logits = self.values["O"] @ state + self.values["O_bias"][0]
        top = self._classes + self.frequent
        first, rare = normalised(logits[:top]), logits[top : self._classes + self.words]
        members = [
            rare[start : start + self.class_size] for start in range(0, len(rare), self.class_size)
        ]
        return np.concatenate(
            [first[self._classes :], *(first[c] + normalised(m) for c, m in enumerate(members))]
        )

    def _source_terms(self, source: Sequence[int], length: int) -> Array:
        p = self.values
        if "cgm" in p:
            x = p["E"][[END] * 3 + list(source) + [END] * 3]
            x = np.tanh(_convolve(np.tanh(_convolve(x, p["cgm"][:2])), p["cgm"][2:]))
            x = np.tanh(x @ p["T"][0].T + p["T_bias"])
            places = np.linspace(0, len(x) - 1, length + 3)
            x = np.stack([np.interp(places, np.arange(len(x)), column) for column in x.T], axis=1)
            terms: Array = (
                _convolve(np.tanh(_convolve(x, p["icgm"][:3])), p["icgm"][3:]) @ p["S"][0].T
            )
            return terms
        if "csm" in p:
            term = p["S"][0] @ _csm(p["E"][list(source) or [END]], p["csm"])
        else:
            term = p["E"][list(source)].sum(axis=0) if "E" in p else 0 * p["B"][0]
        return np.tile(term, (length, 1))

    def _attention(self, source: Sequence[int], before: Sequence[int], bias: Array) -> list[Array]:
        p = {name: array[0] if array.ndim == 3 else array for name, array in self.values.items()}
        e, last = p["E"][[END, *source, END]], len(p["P_s"]) - 1
        left, right = np.vstack([e[:1], e[:-1]]), np.vstack([e[1:], e[-1:]])
        c = np.tanh(left @ p["A_before"].T + e @ p["A_0"].T + right @ p["A_after"].T + p["A_bias"])
        keys = c + p["P_s"][np.minimum(np.arange(len(e)), last)]

        def look(query: Array, n: int) -> Array:
            scores = keys @ (query + p["P_t"][min(n + 1, last)]) / np.sqrt(len(query))
            found: Array = np.exp(scores - np.logaddexp.reduce(scores)) @ (c + e)
            return found

        memory, outputs = dict[str, tuple[Array, Array]](), []
        for n, word in enumerate(before):
            h = self._recur("H", p["I"][word] + bias, memory)
            g = self._recur("G", h + look(p["Q_1"] @ h, n), memory)
            outputs.append(g + look(p["Q_2"] @ g, n))
        return outputs


def _convolve(x: Array, taps: Array) -> Array:
    return np.array(
        [(x[i : i + len(taps)] * taps).sum(axis=0) for i in range(len(x) - len(taps) + 1)]
    )


def _csm(x: Array, filters: Array, widest: int = 12) -> Array:
    widths = [*range(2, widest + 1), *range(2, widest)]
    kernels = np.split(filters, np.cumsum(widths)[:-1])
    layers, tops, depth = kernels[: widest - 1], kernels[widest - 1 :], 0
    while len(x) > 1:
        layer = layers[min(depth, len(layers) - 1)]
        x = np.tanh(_convolve(x, layer if len(layer) <= len(x) else tops[len(x) - 2]))
        depth = depth + 1
    column: Array = x[0]
    return column


def dropout_mask(keys: Array, padded_width: int, dropped: int, seed: int) -> Array:
    """The factor of each feature: a byte of SplitMix64 decides whether it is kept."""
    counters = keys[:, None] * (padded_width // 8) + np.arange(padded_width // 8)
    z = np.uint64(seed) + counters.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    mask: Array = ((z ^ z >> np.uint64(31)).view(np.uint8) >= dropped) * 256 / (256 - dropped)
    return mask
