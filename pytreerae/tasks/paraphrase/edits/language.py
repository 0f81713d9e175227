"""What a language may add to the general edits. As it stands, this is any language."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Generic, TypeVar

from pytreerae.tasks.paraphrase.edits.edit import Edit

# A sentence knows its language, so this module cannot import that class.
_Sentence = TypeVar("_Sentence")


class Language(Generic[_Sentence]):
    has_fixed_order = False  # whether subject, verb and object must stay as they are
    negations: frozenset[str] = frozenset()
    shunned: frozenset[str] = frozenset()  # never brought into a sentence
    coordinators: frozenset[str] = frozenset()  # whose conjuncts can swap
    order_words: frozenset[str] = frozenset()  # that refer to what came earlier in the sentence
    subordinators: frozenset[str] = frozenset()  # whose clauses can come first or last
    relatives: frozenset[str] = frozenset()
    agent_markers: frozenset[str] = frozenset()
    tool_verbs: frozenset[str] = frozenset()  # participles that a purpose follows
    rank_words: frozenset[str] = frozenset()
    anaphors: frozenset[str] = frozenset()  # pronouns that may stand for a noun just used
    finite_tags: frozenset[str] = frozenset()
    time_markers: frozenset[str] = frozenset()

    def mend_tags(self, sentence: _Sentence) -> None:
        """Puts right the parser's known mistakes in `tags`."""

    def mobility(self, marker: str) -> float:
        """In nats: how freely the phrases that this word opens move about their clause."""
        return 0.0

    def takes_infinitive(self, verb: str) -> bool:
        """Whether an infinitive after its object completes it, and tells no purpose."""
        return False

    def is_singular_only(self, determiner: str) -> bool:
        return False

    def penalty_of_order(self, sentence: _Sentence, first: int, second: int) -> float:
        """In nats: the risk that two joined predicates tell of one thing after another."""
        return 2.0

    def edits(self, sentence: _Sentence) -> Iterator[Edit]:
        return iter(())

    def mend(self, words: list[str], joins: list[int]) -> None:
        """Adjusts each word at `joins`, which has a new neighbour on its right."""
