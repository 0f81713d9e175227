"""WordNet's index files, which list the senses of each lemma."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from pytreerae.errors import InputError
from pytreerae.formats.lines import lines_of
from pytreerae.formats.source import PathLike

_FILES = {"NOUN": "index.noun", "VERB": "index.verb", "ADJ": "index.adj", "ADV": "index.adv"}
_SENSES = 3  # the commonest of each lemma


def read_wordnet(folder: PathLike) -> Callable[[str, str, str], bool]:
    """Whether two lemmas of a part of speech share a common sense."""
    senses: dict[tuple[str, str], frozenset[str]] = {}
    for upos, name in _FILES.items():
        for number, line in enumerate(lines_of(path := Path(folder, name), None, False), 1):
            if line[:1].strip():  # the licence is indented
                fields = line.split()
                if len(fields) < 7 or not fields[2].isdecimal() or len(fields[2]) > 4:
                    raise InputError(
                        path, number, "expected a lemma, its part of speech and senses"
                    )
                senses[fields[0].replace("_", " "), upos] = frozenset(
                    fields[-int(fields[2]) :][:_SENSES]
                )
    return lambda a, b, upos: (
        not senses.get((a, upos), frozenset()).isdisjoint(senses.get((b, upos), ()))
    )
