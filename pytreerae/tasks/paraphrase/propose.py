"""The first stage: every edit that might be made to a sentence."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.drafts import OPEN
from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, NewWord
from pytreerae.tasks.paraphrase.edits.moves import bring_forward, send_back
from pytreerae.tasks.paraphrase.edits.outlines import outline_of, reorder_like
from pytreerae.tasks.paraphrase.edits.sentence import Part, Sentence
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.tasks.paraphrase.rewordings import patterns
from pytreerae.text.tree import Tree

_MOST_PENALTY = 2.8
_USERS_PENALTY = 0.5


def propose(sentence: Sentence, known: Knowledge, request: Request) -> list[Edit]:
    """But for the learned wordings, which `rewordings.py` finds for many sentences at once."""
    edits = itertools.chain(
        send_back(sentence),
        bring_forward(sentence),
        (e for e in known.language.edits(sentence) if not _is_learned(sentence, e, known)),
        patterns(sentence, known),
        () if known.language.has_fixed_order else known.outlines.edits(sentence),
        reorder_like(sentence, outline_of(request.like), "like", _USERS_PENALTY)
        if request.like
        else (),
        _from_user(sentence, request),
    )
    return [e for e in edits if e.penalty <= _MOST_PENALTY * request.leeway and sentence.allows(e)]


def _is_learned(sentence: Sentence, edit: Edit, known: Knowledge) -> bool:
    """What pairs have taught of a word replaces the thesaurus."""
    return edit.rewords and sentence.lower[edit.start] in known.phrase_table.phrases


def _from_user(sentence: Sentence, request: Request) -> Iterator[Edit]:
    for proposer in request.proposers:
        for tree in proposer(sentence.tree):
            if not isinstance(tree, Tree):
                raise TypeError(f"a proposer must give trees, not {type(tree).__name__}")
            if tree:
                yield _edit_towards(sentence, tree, request)
    for node, origin in enumerate(sentence.origins if request.fillers else ()):
        for text in _offered(sentence.tree, origin, request):
            yield from sentence.reword(
                "filler", _USERS_PENALTY, range(node, node + 1), text.split()
            )


def _offered(tree: Tree, index: int, request: Request) -> list[str]:
    offers = [filler(tree, index) for filler in request.fillers]
    if any(isinstance(words, str) for words in offers):
        raise TypeError("a filler must give a list of words, not one string")
    return [word for words in offers for word in words if word.strip()]


def _edit_towards(sentence: Sentence, tree: Tree, request: Request) -> Edit:
    """A word that the source has keeps its key, so that other edits still apply to it."""
    keys: list[int] = []
    unused, new_keys = (
        list(range(sentence.size)),
        itertools.count(sentence.size + len(sentence.added)),
    )
    for word in tree.words:
        alike = [node for node in unused if sentence.lower[node] == word.lower() != OPEN]
        follows = keys[-1] + 1 if keys else -1
        keys.append(follows if follows in alike else alike[0] if alike else next(new_keys))
        unused = [node for node in unused if node != keys[-1]]
    parts: list[Part] = []
    links = {}
    for index, (key, word) in enumerate(zip(keys, tree.words, strict=True)):
        head = keys[tree.heads[index] - 1] if tree.heads[index] else ROOT
        relation = tree.relations[index]
        if key >= sentence.size:
            choices = tuple(_offered(tree, index, request)) if word == OPEN else ()
            form = "" if word == OPEN else word
            parts.append(NewWord(form, tree.upos[index], relation, head, tree.xpos[index], choices))
        else:
            parts.append(key)
            if (head, relation) != (sentence.heads[key], sentence.relations[key]):
                links[key] = head, relation
    return sentence.edit("proposer", _USERS_PENALTY, 0, sentence.size, *parts, links=links)
