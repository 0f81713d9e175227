"""The whole parser, from lines to trees, and its file."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from pytreerae.formats.model_file import ModelFile
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lemmas import Lemmatizer
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.network import Inventory, ParserNetwork, parser_specs
from pytreerae.models.parser.tokenizer import Tokenizer, Words
from pytreerae.nn.parameters import stored_values
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns, Strings

KIND = "parser"


@dataclass
class Pipeline:
    tokenizer: Tokenizer
    network: ParserNetwork
    lemmatizer: Lemmatizer

    def put(self, file: ModelFile) -> None:
        network = self.network
        file.settings["config"] = dataclasses.asdict(network.config)
        file.tensors |= network.parameters.values
        file.put_strings("tags", network.inventory.tags)
        file.put_strings("relations", network.inventory.relations)
        for part in (self.tokenizer, network.lexicon, self.lemmatizer):
            part.put(file)

    @staticmethod
    def get(file: ModelFile) -> Pipeline:
        config = ParserConfig(**file.settings["config"])
        lexicon = Lexicon.get(file, config.word_size)
        inventory = Inventory(file.strings("tags"), file.strings("relations"))
        if len(inventory.relations) < 2 or any(tag.count("\t") != 2 for tag in inventory.tags):
            raise ValueError("it lacks relations, or its tags are not in three parts")
        values = stored_values(parser_specs(config, lexicon, inventory), file)
        return Pipeline(
            Tokenizer.get(file),
            ParserNetwork(config, lexicon, inventory, values),
            Lemmatizer.get(file),
        )

    def parse(self, words: Words, work: Workspace) -> Columns:
        inventory, forms, offsets = self.network.inventory, Strings.of(words.forms), words.offsets
        tags, rows, relations = self.network.parse(forms, offsets, work)
        heads = rows + 1 - np.repeat(offsets[:-1], np.diff(offsets))
        heads[rows == np.arange(len(rows))] = 0
        tokens = Strings.of(forms.names + words.multiword_forms)
        return Columns(
            offsets=offsets,
            forms=Strings(forms.ids, tokens.names),
            lemmas=self.lemmatizer.lemmas(forms, tags),
            tags=Strings(tags, inventory.tags),
            relations=Strings(relations, inventory.relations),
            heads=heads.astype(np.uint16),
            space_after=words.space_after,
            multiwords=np.column_stack([words.multiwords, tokens.ids[len(forms.names) :]]),
            spaces=words.spaces,
        )
