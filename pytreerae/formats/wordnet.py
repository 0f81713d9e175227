"""WordNet's index files, which list the senses of each lemma."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pytreerae.errors import InputError
from pytreerae.formats.lines import lines_of
from pytreerae.formats.source import PathLike

LONGEST_TERM = 4  # words
_FILES = {"NOUN": "index.noun", "VERB": "index.verb", "ADJ": "index.adj", "ADV": "index.adv"}
_SENSES = 3  # the commonest of each lemma


@dataclass(frozen=True)
class WordNet:
    """What a WordNet says of its lemmas.

    Attributes:
        senses: The commonest of each lemma, by the lemma and its part of speech.
    """

    senses: dict[tuple[str, str], frozenset[str]]

    def share_sense(self, first: str, second: str, upos: str) -> bool:
        """Whether two lemmas of a part of speech have a common sense."""
        first_senses = self.senses.get((first, upos), frozenset())
        return not first_senses.isdisjoint(self.senses.get((second, upos), ()))

    @property
    def terms(self) -> frozenset[str]:
        """The lemmas of several words, such as "hard drive"."""
        return frozenset(lemma for lemma, _ in self.senses if 0 < lemma.count(" ") < LONGEST_TERM)


def read_wordnet(folder: PathLike) -> WordNet:
    """Read the four index files of a folder.

    Raises:
        InputError: If one is missing, or has a line that is no entry.
    """
    senses = {}
    for upos, name in _FILES.items():
        path = Path(folder, name)
        for number, line in enumerate(lines_of(path, None, False), 1):
            if not line[:1].strip():  # the licence is indented
                continue
            fields = line.split()
            if len(fields) < 7 or not fields[2].isdecimal() or len(fields[2]) > 4:
                raise InputError(path, number, "expected a lemma, its part of speech and senses")
            its_senses = fields[-int(fields[2]) :]
            senses[fields[0].replace("_", " "), upos] = frozenset(its_senses[:_SENSES])
    return WordNet(senses)
