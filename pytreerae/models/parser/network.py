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

from pytreerae.arrays import Array, Floats, Ints, Longs
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.nn.arcs import arc_loss
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.lstm import both_directions, two_way_lstm
from pytreerae.nn.parameters import Parameters, Shape, Spec, Specs, Start, lecun
from pytreerae.nn.tape import Tape, Value
from pytreerae.text.corpus import Strings

# The layers that read the last states, in the order of csrc/parsing/network.h.
VIEWS = ("T", "A", "A_head", "B", "B_head")

_REACH = 15  # heads farther off share one term for their distance
_TAG_SIZE = 64
# Of RMSProp's sums.
_EPSILON = 1e-2
_DECAY = 0.99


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
    """A number for each word of a batch."""

    heads: Ints  # rows of the batch; the root's is its own
    relations: Array
    upos: Array
    tags: Array  # NONE where the treebank has only UPOS


def _small(random: np.random.Generator, shape: Shape) -> Array:
    """With no given vectors, an input of zeros would never get a gradient."""
    return 0.1 * random.standard_normal(shape, np.float32)


def parser_specs(config: ParserConfig, lexicon: Lexicon, inventory: Inventory) -> Specs:
    """The parameters, by the names that the equations and stored files give them."""
    specs: dict[str, Spec] = {}
    state_size = 2 * config.hidden
    gates = 6 * config.hidden  # three for each direction

    def add(
        name: str, *shape: int, start: Start | None = None, rate: float = config.learning_rate
    ) -> None:
        specs[name] = Spec(shape, start=start, rate=rate, epsilon=_EPSILON, decay=_DECAY)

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
        dense(f"W_{layer}", gates, config.word_size if layer == 1 else state_size)
        add(f"H_{layer}", 2, gates // 2, config.hidden, start=lecun)
    sizes = (_TAG_SIZE, config.arc_size, config.arc_size, config.label_size, config.label_size)
    for name, size in zip(VIEWS, sizes, strict=True):
        dense(name, size, state_size)
    dense("T_fine", len(inventory.tags), _TAG_SIZE, start=None)
    dense("T_upos", len(inventory.upos.names), _TAG_SIZE, start=None)
    dense("U", config.arc_size, config.arc_size, start=None)
    dense("D", 2 * _REACH + 1, config.arc_size, start=None)
    for name in ("R_own", "R_head", "R_both"):
        dense(name, len(inventory.relations), config.label_size, start=None, bias=name == "R_own")
    return specs


class ParserNetwork:
    """The parameters and their loss. `FrozenNetwork` parses with them.

    Args:
        config: The sizes, and the rates of dropout.
        lexicon: What it reads.
        inventory: What it gives.
        values: An array for each of `parser_specs`, which is used in place.
    """

    def __init__(
        self,
        config: ParserConfig,
        lexicon: Lexicon,
        inventory: Inventory,
        values: dict[str, Floats],
    ) -> None:
        self.config = config
        self.lexicon = lexicon
        self.inventory = inventory
        self.parameters = Parameters(parser_specs(config, lexicon, inventory), values)

    def loss(
        self, tape: Tape, words: Ints, spelling: Ints, offsets: Longs, targets: Targets
    ) -> float:
        """The cross-entropy of a batch's tags, heads and relations.

        Args:
            tape: The pass that notes the gradients.
            words: Each word's place in the vocabulary.
            spelling: A row of features for each word.
            offsets: Where each sentence starts. None may be empty.
            targets: What the treebank gives.

        Returns:
            The sum over the words.
        """
        owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        is_kept = tape.draw(owners) >= self.config.word_dropout
        x = self._inputs(tape, words * is_kept, spelling, owners)
        h = self._states(tape, x, offsets, owners)
        return (
            self._tag_loss(tape, h, targets)
            + self._arc_loss(tape, h, offsets, targets.heads)
            + cross_entropy(self._relations(tape, h, targets.heads), targets.relations)
        )

    def _inputs(self, tape: Tape, words: Ints, spelling: Ints, owners: Longs) -> Value:
        given = self.lexicon.vectors
        trained = self.parameters.tables["L"]
        vectors = tape.read(given, words.clip(max=len(given) - 1))
        vectors.constant = False
        tape.embed(trained, words * (words < trained.count), into=vectors)

        features = tape.embed(self.parameters.tables["S"], spelling[:, 0])
        for ids in spelling.T[1:]:
            tape.embed(self.parameters.tables["S"], ids, into=features)

        vectors = tape.dropout(vectors, self.config.input_dropout, owners)
        features = tape.dropout(features, self.config.input_dropout, owners)
        x = self.parameters.linear(tape, "W_1", vectors)
        return self.parameters.linear(tape, "W_spelling", features, into=x)

    def _states(self, tape: Tape, x: Value, offsets: Longs, owners: Longs) -> Value:
        chains = both_directions(offsets, tape.work)
        for layer in range(1, self.config.layers + 1):
            if layer > 1:
                x = self.parameters.linear(tape, f"W_{layer}", x)
            x = two_way_lstm(tape, self.parameters.weights[f"H_{layer}"], chains, x)
            x = tape.dropout(x, self.config.dropout, owners)
        return x

    def _tag_loss(self, tape: Tape, h: Value, targets: Targets) -> float:
        t = self._view(tape, "T", h)
        upos_loss = cross_entropy(self.parameters.linear(tape, "T_upos", t), targets.upos)
        has_tag = (targets.tags >= 0).astype(np.float32)
        logits = self.parameters.linear(tape, "T_fine", t)
        return upos_loss + cross_entropy(logits, np.maximum(targets.tags, 0), has_tag)

    def _arc_loss(self, tape: Tape, h: Value, offsets: Longs, heads: Ints) -> float:
        d = self._view(tape, "A", h)
        return arc_loss(
            tape,
            dependents=self.parameters.linear(tape, "U", d),
            heads=self._view(tape, "A_head", h),
            distances=self.parameters.linear(tape, "D", d),
            offsets=offsets,
            gold=heads,
        )

    def _relations(self, tape: Tape, h: Value, heads: Ints) -> Value:
        r = self._view(tape, "B", h)
        s = tape.pick(self._view(tape, "B_head", h), heads)
        logits = self.parameters.linear(tape, "R_own", r)
        self.parameters.linear(tape, "R_head", s, into=logits)
        return self.parameters.linear(tape, "R_both", tape.multiply(r, s), into=logits)

    def _view(self, tape: Tape, name: str, h: Value) -> Value:
        bias = self.parameters.tables[f"{name}_bias"]
        return tape.linear(self.parameters.weights[name], h, bias=bias, tanh=True)
