"""The public face of pretrained sentence encoders."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pytreerae.api.embedder import Embedder
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.bert.encoder import BertEncoder
from pytreerae.models.bert.network import Precision
from pytreerae.tasks.search.encode_options import Encoded
from pytreerae.tasks.search.pretrained_space import PretrainedSpace
from pytreerae.text.documents import Sentence


class PretrainedEncoder(Embedder):
    """A sentence encoder of the BERT family, which `load` opens from a hub name or a folder.

    Its vectors are those of sentence-transformers, except that a blank text gets zeros.
    """

    def __init__(self, _file: ModelFile, _encoder: BertEncoder | None = None) -> None:
        super().__init__(_file)
        self._encoder = _encoder or BertEncoder(_file)
        self._space = PretrainedSpace(self._encoder)

    def encode(
        self,
        sentences: Sentence | Iterable[Sentence],
        *,
        prompt: str | None = None,
        prompt_name: str | None = None,
        **options: Any,
    ) -> Encoded:
        """Gives each sentence its vector. A warning counts those past the model's length.

        Args:
            sentences: Strings, trees or parsed documents, or one. A blank one gets zeros.
            prompt: What to put before each sentence, in place of the model's default.
            prompt_name: One of the model's own prompts, to the same end.
            **options: As for `TreeRAE.encode`, though this model has no parts and no teacher.

        Returns:
            A float32 matrix, with a row for each sentence. For a lone sentence, its vector.

        Raises:
            UsageError: As `with_prompt` does.
        """
        model = self.with_prompt(prompt, prompt_name=prompt_name)
        return Embedder.encode(model, sentences, **options)

    def with_prompt(
        self, prompt: str | None = None, *, prompt_name: str | None = None
    ) -> PretrainedEncoder:
        """Gives this model with another prompt before every text, and before `search`'s queries.

        Args:
            prompt: The text itself, such as "query: ".
            prompt_name: One of the model's own prompts, which `info` lists.

        Returns:
            A model that shares these weights, and is saved with its prompt. With neither, this one.

        Raises:
            UsageError: If both are given, the name is unknown, or the prompt is too long.
        """
        if prompt is None and prompt_name is None:
            return self
        encoder = self._encoder.with_prompt(self._encoder.choose_prompt(prompt, prompt_name))
        return PretrainedEncoder(encoder.file, encoder)

    def __repr__(self) -> str:
        source = self._encoder.config.source
        return f"<PretrainedEncoder {source}, with {self.hidden:,} numbers a sentence>"

    def _for_queries(self) -> PretrainedEncoder:
        return self.with_prompt(self._encoder.config.query_prompt)

    def _for_documents(self) -> PretrainedEncoder:
        return self.with_prompt(self._encoder.config.document_prompt)

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return self._encoder.describe(), {}


def open_pretrained(name: PathLike, precision: Precision) -> PretrainedEncoder:
    """What `load` gives for a hub name or a folder."""
    encoder = BertEncoder.open(name, precision)
    return PretrainedEncoder(encoder.file, encoder)
