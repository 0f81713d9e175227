"""The first stage: every edit that might be made to a sentence."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.backwards import send_back
from pytreerae.tasks.paraphrase.edits.conjuncts import swap_conjuncts
from pytreerae.tasks.paraphrase.edits.drafts import OPEN
from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, New
from pytreerae.tasks.paraphrase.edits.forwards import bring_forward
from pytreerae.tasks.paraphrase.edits.neighbours import swap_neighbours
from pytreerae.tasks.paraphrase.edits.outlines import outline_of, pour
from pytreerae.tasks.paraphrase.edits.rewording import reword, rewordings
from pytreerae.tasks.paraphrase.edits.sentence import Part, Sentence
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.text.tree import Tree

# Edits that hold only in some kinds of text, each with the edit that pairs must vouch for.
VOUCHERS = dict.fromkeys(("aspect", "swap-actions", "inversion", "informal"), "aspect")
_MOST_PENALTY = 2.7
_USERS_PENALTY = 0.5


def propose(s: Sentence, known: Knowledge, request: Request) -> list[Edit]:
    edits = itertools.chain(
        send_back(s),
        bring_forward(s),
        swap_neighbours(s),
        swap_conjuncts(s),
        known.language.edits(s),
        rewordings(s, known.wordings),
        known.outlines.edits(s),
        pour(s, outline_of(request.like), "like", _USERS_PENALTY) if request.like else (),
        _from_user(s, request),
    )
    barred = {name for name, voucher in VOUCHERS.items() if voucher not in known.vouched}
    return [e for e in edits if e.penalty <= _MOST_PENALTY and e.name not in barred and s.allows(e)]


def _from_user(s: Sentence, request: Request) -> Iterator[Edit]:
    for proposer in request.proposers:
        for tree in proposer(s.tree):
            if not isinstance(tree, Tree):
                raise TypeError(f"a proposer must give trees, not {type(tree).__name__}")
            if tree:
                yield _edit_towards(s, tree, request)
    for node, origin in enumerate(s.origins if request.fillers else ()):
        for text in _offered(s.tree, origin, request):
            yield from reword(s, "filler", _USERS_PENALTY, range(node, node + 1), text.split())


def _offered(tree: Tree, index: int, request: Request) -> list[str]:
    offers = [filler(tree, index) for filler in request.fillers]
    if any(isinstance(words, str) for words in offers):
        raise TypeError("a filler must give a list of words, not one string")
    return [word for words in offers for word in words if word.strip()]


def _edit_towards(s: Sentence, tree: Tree, request: Request) -> Edit:
    """A word that the source has keeps its key, so that other edits still apply to it."""
    keys: list[int] = []
    unused, new_keys = list(range(s.size)), itertools.count(s.size + len(s.added))
    for word in tree.words:
        alike = [node for node in unused if s.lower[node] == word.lower() != OPEN]
        follows = keys[-1] + 1 if keys else -1
        keys.append(follows if follows in alike else alike[0] if alike else next(new_keys))
        unused = [node for node in unused if node != keys[-1]]
    parts: list[Part] = []
    links = {}
    for index, (key, word) in enumerate(zip(keys, tree.words, strict=True)):
        head = keys[tree.heads[index] - 1] if tree.heads[index] else ROOT
        relation = tree.relations[index]
        if key >= s.size:
            choices = tuple(_offered(tree, index, request)) if word == OPEN else ()
            form = "" if word == OPEN else word
            parts.append(New(form, tree.upos[index], relation, head, tree.xpos[index], choices))
        else:
            parts.append(key)
            if (head, relation) != (s.heads[key], s.relations[key]):
                links[key] = head, relation
    return s.edit("proposer", _USERS_PENALTY, 0, s.size, *parts, links=links)
