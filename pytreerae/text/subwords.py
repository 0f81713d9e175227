"""Cutting words into pieces, through sentencepiece."""

from __future__ import annotations

import io
from collections import Counter
from typing import Any

from pytreerae.errors import Error, UsageError

_BYTE_PIECES = 256


def _sentencepiece() -> Any:
    try:
        import sentencepiece
    except ImportError:
        raise Error("subwords need sentencepiece; install the extra, pytreerae[subword]") from None
    return sentencepiece


def splitter_of(pieces: bytes) -> Any:
    library = _sentencepiece()
    try:
        splitter = library.SentencePieceProcessor(model_proto=pieces)
        splitter.id_to_piece(list(range(len(splitter))))
    except (RuntimeError, ValueError):
        raise Error("the model file is damaged: its subwords cannot be read") from None
    return splitter


def learn_pieces(counts: Counter[str], size: int) -> bytes:
    """Byte-pair encoding that falls back on bytes, so that no word is unknown."""
    model = io.BytesIO()
    try:
        _sentencepiece().SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in sorted(counts.items())),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size + _BYTE_PIECES,
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise UsageError(f"{size} subwords cannot be learned; try more ({error})") from None
    return model.getvalue()
