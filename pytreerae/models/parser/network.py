"""The equations of the tagger and parser, after Dozat and Manning (2017). `f` is tanh.

x_i = W_1 (given(word_i) + L(word_i)) + W_spelling sum of S(feature)
h   = a stack of LSTMs over x, each in both directions
tag_i            softmax(T_fine t_i + T_upos t_i),      t_i = f(T h_i)
head j of word i U d_i . f(A_head h_j) + (D d_i)[j - i],   d_i = f(A h_i);  j = i is the root
relation         softmax(R_own r_i + R_head s_j + R_both (r_i * s_j)),  r = f(B h),  s = f(B_head h)

The two tag terms have a loss each, so that a treebank without XPOS still teaches UPOS.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs, runs_within
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.nn.arcs import Arcs
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.lstm import both_directions, two_way_lstm
from pytreerae.nn.parameters import Parameters, Shape, Spec, Specs, Start, lecun
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Strings

_REACH = 15  # heads farther off share one term for their distance
_TAG_SIZE = 64
_BATCH_WORDS = 2048
_EPSILON, _DECAY = 1e-2, 0.99  # of RMSProp's sums


@dataclass(frozen=True)
class Inventory:
    """What the parser can give. The root's relation is the first."""

    tags: list[str]  # as in `Columns`
    relations: list[str]

    @property
    def upos(self) -> Strings:
        """Of each tag."""
        return Strings.of(tag.partition("\t")[0] for tag in self.tags)


class Targets(NamedTuple):
    heads: Ints  # rows of the batch; the root's is its own
    relations: Array
    upos: Array
    tags: Array  # NONE where the treebank has only UPOS


def _small(random: np.random.Generator, shape: Shape) -> Array:
    """With no given vectors, an input of zeros would never get a gradient."""
    return 0.1 * random.standard_normal(shape, np.float32)


def parser_specs(config: ParserConfig, lexicon: Lexicon, inventory: Inventory) -> Specs:
    specs: dict[str, Spec] = {}
    both, gates = 2 * config.hidden, 6 * config.hidden
    arc, label = config.arc_size, config.label_size

    def add(
        name: str, *shape: int, start: Start | None = None, rate: float = config.learning_rate
    ) -> None:
        specs[name] = Spec(shape, start, rate, _EPSILON, _DECAY)

    def dense(
        name: str, outputs: int, inputs: int, start: Start | None = lecun, bias: bool = True
    ) -> None:
        add(name, 1, outputs, inputs, start=start)
        if bias:
            add(f"{name}_bias", 1, outputs)

    rate = config.embedding_rate
    add("L", lexicon.trained_words, config.word_size, rate=rate)
    add("S", len(lexicon.features) + 1, config.spelling_size, start=_small, rate=rate)
    dense("W_spelling", gates, config.spelling_size, bias=False)
    for layer in range(1, config.layers + 1):
        dense(f"W_{layer}", gates, config.word_size if layer == 1 else both)
        add(f"H_{layer}", 2, gates // 2, config.hidden, start=lecun)
    sizes = {"T": _TAG_SIZE, "A": arc, "A_head": arc, "B": label, "B_head": label}
    for name, size in sizes.items():
        dense(name, size, both)
    dense("T_fine", len(inventory.tags), _TAG_SIZE, None)
    dense("T_upos", len(inventory.upos.names), _TAG_SIZE, None)
    dense("U", arc, arc, None)
    dense("D", 2 * _REACH + 1, arc, None)
    for name in ("R_own", "R_head", "R_both"):
        dense(name, len(inventory.relations), label, None, bias=name == "R_own")
    return specs


class ParserNetwork:
    """Holds no state but its weights, so any number of threads may parse with it at once."""

    def __init__(
        self,
        config: ParserConfig,
        lexicon: Lexicon,
        inventory: Inventory,
        values: dict[str, Floats],
    ) -> None:
        self.config, self.lexicon, self.inventory = config, lexicon, inventory
        self.parameters = Parameters(parser_specs(config, lexicon, inventory), values)
        # Parsing takes both tag terms in one product.
        upos = inventory.upos.ids
        self._tags = _core.Weights(
            np.ascontiguousarray(values["T_fine"] + values["T_upos"][:, upos])
        )
        self._tag_bias = _core.LookupTable(
            np.ascontiguousarray(values["T_fine_bias"] + values["T_upos_bias"][:, upos])
        )

    def loss(
        self, tape: Tape, words: Ints, spelling: Ints, offsets: Longs, targets: Targets
    ) -> float:
        """No sentence may be empty."""
        linear = self.parameters.linear
        owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        words = words * (tape.draw(owners) >= self.config.word_dropout)
        h = self._states(tape, self._inputs(tape, words, spelling, owners), offsets, owners)
        t, has_tag = self._layer(tape, "T", h), (targets.tags >= 0).astype(np.float32)
        return (
            cross_entropy(linear(tape, "T_upos", t), targets.upos)
            + cross_entropy(linear(tape, "T_fine", t), np.maximum(targets.tags, 0), has_tag)
            + self._arcs(tape, h, offsets).loss(tape, targets.heads)
            + cross_entropy(self._relations(tape, h, targets.heads), targets.relations)
        )

    def parse(self, forms: Strings, offsets: Longs, work: Workspace) -> Ints:
        """Three rows: each word's tag, the position of its head, and its relation."""
        offsets, owners = np.unique(offsets), np.zeros(0, np.int64)
        # The first layer's input is worked out once for each form.
        distinct = self._inputs(Tape(work.part("forms")), *self.lexicon.read(forms.names), owners)
        result = np.zeros((3, len(forms.ids)), np.int32)
        for run in runs_within(np.diff(offsets), _BATCH_WORDS):
            words, tape = slice(offsets[run.start], offsets[run.stop]), Tape(work)
            own = offsets[run.start : run.stop + 1] - words.start
            x = tape.new(own[-1], distinct.width)
            distinct.rows.take(forms.ids[words], axis=0, out=x.rows, mode="clip")
            h = self._states(tape, x, own, owners)
            tags = tape.linear(self._tags, self._layer(tape, "T", h), bias=self._tag_bias)
            heads = self._arcs(tape, h, own).best_trees()
            relations = self._relations(tape, h, heads).unpadded[:, 1:].argmax(axis=1) + 1
            relations[heads == np.arange(len(heads))] = 0
            result[:, words] = tags.unpadded.argmax(axis=1), heads + words.start, relations
        return result

    def _inputs(self, tape: Tape, words: Ints, spelling: Ints, owners: Longs) -> Value:
        parameters, given, features = self.parameters, self.lexicon.vectors, None
        trained = parameters.tables["L"]
        x = tape.read(given, words.clip(max=len(given) - 1))
        x.constant = False
        tape.embed(trained, words * (words < trained.count), into=x)
        for ids in spelling:
            features = tape.embed(parameters.tables["S"], ids, into=features)
        assert features
        x, features = (tape.dropout(v, self.config.input_dropout, owners) for v in (x, features))
        return parameters.linear(
            tape, "W_spelling", features, into=parameters.linear(tape, "W_1", x)
        )

    def _states(self, tape: Tape, x: Value, offsets: Longs, owners: Longs) -> Value:
        chains = both_directions(offsets, tape.work)
        for layer in range(1, self.config.layers + 1):
            x = x if layer == 1 else self.parameters.linear(tape, f"W_{layer}", x)
            x = two_way_lstm(tape, self.parameters.weights[f"H_{layer}"], chains, x)
            x = tape.dropout(x, self.config.dropout, owners)
        return x

    def _arcs(self, tape: Tape, h: Value, offsets: Longs) -> Arcs:
        linear, d = self.parameters.linear, self._layer(tape, "A", h)
        return Arcs(
            linear(tape, "U", d), self._layer(tape, "A_head", h), linear(tape, "D", d), offsets
        )

    def _relations(self, tape: Tape, h: Value, heads: Ints) -> Value:
        own, theirs = self._layer(tape, "B", h), tape.pick(self._layer(tape, "B_head", h), heads)
        logits = self.parameters.linear(tape, "R_own", own)
        self.parameters.linear(tape, "R_head", theirs, into=logits)
        return self.parameters.linear(tape, "R_both", tape.multiply(own, theirs), into=logits)

    def _layer(self, tape: Tape, name: str, h: Value) -> Value:
        weights, bias = self.parameters.weights[name], self.parameters.tables[f"{name}_bias"]
        return tape.linear(weights, h, bias=bias, tanh=True)
