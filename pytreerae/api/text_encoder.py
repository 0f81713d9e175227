"""The methods that code written for sentence-transformers calls, beside `encode`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from pytreerae.api.saved import Saved
from pytreerae.tasks.search.compared import cosines_between
from pytreerae.tasks.search.encode_options import Encoded
from pytreerae.text.documents import Sentence


class TextEncoder(Saved):
    """Any model that gives sentences vectors."""

    encode: Callable[..., Encoded]

    def encode_query(self, sentences: Sentence | Iterable[Sentence], **options: Any) -> Encoded:
        """As `encode`, but a pretrained encoder that has a prompt for queries uses it."""
        return self._for_queries().encode(sentences, **options)

    def encode_document(self, sentences: Sentence | Iterable[Sentence], **options: Any) -> Encoded:
        """As `encode`, but a pretrained encoder that has a prompt for documents uses it."""
        return self._for_documents().encode(sentences, **options)

    def similarity(self, a: ArrayLike, b: ArrayLike) -> Encoded:
        """Compares every vector of one side with every vector of the other.

        Args:
            a: One vector or several, at any scale.
            b: The same, of equal width.

        Returns:
            The cosines, with a row for each of `a`: a tensor if either side is, and else an array.

        Raises:
            TypeError: A side holds sentences.
            UsageError: The sides are not vectors of one width.
        """
        return cosines_between(a, b, in_pairs=False)

    def similarity_pairwise(self, a: ArrayLike, b: ArrayLike) -> Encoded:
        """As `similarity`, but gives one cosine for each row of `a` and the same row of `b`."""
        return cosines_between(a, b, in_pairs=True)

    def get_sentence_embedding_dimension(self) -> int:
        """The length of a whole vector."""
        return self._vector_size()

    get_embedding_dimension = get_sentence_embedding_dimension

    def _vector_size(self) -> int:
        raise NotImplementedError

    def _for_queries(self) -> TextEncoder:
        return self

    def _for_documents(self) -> TextEncoder:
        return self
