"""Taking a decoder's own marks out of its hypotheses."""

from __future__ import annotations

import re

_ANY_MARK = re.compile("[▁￭<|@]")
_SPAN = re.compile(r"(?<![^ ])\|[0-9]+-[0-9]+\|(?: |$)")  # Moses's source of each phrase
_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")
_JOINT = re.compile(r"(?<=[^ ])@@(?: |$)| ?￭ ?")  # of subword-nmt and fastBPE, and of OpenNMT


def without_marks(text: str) -> str:
    """Joins subwords into words, and drops the tokens that open, end and pad a sentence."""
    if not _ANY_MARK.search(text):
        return text
    tokens = _SPAN.sub("", text).strip(" ").split(" ")
    start = next((n for n, token in enumerate(tokens) if token not in ("<s>", "<pad>")), 0)
    while tokens and tokens[-1] in ("</s>", "<pad>"):
        tokens.pop()
    text = " ".join(tokens[start:])
    if text.startswith("▁") or " ▁" in text:  # SentencePiece
        text = _BYTES.sub(_decoded, text.replace(" ", "")).replace("▁", " ")
    return _JOINT.sub("", text).strip(" ")


def _decoded(pieces: re.Match[str]) -> str:
    text = bytes.fromhex(pieces[0].replace("<0x", "").replace(">", "")).decode(errors="replace")
    return re.sub(r"[\0-\x1f]", " ", text)
