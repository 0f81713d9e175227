"""How one side's lines are cut into words, with placeholders for long numbers and addresses.

A source's first such span becomes `<private 1>`, its second `<private 2>`, and so on, a placeholder
for each token. A target's takes the number of the same span in its source, or 0 if there is none.
So a model learns where a span goes and never what it is, and a translation gets the source's back.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pytreerae.models.translation.config import TranslationConfig
from pytreerae.text.redaction import private_spans
from pytreerae.text.tokenise import detokenise, looks_raw, tokenise
from pytreerae.text.withholding import (
    MarkedTokens,
    bare,
    mark_private,
    marked_tokens,
    without_new_private,
)
from pytreerae.training.distributed.group import ProcessGroup

# Each has a space, so no text can be cut into one.
PLACEHOLDERS = {f"<private {number}>": number for number in range(17)}
_BY_NUMBER = list(PLACEHOLDERS)
_BPE_MARK = re.compile("@@(?: |$)")
_TOKEN = re.compile(r"[^ \t\r\n]+")


@dataclass(frozen=True)
class Preparation:
    """What a side's training text was like, and so how all its text is read."""

    raw: bool  # tokenised on the way in, and detokenised on the way out
    lowercase: bool
    keeps_bpe: bool  # whether `@@` marks are part of the tokens

    @staticmethod
    def learn(
        parts: Iterable[list[str]], config: TranslationConfig, group: ProcessGroup
    ) -> Preparation:
        """From the lines of all ranks. `parts` has this one's."""
        votes = group.total(
            Counter(
                lines=len(lines),
                raw=len(lines) * looks_raw(lines),
                cased=any(line != line.lower() for line in lines),
                bpe=any(map(_BPE_MARK.search, lines)),
            )
            for lines in parts
        )
        raw = 2 * votes["raw"] > votes["lines"] if config.text == "auto" else config.text == "raw"
        return Preparation(
            raw=raw,
            lowercase=config.lowercase or not votes["cased"],
            keeps_bpe=not raw and bool(votes["bpe"]),
        )

    def words(self, line: str) -> list[str]:
        """The tokens of a line."""
        line = line.lower() if self.lowercase else line
        if "@@" in line and not self.keeps_bpe:
            line = _BPE_MARK.sub("", line)
        if self.raw:
            return tokenise(line)
        # A tokeniser may have kept a no-break space inside a token.
        return _TOKEN.findall(line)

    def line(self, words: Sequence[str]) -> str:
        """The line that has these tokens."""
        return detokenise(words) if self.raw else " ".join(words)

    def private_texts(self, line: str) -> list[str]:
        """The distinct long numbers and addresses of a line, in order, as they were written."""
        marked = self._marked(line)
        if marked is None:
            return []
        texts = {bare(text): text.replace("@@", "") for text in marked.private_texts()}
        return list(texts.values())[: len(PLACEHOLDERS) - 1]

    def hidden_words(self, line: str, source_texts: Sequence[str]) -> list[str]:
        """`words`, with placeholders. `source_texts` are the `private_texts` of the source."""
        marked = self._marked(line)
        if marked is None:
            return self.words(line)
        words = []
        for tokens, private_text in marked.runs():
            if private_text:
                words += [_placeholder_for(private_text, source_texts)] * len(tokens)
            else:
                words += map(str.lower, tokens) if self.lowercase else tokens
        return words

    def withheld(self, translation: str, source: str) -> str:
        """With `<unk>` for any long number or address that the source does not have."""
        marked = self._marked(translation)
        if marked is None:
            return translation
        words = without_new_private(marked, _BPE_MARK.sub("", source))
        return translation if words == marked.tokens else self.line(words)

    def _marked(self, line: str) -> MarkedTokens | None:
        """The tokens in their own case, or None for the usual line, which has nothing private."""
        joined = _BPE_MARK.sub("", line) if "@@" in line else line
        if not private_spans(joined):
            return None
        if self.raw:
            return marked_tokens(joined)
        tokens = _TOKEN.findall(line if self.keeps_bpe else joined)
        pieces = [token.removesuffix("@@") for token in tokens]
        space_after = [piece == token for piece, token in zip(pieces, tokens, strict=True)]
        return mark_private(pieces, space_after)._replace(tokens=tokens)


def _placeholder_for(private_text: str, source_texts: Sequence[str]) -> str:
    """That of the same span in the source, or else of one in another order, as a date may be."""
    wanted = bare(private_text)
    candidates = [bare(text) for text in source_texts]
    if wanted in candidates:
        return _BY_NUMBER[1 + candidates.index(wanted)]
    anagrams = (n for n, text in enumerate(candidates, 1) if sorted(text) == sorted(wanted))
    return _BY_NUMBER[next(anagrams, 0)]


def words_of_sides(
    preparations: tuple[Preparation, Preparation],
    *,
    sources: Sequence[str],
    targets: Sequence[str],
    source_of: Iterable[int],
    hides: bool,
) -> tuple[list[list[str]], list[list[str]]]:
    """Cuts both sides into words.

    Args:
        preparations: That of the source, and that of the target.
        sources: Lines.
        targets: Lines.
        source_of: The number of each target's source.
        hides: Whether long numbers and addresses become placeholders.

    Returns:
        The words of each source, and those of each target.
    """
    of_source, of_target = preparations
    if not hides:
        return list(map(of_source.words, sources)), list(map(of_target.words, targets))
    private_texts = list(map(of_source.private_texts, sources))
    source_words = [
        of_source.hidden_words(line, texts) if texts else of_source.words(line)
        for line, texts in zip(sources, private_texts, strict=True)
    ]
    target_words = [
        of_target.hidden_words(line, private_texts[source])
        for line, source in zip(targets, source_of, strict=True)
    ]
    return source_words, target_words
