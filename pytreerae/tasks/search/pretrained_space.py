"""The vectors of a pretrained encoder, which may read a query otherwise than a document."""

from __future__ import annotations

from collections.abc import Sequence

from pytreerae.arrays import Floats, directions
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bert.encoder import BertEncoder
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.space import VectorSpace
from pytreerae.tasks.search.stored import Store
from pytreerae.text.documents import is_sentence, text_of
from pytreerae.text.sentences import Sentences
from pytreerae.text.words import Text


class PretrainedSpace(VectorSpace):
    """Searches with the model's prompt for queries."""

    def __init__(self, encoder: BertEncoder) -> None:
        super().__init__(encoder)
        self._query_encoder = encoder.with_prompt(encoder.config.query_prompt)

    def search(self, queries: Sentences, store: Store, k: int) -> list[Hits]:
        """The `k` nearest rows for each query."""
        return store.nearest(directions(self._query_encoder.encode(queries)), k)


class PretrainedMeanings:
    """A pretrained encoder as sentence similarity wants it: from texts to vectors of length one."""

    def __init__(self, file: ModelFile) -> None:
        self._encoder = BertEncoder(file)
        self.config = self._encoder.config
        self.size = self._encoder.size

    def encode(self, texts: Sequence[Text]) -> Floats:
        """A row for each text, and zeros for a blank one."""
        for text in texts:
            if not is_sentence(text):
                raise TypeError(f"expected texts, not {type(text).__name__}")
        written = [text if isinstance(text, str) else text_of(text) for text in texts]
        return directions(self._encoder.encode(Sentences(texts=written)))
