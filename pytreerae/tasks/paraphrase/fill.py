"""Words for the open nodes of a user's tree, chosen by the fluency model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import offsets_of
from pytreerae.nn.fluency import Fluency
from pytreerae.nn.lattice import Lattices, best_choices
from pytreerae.tasks.paraphrase.edits.drafts import Draft
from pytreerae.tasks.paraphrase.edits.edit import NewWord
from pytreerae.tasks.paraphrase.knowledge import Knowledge

_TRIED_WORDS = 100  # the commonest that take a node's tag


def fill_open_nodes(drafts: Sequence[Draft], known: Knowledge) -> None:
    """Gives a word to each open node that can have one."""
    if not drafts:
        return
    nodes = [(d, key, word) for d in drafts for key, word in zip(d.keys, d.words, strict=True)]
    options = [options_for(draft.source.node(key), known) or [word] for draft, key, word in nodes]
    words = [word for option in options for word in option]
    widths = np.array([len(option) for option in options])
    chosen = offsets_of(widths)[:-1]
    if known.fluency:
        classes = Fluency.classes(upos for draft in drafts for upos in draft.upos).repeat(widths)
        lengths, ids = np.array([len(draft.keys) for draft in drafts]), known.vocabulary.ids(words)
        lattices = Lattices(lengths, widths, ids, classes, np.zeros(len(words)))
        chosen = best_choices(known.fluency, lattices)[0]
    for (draft, key, word), choice in zip(nodes, chosen.tolist(), strict=True):
        if words[choice] != word:
            added, index = draft.source.added, key - draft.source.size
            added[index] = added[index]._replace(form=words[choice])


def options_for(node: NewWord, known: Knowledge) -> list[str]:
    """The words that may fill an open node. One that is not open has none."""
    if node.form or node.choices or known.tags is None:
        return list(node.choices)
    among = known.tags.words(node.upos, node.tag)[:_TRIED_WORDS]
    return [known.vocabulary._forms[word] for word in among.tolist()]
