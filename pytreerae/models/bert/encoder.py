"""A pretrained sentence encoder, from text to vectors.

    tokens = [CLS] + tokenize(prompt + text), cut to length, + [SEP]
    vector = steps(pooling(transformer(tokens)))

where each step is a dense layer, or scales to unit length.
"""

from __future__ import annotations

import copy
import dataclasses
import functools
import json
from collections.abc import Iterator
from typing import Any, get_args

import msgspec
import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.formats.conversions import open_converted
from pytreerae.formats.hub import Repository
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.tokenizer_files import open_tokenizer
from pytreerae.models.bert.config import PretrainedConfig
from pytreerae.models.bert.network import Bert, Precision
from pytreerae.models.protocols import Part
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.sentences import Sentences
from pytreerae.text.subword_tokenizer import Tokens

# Part of a cached file's name. Raise it when a model's files would be converted differently.
_CONVERSION = 1
# Of one batch: about a thousand sentences. It bounds the tokenizer's memory, and the wait for
# Ctrl-C.
_BATCH_CHARACTERS = 1 << 17
_CHARACTERS_A_TEXT = 16  # counted besides its own, so that short ones make no huge batch
_LEAST_SQUARE = np.float32(1e-24)  # so that zeros stay zeros
_EXAMPLE_CHARACTERS = 30


class BertEncoder:
    """An `Encoder`. Any number of threads may use one at once.

    Attributes:
        file: What it was made from.
        config: Its settings.
        tokenizer: Text to token ids.
        network: Token ids to pooled states.
        size: The length of a vector.

    Raises:
        ValueError, KeyError: If the file is damaged.
    """

    reads_trees = False

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.config = msgspec.convert(file.settings["config"], PretrainedConfig)
        self.tokenizer = open_tokenizer(file.needed_part("tokenizer"))
        self.network = Bert(file.needed_part("network"))
        if self.config.max_tokens > self.network.architecture.positions:
            raise ValueError("it allows more tokens than it has positions")
        self._dense_layers: dict[int, tuple[Floats, Floats]] = {}
        size = len(self.config.pooling) * self.network.architecture.width
        for number, step in enumerate(self.config.steps):
            if step != "normalise":
                weight = file.tensor(f"steps.{number}.weight", np.float32, (None, size))
                size = len(weight)
                bias = file.tensor(f"steps.{number}.bias", np.float32, (size,))
                self._dense_layers[number] = (weight, bias)
        self.size = min(size, self.config.kept_size or size)
        self.parts = [Part("dense", self.size)]
        self._unpooled = self._count_unpooled()
        self._too_long = CountedWarning(
            f"{{count}} of {{total}} texts are longer than the model's {self.config.max_tokens} "
            "tokens, and only their start counts, such as {examples}"
        )

    @classmethod
    def open(cls, name: PathLike, precision: Precision = "int8") -> BertEncoder:
        """The encoder of a hub name or a folder, which is converted the first time.

        Raises:
            InputError: If it cannot be found or downloaded, or is not a model that we run.
        """
        check_choice("precision", precision, get_args(Precision))
        convert = functools.partial(_import_encoder, precision=precision)
        return open_converted(name, f"{precision}-{_CONVERSION}", convert, cls)

    def describe(self) -> dict[str, Any]:
        """What the model is, as plain data."""
        architecture = self.network.architecture
        return {
            **json.loads(msgspec.json.encode(self.config)),
            "hidden": self.size,
            "layers": architecture.layers,
            "vocabulary": architecture.vocabulary,
            "precision": self.network.precision,
        }

    def choose_prompt(self, prompt: str | None, prompt_name: str | None) -> str:
        """The given prompt, or the model's of that name, or with neither, the one that it has.

        Raises:
            UsageError: If both are given, or the model has no prompt of that name.
        """
        if prompt_name is None:
            return self.config.prompt if prompt is None else prompt
        if prompt is not None:
            raise UsageError(f"give {argument('prompt')} or {argument('prompt_name')}, not both")
        if not self.config.prompts:
            raise UsageError(f"this model names no prompts; give the text as {argument('prompt')}")
        check_choice("prompt", prompt_name, self.config.prompts)
        return self.config.prompts[prompt_name]

    def with_prompt(self, prompt: str) -> BertEncoder:
        """The same model, with this before every text and query. The two share their weights.

        Raises:
            UsageError: If the prompt leaves no room for a text.
        """
        changed = copy.copy(self)
        changed.config = dataclasses.replace(
            self.config, prompt=prompt, query_prompt=prompt, is_prompt_chosen=True
        )
        changed._unpooled = changed._count_unpooled()
        settings = self.file.settings | {"config": msgspec.to_builtins(changed.config)}
        changed.file = dataclasses.replace(self.file, settings=settings)
        return changed

    def encode(self, sentences: Sentences) -> Floats:
        """A row for each sentence, which depends on no other. A blank one gets zeros.

        Those that are longer than the model's length are cut, and counted in a warning.
        """
        texts = sentences.texts
        vectors = np.zeros((len(texts), self.size), np.float32)
        cut_texts = []
        for rows in self._batches(texts):
            batch = [texts[row] for row in rows]
            tokens = self.tokenizer.encode(batch, self.config.max_tokens, self.config.prompt)
            vectors[rows] = self._after_pooling(self._pooled(tokens))
            cut_texts += [batch[row] for row in tokens.cut]
        examples = (f"{text[:_EXAMPLE_CHARACTERS]}..." for text in cut_texts)
        self._too_long.note(len(cut_texts), len(texts), examples)
        return vectors

    def _batches(self, texts: list[str]) -> Iterator[list[int]]:
        """The rows of the texts that are not blank. In plain Python, for a lone query's sake."""
        most_read = self.tokenizer.characters_read(self.config.max_tokens)
        added = _CHARACTERS_A_TEXT + len(self.config.prompt)
        rows = []
        characters = 0
        for row, text in enumerate(texts):
            if text and not text.isspace():
                rows.append(row)
                characters += min(len(text), most_read) + added
            if characters >= _BATCH_CHARACTERS:
                yield rows
                rows = []
                characters = 0
        if rows:
            yield rows

    def _count_unpooled(self) -> int:
        """How many tokens at the start of each text the pooling leaves out."""
        if not self.config.prompt:
            return 0
        length = len(self.tokenizer.encode([self.config.prompt], self.config.max_tokens).ids)
        if length == self.config.max_tokens:
            raise UsageError(f"the prompt fills all {length} tokens that the model reads")
        return 0 if self.config.pools_prompt else length - len(self.tokenizer.suffix)

    def _pooled(self, tokens: Tokens) -> Floats:
        pooled = [
            self.network.encode(tokens.ids, tokens.offsets, pooling=pooling, skip=self._unpooled)
            for pooling in self.config.pooling
        ]
        return pooled[0] if len(pooled) == 1 else np.concatenate(pooled, axis=1)

    def _after_pooling(self, vectors: Floats) -> Floats:
        # Unlike BLAS, einsum starts no threads, and sums a row alike in any batch.
        for number, step in enumerate(self.config.steps):
            if step == "normalise":
                squares = np.einsum("ri,ri->r", vectors, vectors)
                vectors = vectors / np.sqrt(squares + _LEAST_SQUARE)[:, None]
                continue
            weight, bias = self._dense_layers[number]
            vectors = np.einsum("ri,oi->ro", vectors, weight) + bias
            if step == "tanh":
                vectors = np.tanh(vectors)
        return vectors[:, : self.size]


def _import_encoder(repository: Repository, precision: Precision) -> ModelFile:
    from pytreerae.models.bert.importing import import_encoder  # only a first load needs it

    return import_encoder(repository, precision)
