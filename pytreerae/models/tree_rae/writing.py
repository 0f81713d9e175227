"""From a decoded reading to text: case, spacing, and the notes taken from the input."""

from __future__ import annotations

from dataclasses import replace

from pytreerae.models.tree_rae.marks import UNSURE
from pytreerae.models.tree_rae.reading import FAR, Reading
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.text.casing import with_case
from pytreerae.text.contractions import contract
from pytreerae.text.decoded import Decoded
from pytreerae.text.detokenise import capitalise_opening, looks_tokenised, spacing_by_rule
from pytreerae.text.names import is_noted
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import UNKNOWN, UNKNOWN_ID, word_key


def write(
    schema: TreeSchema,
    reading: Reading | None,
    shape: Tree | None = None,
    notes: Tree | None = None,
) -> Decoded:
    """The reading as a sentence, in the given tree `shape` or in the one that was grown.

    `notes` is the input sentence, to carry names, numbers, dates and unknown words over from.
    """
    if reading is None:
        return Decoded(Tree(), 0.0)
    trusted = reading.distance < FAR
    words, copied = _cased_words(schema, reading, trusted), [False] * len(reading.words)
    glued = reading.glued.tolist() if trusted else [UNSURE] * len(words)
    if notes is not None:
        words, copied = _take_notes(schema, words, notes)
        for index, pair in enumerate(zip(copied, [*copied[1:], True], strict=True)):
            if all(pair):
                glued[index] = not notes.space_after[index]
    if looks_tokenised(words, [glue != 1 for glue in glued]):
        glued = [UNSURE] * len(words)
    pairs = zip(spacing_by_rule(words), glued, strict=True)
    space_after = [by_rule if glue == UNSURE else not glue for by_rule, glue in pairs]

    multiwords = contract(words, space_after, schema.contractions)
    if notes is not None and all(copied):
        multiwords = notes.multiwords
    if shape is None:
        shape = Tree(words, (reading.heads + 1).tolist(), schema.slots.relations_of(reading.slots))
    tree = replace(shape, words=words, lemmas=[], space_after=space_after, multiwords=multiwords)
    return Decoded(tree, reading.distance)


def _cased_words(schema: TreeSchema, reading: Reading, trusted: bool) -> list[str]:
    """In the case that the vector gave, or else in the usual one."""
    usual = [schema.vocabulary._forms[word] for word in reading.words.tolist()]
    return [
        word if word == UNKNOWN else with_case(word, case) if trusted and case != UNSURE else ruled
        for word, ruled, case in zip(
            usual, capitalise_opening(usual), reading.cases.tolist(), strict=True
        )
    ]


def _take_notes(schema: TreeSchema, words: list[str], notes: Tree) -> tuple[list[str], list[bool]]:
    """A word that came back right is also taken from the input, for its exact spelling."""
    unknown = schema.vocabulary.ids(notes.words) == UNKNOWN_ID
    copied = [
        bool(unknown[index]) or is_noted(notes, index) or word_key(word) == word_key(original)
        for index, (word, original) in enumerate(zip(words, notes.words, strict=True))
    ]
    return [notes.words[i] if copied[i] else words[i] for i in range(len(words))], copied
