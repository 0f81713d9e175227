"""From vectors to text: which are read from their form, which are written, and which are blank."""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Floats, nonzero_rows
from pytreerae.errors import UsageError, argument
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.protocols import Judge, Writer
from pytreerae.tasks.semantic.origins import Origin, examine
from pytreerae.tasks.semantic.vectors import SemanticEncoder
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.decoded import Decoded, no_sentence
from pytreerae.text.sentences import Parse
from pytreerae.text.tree import Tree

_MOST_SENTENCES = 100
_WRITABLE = (Origin.SENTENCE, Origin.POINT, Origin.STRAY)
_ROWS = "among them, counting from 0, are rows {examples}"
_CUT = CountedWarning(
    "{count} of {total} vectors hold only the start of a line that was too long, such as {examples}"
)
_OF_A_RELATIVE = CountedWarning(
    "{count} of {total} vectors have another meaning than this model gives their text, as those of "
    f"the model that it was adapted from do. The text is exact; encode it again; {_ROWS}"
)
_STRAY = CountedWarning(
    "{count} of {total} vectors look like no vectors of this model, so what was written for them "
    f"may mean nothing; another tool's need a bridge; {_ROWS}"
)
_NO_TEXT = CountedWarning(
    "{count} of {total} vectors do not hold their exact text, which is left blank; they may be "
    "the meaning part alone, rounded in storage, or of lines that were too long"
)
# By origin, why a vector gives a blank.
_CAUSES = {
    Origin.DAMAGED: "their form is damaged, as by rounding in storage, which float16 avoids",
    Origin.FOREIGN: "they are another model's",
    Origin.STRAY: "they look like no vectors of this model",
    Origin.POINT: "they may be blends, or the meaning part alone",
}


class Decoder:
    """Never passes off written text as a vector's own."""

    def __init__(
        self, encoder: SemanticEncoder, writer: Writer | None, parse: Parse | None
    ) -> None:
        self._encoder = encoder
        self._writer = writer
        self._parse = parse

    def decode(
        self, vectors: Array, *, method: str, n: int, first_row: int = 0
    ) -> list[list[Decoded]]:
        """From one to `n` sentences for each vector. Warnings number the rows from `first_row`."""
        check_count(n)
        if method == "fluent":
            origins = [Origin.POINT if used else Origin.BLANK for used in nonzero_rows(vectors)]
            lists = self.write(self._encoder.meanings_in(vectors), n)
        else:
            writes = method == "auto" and self._writer is not None
            origins, lists = self._read(vectors, first_row, keeps_blends=not writes)
            if writes:
                self._fill_by_writing(lists, origins, vectors, n)
                strays = [
                    row for row, origin in enumerate(origins, first_row) if origin is Origin.STRAY
                ]
                _STRAY.note(len(strays), len(vectors), strays)

        self._warn_of_blanks(lists, origins, first_row, has_written=method != "exact")
        return [
            sentences or [_blank_for(origin)]
            for sentences, origin in zip(lists, origins, strict=True)
        ]

    def write(self, meanings: Floats, n: int, judge: Judge | None = None) -> list[list[Decoded]]:
        """As `Writer.write`, or an error if the model has no writer."""
        check_count(n)
        if self._writer is None:
            remedy = "train one with writer_epochs above 0"
            if isinstance(self._encoder.meaning, DistilledEncoder):
                remedy = "give it one with `pytreerae train-writer`"
            raise UsageError(f"this model has no writer; {remedy}")
        return self._writer.write(meanings, n, judge)

    def exact_texts(self, vectors: Array) -> list[Decoded]:
        """The very sentence that made each vector, or a blank."""
        origins, sentences = examine(self._encoder, vectors, self._parse)
        texts = []
        for row, origin in enumerate(origins):
            is_whole = origin in (Origin.SENTENCE, Origin.RELATIVE) and sentences[row].exact
            texts.append(sentences[row] if is_whole else _blank_for(origin))
        _NO_TEXT.note(sum(not text.exact for text in texts), len(texts))
        return texts

    def _read(
        self, vectors: Array, first_row: int, keeps_blends: bool
    ) -> tuple[list[Origin], list[list[Decoded]]]:
        """Each vector's origin, and a list of the sentence in its form, if it has one."""
        origins, sentences = examine(self._encoder, vectors, self._parse)
        lists: list[list[Decoded]] = [[] for _ in origins]
        for row, sentence in sentences.items():
            if keeps_blends or origins[row] is not Origin.POINT:
                lists[row].append(sentence)

        cut = [sentence[:30] for sentence in sentences.values() if sentence.method == "cut"]
        _CUT.note(len(cut), len(vectors), cut)
        stale = [first_row + row for row in sentences if origins[row] is Origin.RELATIVE]
        _OF_A_RELATIVE.note(len(stale), len(vectors), stale)
        return origins, lists

    def _fill_by_writing(
        self, lists: list[list[Decoded]], origins: list[Origin], vectors: Array, n: int
    ) -> None:
        """Brings the lists of sound vectors of this model up to `n` sentences."""
        rows = [
            row for row, origin in enumerate(origins) if origin in _WRITABLE and len(lists[row]) < n
        ]
        if not rows:
            return
        written = self.write(self._encoder.meanings_in(vectors[np.array(rows)]), n)
        for row, sentences in zip(rows, written, strict=True):
            new = [sentence for sentence in sentences if sentence not in lists[row]]
            lists[row] += new[: n - len(lists[row])]

    def _warn_of_blanks(
        self, lists: list[list[Decoded]], origins: list[Origin], first_row: int, has_written: bool
    ) -> None:
        causes = dict(_CAUSES)
        if self._writer:
            remedy = f"{argument('method', 'fluent')} writes a sentence from the meaning"
            causes[Origin.DAMAGED] += f" ({remedy})"
            if has_written:
                causes[Origin.POINT] = "the writer found none for them"
        blank_rows = [row for row, sentences in enumerate(lists) if not sentences]
        for origin, cause in causes.items():
            rows = [first_row + row for row in blank_rows if origins[row] is origin]
            opening = "{count} of {total} vectors hold no exact sentence, and give a blank"
            CountedWarning(f"{opening}: {cause}; {_ROWS}").note(len(rows), len(lists), rows)


def _blank_for(origin: Origin) -> Decoded:
    """Zeros are the vector of a blank line, so theirs is exact."""
    return Decoded(Tree(), 0.0, "exact") if origin is Origin.BLANK else no_sentence()


def check_count(n: int) -> None:
    """Refuses a number of sentences for each vector that is out of range."""
    if not 1 <= n <= _MOST_SENTENCES:
        raise UsageError(f"n must be at least 1 and at most {_MOST_SENTENCES}, not {n}")
