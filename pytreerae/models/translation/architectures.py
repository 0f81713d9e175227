"""The equations of the neural kinds. `f` is tanh; t is the target and s the source.

lbl        p_n = sum over j of C_j R(t_n-j)                 P(t_n) ∝ exp(R(t_n) . p_n)
nlm        f(p_n)
additive   f(p_n + source_n), with the sum of E(s_j), S csm(s) or S F[:, n]
rlm        h_n = f(I(t_n-1) + H h_n-1)                      P(t_n) = softmax(O h_n)
rctm1      rlm with S csm(s) inside f
rctm2      rlm with S F[:, n] inside f,                     F = icgm(f(T cgm(s)), m)
attention  see `Attention`

With the gated recurrence, each f(x_n + H h_n-1) becomes x_n + LSTM(H_in x_n), by the cell of
csrc/operators/lstm.h. A label's vector is added beside the source term, and every sum has a bias.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Longs, offsets_of
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Contexts, Steps
from pytreerae.nn import convolution
from pytreerae.nn.convolution import CGM_MARGIN, CGM_WIDTHS, ICGM_WIDTHS
from pytreerae.nn.tape import Mixture, Tape, Value

POSITIONS = 96  # the last stands for all later ones

# Runs the recurrence with the named H, over whole sentences or for one step of a search.
Recur = Callable[[str, Value], Value]


@dataclass
class Architecture:
    config: TranslationConfig
    weights: dict[str, _core.Weights]
    tables: dict[str, _core.LookupTable]
    first_word_row: int  # of the output matrix

    def encode(self, tape: Tape, contexts: Contexts) -> list[Value]:
        """All that is worked out once for a source."""
        raise NotImplementedError

    def states(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps, recur: Recur
    ) -> Value:
        raise NotImplementedError

    def conditions(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps
    ) -> Value:
        """What each step adds to the vector of the word before it."""
        zeros = tape.zeros(len(steps.contexts), self.config.hidden)
        return self._condition(tape, contexts, memory, steps, zeros)

    def _embed(self, tape: Tape, table: str, words: Array, owners: Longs) -> Value:
        return tape.dropout(tape.embed(self.tables[table], words), self.config.word_dropout, owners)

    def _condition(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps, total: Value
    ) -> Value:
        """Adds the bias, and the vector of the label if the model has labels."""
        tape.embed(self.tables["B"], np.zeros_like(steps.contexts), into=total)
        if "labels" in self.tables:
            labels = contexts.labels[contexts.source_of[steps.contexts]]
            tape.embed(self.tables["labels"], labels, into=total)
        return total


def source_model(config: TranslationConfig) -> str | None:
    return {"additive": config.source, "rctm1": "csm", "rctm2": "cgm"}.get(config.kind)


class Conditioned(Architecture):
    """The kinds that add a source term to their sum, or have none."""

    def encode(self, tape: Tape, contexts: Contexts) -> list[Value]:
        sources, model = contexts.sources, source_model(self.config)
        if model is None:
            return []
        if model == "sum":
            x = self._embed(tape, "E", sources.ids, sources.owners)
            return [tape.mix(Mixture.summing(sources.offsets), x)]
        if model == "csm":
            sources = sources.padded(0, sources.lengths == 0)
            x = self._embed(tape, "E", sources.ids, sources.owners)
            return [
                tape.linear(
                    self.weights["S"], convolution.csm(tape, self.tables["csm"], x, sources.lengths)
                )
            ]

        sources = sources.padded(CGM_MARGIN, CGM_MARGIN)
        x = self._embed(tape, "E", sources.ids, sources.owners)
        x = convolution.convolve_twice(tape, self.tables["cgm"], CGM_WIDTHS, x, sources.lengths)
        x = tape.tanh(tape.linear(self.weights["T"], tape.tanh(x), bias=self.tables["T_bias"]))
        columns, wanted = sources.lengths - CGM_MARGIN, contexts.lengths + CGM_MARGIN
        starts = offsets_of(columns)[contexts.source_of]
        x = tape.mix(convolution.resampling(starts, columns[contexts.source_of], wanted), x)
        x = convolution.convolve_twice(tape, self.tables["icgm"], ICGM_WIDTHS, x, wanted)
        return [tape.linear(self.weights["S"], x)]

    def _condition(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps, total: Value
    ) -> Value:
        super()._condition(tape, contexts, memory, steps, total)
        rows = contexts.source_of[steps.contexts]
        if self.config.is_told_length:
            rows = offsets_of(contexts.lengths)[steps.contexts] + steps.positions
        return tape.mix(Mixture.picking(rows), memory[0], into=total) if memory else total


class Windowed(Conditioned):
    """`lbl`, `nlm` and `additive`. `R` is the output matrix, whose last rows are the words."""

    def states(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps, recur: Recur
    ) -> Value:
        total = None
        for back, words in enumerate(steps.history.T, 1):
            x = self._embed(tape, "O", words + self.first_word_row, steps.contexts)
            total = tape.linear(self.weights[f"C_{back}"], x, into=total)
        assert total
        total = self._condition(tape, contexts, memory, steps, total)
        return total if self.config.kind == "lbl" else tape.tanh(total)


class Recurrent(Conditioned):
    """`rlm`, `rctm1` and `rctm2`."""

    def states(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps, recur: Recur
    ) -> Value:
        x = self._embed(tape, "I", steps.history[:, 0], steps.contexts)
        return recur("H", self._condition(tape, contexts, memory, steps, x))


class Attention(Architecture):
    """Each step finds its own place in the source, so the model needs no length.

    c_j = f(A_before E(s_j-1) + A_0 E(s_j) + A_after E(s_j+1))
    look(q) = sum over j of softmax_j((q + P_t(n)) . (c_j + P_s(j)) / sqrt(hidden)) (c_j + E(s_j))
    h_n = f(I(t_n-1) + H h_n-1)
    g_n = f(h_n + look(Q_1 h_n) + G g_n-1)          this recurrence tracks what has been covered
    P(t_n) = softmax(O (g_n + look(Q_2 g_n)))
    """

    def encode(self, tape: Tape, contexts: Contexts) -> list[Value]:
        w, sources = self.weights, contexts.sources.padded(1, 1)
        e, positions = self._embed(tape, "E", sources.ids, sources.owners), sources.positions
        c, columns = tape.linear(w["A_0"], e, bias=self.tables["A_bias"]), np.arange(len(e.rows))
        ends = sources.offsets[1:][sources.owners]
        before, after = columns - (positions > 0), columns + (columns + 1 < ends)
        tape.linear(w["A_before"], tape.pick(e, before), into=c)
        tape.linear(w["A_after"], tape.pick(e, after), into=c)
        c = tape.tanh(c)
        keys = tape.add(c, tape.embed(self.tables["P_s"], np.minimum(positions, POSITIONS - 1)))
        return [keys, tape.sum(e, c)]

    def states(
        self, tape: Tape, contexts: Contexts, memory: list[Value], steps: Steps, recur: Recur
    ) -> Value:
        keys, values = memory
        counts = np.bincount(contexts.source_of[steps.contexts], minlength=len(contexts.sources))
        query_starts = offsets_of(counts).astype(np.int32)
        key_starts = offsets_of(contexts.sources.lengths + 2).astype(np.int32)
        positions = np.minimum(steps.positions + 1, POSITIONS - 1)  # the source starts with END

        def with_look(query: str, state: Value) -> Value:
            queries = tape.linear(self.weights[query], state)
            tape.embed(self.tables["P_t"], positions, into=queries)
            return tape.add(state, tape.attend(queries, keys, values, query_starts, key_starts))

        x = self._embed(tape, "I", steps.history[:, 0], steps.contexts)
        self._condition(tape, contexts, memory, steps, x)
        return with_look("Q_2", recur("G", with_look("Q_1", recur("H", x))))


def architecture_of(config: TranslationConfig) -> type[Architecture]:
    if config.kind == "attention":
        return Attention
    return Windowed if config.kind in ("lbl", "nlm", "additive") else Recurrent
