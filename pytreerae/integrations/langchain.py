"""Sentence vectors for LangChain. It needs langchain-core."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from langchain_core.embeddings import Embeddings

from pytreerae.api.text_encoder import TextEncoder
from pytreerae.formats.source import PathLike
from pytreerae.integrations.opening import opened


class PytreeraeEmbeddings(Embeddings):  # type: ignore[misc]
    """LangChain's `Embeddings`, which any of its vector stores takes.

    Args:
        model: A model that encodes, or what `load` opens one from.
        query_options: What differs from the `options` for a query, such as `{"precise": True}`.
        **options: Keywords for `encode`, such as `part`, `prompt` and `threads`.

    Attributes:
        model: The model, whose `decode` reads the vectors that a store returns.

    Raises:
        InputError: The model cannot be opened, or encodes nothing.
    """

    def __init__(
        self,
        model: TextEncoder | PathLike = "english",
        *,
        query_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.model = opened(model, TextEncoder)
        self._document_options = options
        self._query_options = {**options, **(query_options or {})}

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """Gives each text its vector. A blank one gets zeros."""
        return list(self.model.encode_document(texts, **self._document_options).tolist())

    def embed_query(self, text: str) -> list[float]:
        """Gives a query its vector."""
        return list(self.model.encode_query(text, **self._query_options).tolist())
