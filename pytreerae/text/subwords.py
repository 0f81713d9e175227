"""Learning to cut words into pieces, through sentencepiece, which is an extra."""

from __future__ import annotations

import io
from collections import Counter
from typing import Any

from pytreerae.errors import Error, UsageError

_BYTE_PIECES = 256


def learn_pieces(counts: Counter[str], size: int) -> bytes:
    """Learns a byte-pair encoding that falls back on bytes, so that no word is unknown.

    Args:
        counts: How often each word occurs.
        size: The most pieces, besides the one for each byte.

    Returns:
        A sentencepiece model, for `splitter_of`. The same counts always give the same one.

    Raises:
        UsageError: If `size` is too small for the words' alphabet.
        Error: If sentencepiece is not installed.
    """
    trainer = _sentencepiece().SentencePieceTrainer
    rows = (f"{word}\t{count}" for word, count in sorted(counts.items()))
    model = io.BytesIO()
    try:
        trainer.train(
            sentence_iterator=rows,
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
            minloglevel=2,  # errors only
        )
    except RuntimeError as error:
        raise UsageError(f"{size} subwords cannot be learned; try more ({error})") from None
    return model.getvalue()


def splitter_of(pieces: bytes) -> Any:
    """Opens what `learn_pieces` gave.

    Args:
        pieces: A sentencepiece model.

    Returns:
        Its `SentencePieceProcessor`.

    Raises:
        Error: If the model is damaged, or sentencepiece is not installed.
    """
    library = _sentencepiece()
    try:
        splitter = library.SentencePieceProcessor(model_proto=pieces)
        every_id = list(range(len(splitter)))
        splitter.id_to_piece(every_id)  # a piece that is no UTF-8 fails only when it is read
    except (RuntimeError, ValueError):
        raise Error("the model file is damaged: its subwords cannot be read") from None
    return splitter


def _sentencepiece() -> Any:
    try:
        import sentencepiece
    except ImportError:
        raise Error("subwords need sentencepiece; install the extra, pytreerae[subword]") from None
    return sentencepiece
