"""A semantic model's meaning part alone, as a `SentenceEncoder` holds it."""

from __future__ import annotations

from collections.abc import Sequence

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meanings import encoder_of, open_meaning
from pytreerae.tasks.parse.parser import TextParser, carrying
from pytreerae.tasks.parse.reading import read_sentences
from pytreerae.tasks.search.encoder import KIND
from pytreerae.text.words import Text


class TextMeanings:
    """Encodes texts, as `WordEncoder` does."""

    def __init__(self, file: ModelFile, parser: TextParser | None) -> None:
        network = open_meaning(file.needed_part(meaning.KIND))
        self._encoder = encoder_of(network)
        self._parser = parser
        self.config = network.config
        self.size = network.config.meaning_size

    @staticmethod
    def file_from(semantic_file: ModelFile, parser: TextParser | None) -> ModelFile:
        """The file of a sentence encoder with a semantic model's meaning part."""
        file = ModelFile(KIND, {"training": {"history": []}})
        file.put_part(meaning.KIND, semantic_file.needed_part(meaning.KIND))
        return carrying(file, parser)

    def encode(self, texts: Sequence[Text]) -> Floats:
        """Of unit length, or zeros for a blank text."""
        if self._parser is None and any(isinstance(text, str) for text in texts):
            raise UsageError("this model reads only trees; train one with a native parser for text")
        return self._encoder.encode(read_sentences(texts, self._parser))
