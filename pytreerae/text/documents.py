"""The documents and sentences of spaCy and Stanza as trees. Neither library is imported."""

from __future__ import annotations

import itertools
from typing import Any, Protocol, TypeAlias

from pytreerae.errors import UsageError
from pytreerae.text.tree import UNSPECIFIED, Tree

_Row = tuple[str, str, str, str, str, str]  # form, relation, UPOS, XPOS, features and lemma


class Document(Protocol):
    """A `Doc` or `Span` of spaCy, or a `Document` or `Sentence` of Stanza."""

    @property
    def text(self) -> str: ...


Sentence: TypeAlias = str | Tree | Document


def is_document(item: object) -> bool:
    return _is_spacy(item) or _is_stanza(item)


def is_sentence(item: object) -> bool:
    """Whether it is one sentence of any kind, and so no sequence of them."""
    return isinstance(item, str | Tree) or is_document(item)


def written_text(sentence: Sentence) -> str:
    """The text of a sentence of any kind."""
    if isinstance(sentence, str):
        return sentence
    if isinstance(sentence, Tree):
        return sentence.text
    if is_document(sentence):
        return text_of(sentence)
    raise TypeError(f"expected texts, not {type(sentence).__name__}")


def text_of(document: Any) -> str:
    """A Stanza document that was made from CoNLL-U has none of its own."""
    return (
        str(document.text or tree_of(document).text) if _is_stanza(document) else str(document.text)
    )


def tree_of(document: Any) -> Tree:
    """One tree, in which each later sentence hangs from the first."""
    return _from_spacy(document) if _is_spacy(document) else _from_stanza(document)


def _is_spacy(item: object) -> bool:
    return hasattr(type(item), "sents")


def _is_stanza(item: object) -> bool:
    return hasattr(type(item), "iter_words") or hasattr(type(item), "print_dependencies")


def _from_spacy(span: Any) -> Tree:
    """White space beyond one blank is a token to spaCy, and is left out."""
    tokens = [token for token in span if token.text.strip()]
    numbers, heads = {token.i: number for number, token in enumerate(tokens, 1)}, []
    for token in tokens:
        head = next((above for above in token.ancestors if above.text.strip()), None)
        heads.append(0 if head is None else numbers.get(head.i, 0))
    rows = [(t.text, t.dep_, t.pos_, t.tag_, str(t.morph), t.lemma_) for t in tokens]
    spaces = [a.idx + len(a.text) < b.idx for a, b in itertools.pairwise(tokens)]
    return _joined(rows, heads, [*spaces, True], [])


def _from_stanza(document: Any) -> Tree:
    rows: list[_Row] = []
    heads, spaces, multiwords = [], [], []
    for sentence in getattr(document, "sentences", [document]):
        first = len(rows)
        for token in sentence.tokens:
            words = token.words
            if len(words) > 1:
                multiwords.append((len(rows) + 1, len(rows) + len(words), token.text))
            rows += [(w.text, w.deprel, w.upos, w.xpos, w.feats, w.lemma) for w in words]
            heads += [first + word.head if word.head else 0 for word in words]
            spaces += [False] * (len(words) - 1) + [bool(token.spaces_after)]
    return _joined(rows, heads, [*spaces[:-1], True], multiwords)


def _joined(
    rows: list[_Row], heads: list[int], spaces: list[bool], multiwords: list[tuple[int, int, str]]
) -> Tree:
    if not rows:
        return Tree()
    if not all(row[1] for row in rows):
        raise UsageError("a document has no dependency parse; add a parser to its pipeline")
    words, relations, upos, xpos, features, lemmas = (
        [value or UNSPECIFIED for value in column] for column in zip(*rows, strict=True)
    )
    roots = [word for word, head in enumerate(heads) if not head]
    for word in roots:
        heads[word], relations[word] = (
            (0, "root") if word == roots[0] else (roots[0] + 1, "parataxis")
        )
    return Tree(
        words,
        heads,
        relations,
        upos=upos,
        xpos=xpos,
        features=features,
        lemmas=lemmas,
        space_after=spaces,
        multiwords=multiwords,
    )
