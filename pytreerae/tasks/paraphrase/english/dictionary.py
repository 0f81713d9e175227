"""Lemmas and inflections, from the tables that come with lemminflect.

That package is never imported. It would import spaCy, which takes seconds, and register the
extensions `lemma` and `inflect` there, which raises if the user's program has or adds its own.
"""

from __future__ import annotations

import functools
import gzip
import importlib.metadata
from collections.abc import Iterator
from pathlib import Path

Forms = dict[str, tuple[str, ...]]  # spellings by Penn tag, the usual one first

# For each part of speech: the tags of the lemma itself, and those of the table's columns.
_LEMMA_TAGS = {"NOUN": ("NN",), "VERB": ("VB", "VBP")}
_COLUMN_TAGS = {"NOUN": ("NNS",), "VERB": ("VBD", "VBN", "VBG", "VBZ")}
# The table has no room for these verbs' forms, or gives those of another verb.
_AUXILIARIES: dict[str, Forms] = {
    "be": {
        "VBD": ("was", "were"),
        "VBG": ("being",),
        "VBN": ("been",),
        "VBP": ("am", "are"),
        "VBZ": ("is",),
    },
    "can": {"VBD": ("could",)},
    "dare": {},
    "may": {"VBD": ("might",)},
    "must": {"VBD": ("must",)},
    "ought": {"VBD": ("ought",)},
    "shall": {"VBD": ("should",)},
    "will": {"VBD": ("would",)},
}


def lemmas_of(word: str, upos: str) -> list[str]:
    """The lemmas that a lower-case word may have as a "NOUN" or a "VERB", the likeliest first."""
    lemmas = _lemma_table().get(f"{word},{upos}")
    return lemmas.lower().split("/") if lemmas else []


def forms_of(lemma: str, upos: str) -> Forms:
    """The forms of a lower-case "NOUN" or "VERB". Empty for one that the tables lack."""
    forms: Forms = {}
    row = _inflection_table().get(f"{lemma},{upos}")
    if lemma in _AUXILIARIES:
        if upos == "VERB":
            forms = {"VB": (lemma,), **_AUXILIARIES[lemma]}
    elif row is not None:
        forms = dict.fromkeys(_LEMMA_TAGS[upos], (lemma,))
        for tag, spellings in zip(_COLUMN_TAGS[upos], row.lower().split(","), strict=False):
            if spellings:
                forms[tag] = tuple(spellings.split("/"))
    for tag in (*_LEMMA_TAGS[upos], *_COLUMN_TAGS[upos]):
        correction = _inflection_table().get(f"{lemma},{tag}")
        if correction:
            forms[tag] = (correction.lower(),)
    return forms


@functools.cache
def _lemma_table() -> dict[str, str]:
    return dict(_rows("lemma_lu.csv.gz")) | dict(_rows("lemma_overrides.csv"))


@functools.cache
def _inflection_table() -> dict[str, str]:
    """A word's row is under its part of speech, and a correction under its Penn tag."""
    return dict(_rows("infl_lu.csv.gz")) | dict(_rows("infl_overrides.csv"))


def _rows(name: str) -> Iterator[tuple[str, str]]:
    """Each row's first two cells, as "word,TAG", and the rest of it."""
    package = importlib.metadata.distribution("lemminflect")
    data = Path(str(package.locate_file(f"lemminflect/resources/{name}"))).read_bytes()
    if name.endswith(".gz"):
        data = gzip.decompress(data)
    for line in data.decode().splitlines():
        if line.strip() and not line.startswith("#"):
            word, tag, rest = line.strip().split(",", 2)
            yield f"{word},{tag.upper()}", rest
