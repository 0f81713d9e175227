"""Learning what the search needs, from a corpus and from line-aligned paraphrases."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from pytreerae.arrays import Longs
from pytreerae.errors import warn
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.model import Model, Row
from pytreerae.models.translation.train import train_model
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.pairs import Decomposer, train_pair_network, untrained_pair_network
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.difference import edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import draft_of
from pytreerae.tasks.paraphrase.edits.outlines import Outlines
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.close_pairs import aligned_pairs, closeness
from pytreerae.tasks.paraphrase.learned.from_contexts import wordings_from_contexts
from pytreerae.tasks.paraphrase.learned.from_pairs import wordings_from_pairs
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.learned.text import Text
from pytreerae.tasks.paraphrase.learned.word_tags import WordTags
from pytreerae.tasks.paraphrase.learned.wordings import Wordings
from pytreerae.tasks.paraphrase.propose import VOUCHERS
from pytreerae.text.corpus import Columns, corpus_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import word_ids
from pytreerae.training.run import Run

# Of a larger corpus, an even sample is read, so that memory does not grow with it.
MOST_WORDS_READ = 4_000_000
# Looser pairs still show how one phrase is reworded; only close ones teach whole sentences.
_RELATED, _CLOSE = 0.45, 0.6
_REWRITER_EXAMPLES = 50_000
_REWRITER = {
    "split_sides": False,
    "ranks": 1,
    "spares": 0,
    "marks": False,
    "max_slots": 24,
    "train_embeddings": False,
    "learning_rate": 0.02,
    "encoder_rate": 0.02,
}
_RESCORER = {"text": "tokenised", "lowercase": True}
_HIDDEN = 128
_FEWEST_RESCORER_PAIRS = 200
_VOUCHING_PAIRS, _VOUCHING_SHARE, _VOUCHING_COUNT = 2000, 0.1, 10


def learn(
    main: TreeNetwork,
    columns: Columns,
    bank: TreeBank,
    paraphrases: list[Columns],
    run: Run,
    data: dict[str, str],
) -> tuple[Knowledge, dict[str, Any]]:
    """Sentence n of each of the `paraphrases` may say the same. Also returns a record."""
    known, table = Knowledge.unlearned(main), main.values["L"]
    vocabulary = known.vocabulary
    assert known.meaning
    known.fluency = Fluency.learn(columns, vocabulary)
    known.tags = WordTags.learn(columns, vocabulary)
    known.habits = Habits.learn(columns, vocabulary, table)
    known.outlines = Outlines.learn(corpus_of(bank.trees))

    paired = Columns.concatenate(paraphrases)
    pairs = aligned_pairs(len(paraphrases), len(paired.lengths) // max(1, len(paraphrases)))
    words = Sequences(word_ids(paired, vocabulary), paired.offsets)
    scores = closeness(known.meaning, words, pairs)
    related, close = pairs[scores >= _RELATED], pairs[scores >= _CLOSE]
    if len(pairs) and not len(close):
        warn(
            "no two of the paraphrases are close enough to learn from; are the files line-aligned?"
        )
    elif len(pairs):
        run.say(f"{len(close):,} of {len(pairs):,} pairs are close")

    # Contexts are far weaker evidence than pairs, and serve only where those are few.
    are_few = 5 * len(related) < len(columns.lengths)
    wordings = wordings_from_contexts(Text(columns, vocabulary), table) if are_few else {}
    known.wordings = Wordings(
        wordings | wordings_from_pairs(Text(paired, vocabulary), related, table)
    )
    both_ways = np.concatenate([close, close[:, ::-1]])
    known.vouched = _vouched_edits(known, paired, both_ways)
    known.rewriter = _train_rewriter(main, columns, paired, both_ways, run.stage("rewriter"), data)
    if len(close) >= _FEWEST_RESCORER_PAIRS:
        known.rescorer = _train_rescorer(paired, both_ways, main.config, run.stage("rescorer"))
    return known, {
        "pairs": len(pairs),
        "close_pairs": len(close),
        "wordings": len(known.wordings.table),
    }


def _vouched_edits(known: Knowledge, columns: Columns, pairs: Longs) -> frozenset[str]:
    """The edits that often bring a sentence nearer to its paraphrase."""
    corpus, tried, helped = corpus_of(columns), Counter[str](), Counter[str]()
    for first, second in pairs[:: len(pairs) // _VOUCHING_PAIRS + 1].tolist():
        source = Sentence(corpus[first], known.language, known.habits)
        partner = [word.lower() for word in corpus[second].words]
        for edit in known.language.edits(source):
            if edit.name in VOUCHERS.values() and (draft := draft_of(source, [edit])):
                tried[edit.name] += 1
                distance = edit_distance(partner, [word.lower() for word in draft.words])
                helped[edit.name] += distance < edit_distance(partner, source.lower)
    return frozenset(
        n for n in tried if helped[n] >= max(_VOUCHING_COUNT, _VOUCHING_SHARE * tried[n])
    )


def _train_rewriter(
    main: TreeNetwork,
    columns: Columns,
    paired: Columns,
    pairs: Longs,
    run: Run,
    data: dict[str, str],
) -> Decomposer:
    """Blind to side and rank. Where pairs are few, sentences paired with themselves fill in."""
    config = main.config
    own = np.random.default_rng(config.seed).permutation(np.flatnonzero(columns.lengths))
    columns = Columns.concatenate(
        [paired, columns.take(own[: max(0, _REWRITER_EXAMPLES - len(pairs))])]
    )
    own = np.arange(len(paired.lengths), len(columns.lengths))
    sizes = {
        "hidden": min(config.hidden, _HIDDEN),
        "epochs": min(config.epochs, 2 if len(pairs) else 1),
    }
    network = untrained_pair_network(main, columns, **_REWRITER, **sizes)
    pairs = np.concatenate([pairs, np.stack([own, own], axis=1)])
    return train_pair_network(network, columns, pairs, run, data)


def _train_rescorer(columns: Columns, pairs: Longs, config: TreeConfig, run: Run) -> Model:
    offsets = columns.offsets.tolist()
    lines = {
        s: " ".join(columns.forms[offsets[s] : offsets[s + 1]]) for s in np.unique(pairs).tolist()
    }
    rows = [Row(lines[source], lines[target]) for source, target in pairs.tolist()]
    settings: dict[str, Any] = {
        "hidden": min(config.hidden, _HIDDEN),
        "epochs": config.epochs,
        "seed": config.seed,
    }
    settings |= _RESCORER
    return train_model(TranslationConfig.of(settings, "attention"), rows, None, run)[0]
