"""The whole parser, from lines to trees, and its file."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.inference import FrozenNetwork
from pytreerae.models.parser.lemmas import Lemmatizer
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.network import Inventory, ParserNetwork, parser_specs
from pytreerae.models.parser.tokenizer import Tokenizer, Words
from pytreerae.nn.parameters import stored_values
from pytreerae.text.corpus import Columns, Strings

KIND = "parser"


@dataclass
class Pipeline:
    """A line goes through the tokenizer, the network and the lemmatizer. Threads may share one."""

    tokenizer: Tokenizer
    network: ParserNetwork
    lemmatizer: Lemmatizer

    def to_file(self, file: ModelFile) -> None:
        """Adds its settings and tensors to a model file."""
        network = self.network
        file.settings["config"] = dataclasses.asdict(network.config)
        file.tensors |= network.parameters.values
        file.put_strings("tags", network.inventory.tags)
        file.put_strings("relations", network.inventory.relations)
        self.tokenizer.to_file(file)
        network.lexicon.to_file(file)
        self.lemmatizer.to_file(file)

    @staticmethod
    def from_file(file: ModelFile) -> Pipeline:
        """Opens a parser.

        Args:
            file: Its file, whose tensors are used in place.

        Returns:
            The parser.

        Raises:
            ValueError: A part is malformed.
            KeyError: A part is missing.
        """
        config = ParserConfig.stored(file.settings["config"])
        lexicon = Lexicon.from_file(file, config.word_size)
        inventory = Inventory(file.strings("tags"), file.strings("relations"))
        if len(inventory.relations) < 2 or any(tag.count("\t") != 2 for tag in inventory.tags):
            raise ValueError("it lacks relations, or its tags are not in three parts")
        values = stored_values(parser_specs(config, lexicon, inventory), file)
        if not all(np.isfinite(stack).all() for stack in values.values() if stack.ndim == 3):
            raise ValueError("a weight is not a finite number")
        return Pipeline(
            tokenizer=Tokenizer.from_file(file),
            network=ParserNetwork(config, lexicon, inventory, values),
            lemmatizer=Lemmatizer.from_file(file),
        )

    def parse(self, words: Words) -> Columns:
        """The tree of each line that the tokenizer cut."""
        inventory = self.network.inventory
        parses = self._frozen.parse(words.forms, words.offsets)
        return Columns(
            offsets=words.offsets,
            forms=words.forms,
            lemmas=self.lemmatizer.lemmas(words.forms, parses.tags),
            # A copy, so that a corpus does not keep the two other rows alive.
            tags=Strings(parses.tags.copy(), inventory.tags),
            relations=Strings(parses.relations, inventory.relations),
            heads=parses.heads.astype(np.uint16),
            space_after=words.space_after,
            multiwords=words.multiwords,
            spaces=words.spaces,
        )

    @cached_property
    def _frozen(self) -> FrozenNetwork:
        return FrozenNetwork(self.network)
