"""The network as it parses: its matrices joined, rounded to eight bits, and run by the core.

A file keeps the float32 weights. Rounded, they are under a megabyte and take milliseconds to make,
so there is little for processes to share.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Floats, Ints, Longs
from pytreerae.models.parser.network import VIEWS, ParserNetwork
from pytreerae.nn.packed import Precision, make_linear
from pytreerae.text.corpus import Strings


class Parses(NamedTuple):
    """A number for each word."""

    tags: Ints
    heads: Ints  # from 1 within the sentence; the root's is 0
    relations: Ints


class FrozenNetwork:
    """A network at its present weights. Any number of threads may parse with it at once.

    Args:
        network: The network, whose tables of words and spelling are used in place.
        precision: How its matrices hold their numbers.
    """

    def __init__(self, network: ParserNetwork, precision: Precision = "int8") -> None:
        self._lexicon = network.lexicon
        self._tables = network.parameters.tables
        self._precision = precision
        values = network.parameters.values
        layers = range(1, network.config.layers + 1)
        self._lstms = tuple(self._lstm(values, layer) for layer in layers)

        upos = network.inventory.upos.ids
        tags = self._layer(
            values["T_fine"] + values["T_upos"][:, upos],
            values["T_fine_bias"] + values["T_upos_bias"][:, upos],
        )
        relations = self._layer(
            np.concatenate([values["R_own"], values["R_head"], values["R_both"]], axis=2),
            values["R_own_bias"],
        )
        views = self._stacked(values, VIEWS)
        arcs = self._stacked(values, ("U", "D"))
        self._outputs = (views, tags, arcs, relations)

    def parse(self, forms: Strings, offsets: Longs) -> Parses:
        """Tags and parses sentences, each as it would be alone.

        Args:
            forms: All their words.
            offsets: Where each sentence starts, and where the last ends. Some may be empty.

        Returns:
            Tags and relations as places in the inventory, and heads.
        """
        words, spelling = self._lexicon.read(forms.names)
        tags, heads, relations = _core.parse_sentences(
            self._lexicon.vectors,
            self._tables["L"],
            self._tables["S"],
            self._lstms,
            self._outputs,
            words,
            spelling,
            forms.ids,
            offsets.astype(np.int32),
        )
        return Parses(tags, heads, relations)

    def _lstm(
        self, values: dict[str, Floats], layer: int
    ) -> tuple[_core.Linear, _core.LookupTable, _core.Linear]:
        """The first half of the gates is the forward direction's."""
        matrix = values[f"W_{layer}"]
        if layer == 1:
            matrix = np.concatenate([matrix, values["W_spelling"]], axis=2)
        weights, biases = self._layer(
            matrix.reshape(2, -1, matrix.shape[2]), values[f"W_{layer}_bias"].reshape(2, -1)
        )
        return weights, biases, make_linear(values[f"H_{layer}"], self._precision)

    def _stacked(
        self, values: dict[str, Floats], names: tuple[str, ...]
    ) -> tuple[_core.Linear, _core.LookupTable]:
        """Layers that read one input, as one layer."""
        return self._layer(
            np.concatenate([values[name] for name in names], axis=1),
            np.concatenate([values[f"{name}_bias"] for name in names], axis=1),
        )

    def _layer(self, matrices: Floats, biases: Floats) -> tuple[_core.Linear, _core.LookupTable]:
        weights = make_linear(np.ascontiguousarray(matrices), self._precision)
        return weights, _core.LookupTable(np.array(biases, order="C"))
