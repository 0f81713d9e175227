"""Teaching the tokenizer from a treebank's own text."""

from __future__ import annotations

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, Longs, in_lists
from pytreerae.models.parser.characters import describe
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.spacing import single_spaced
from pytreerae.models.parser.tokenizer import (
    TOKEN,
    WORD,
    Tokenizer,
    cut_words,
    table_rows,
    tokenizer_specs,
)
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, starting_values
from pytreerae.nn.softmax import softmax
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.tree import Tree
from pytreerae.training.batching import Scaling
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Plan, fit
from pytreerae.training.run import Run

STOPS = (".", "?", "!")

# The bits of a character's mark: what starts there, and more about a token that does.
_STARTS = 0b11
_EXPANDS = 1 << 2
_MAY_EXPAND = 1 << 3
_OPENS_SENTENCE = 1 << 4

_RATE = 0.15
_BATCH_SIZE = 32
_SCALING = Scaling(256, 400, batches_a_rank=4)
# Of a row's number in the largest table, which grows with the text.
_FEWEST_BITS = 12
_MOST_BITS = 17
_SURE = 0.995  # most places are, and their updates would be nearly all the work
_CONTEXT_FEATURE = 7  # the place of `gap_context` among a gap's features


class _Line(NamedTuple):
    text: str
    marks: bytes  # one for each character


class _Examples(NamedTuple):
    """Of one classifier."""

    features: Array  # a row for each
    targets: Array


def train_tokenizer(
    trees: Sequence[Tree], config: ParserConfig, run: Run, data: dict[str, str]
) -> Tokenizer:
    """Learns to cut text as a treebank does.

    Args:
        trees: The whole treebank, on every rank.
        config: The parser's settings.
        run: The threads, ranks and checkpoint.
        data: Digests of the inputs, which a checkpoint must match.

    Returns:
        The trained tokenizer.
    """
    group = run.group
    local_trees = list(trees[group.rank :: group.size])
    with_multiwords = group.interleave([tree if tree.multiwords else None for tree in local_trees])
    expansions = _expansions(filter(None, with_multiwords))
    marked = group.interleave([_marked(tree, expansions) for tree in local_trees])
    sentences = [line for line in marked if line.text]
    lines = sentences + _in_pairs(sentences) + _retyped(sentences, config)
    seams = np.unique(np.concatenate([_seams(part) for part in in_lists(lines, 1024)]))

    characters = sum(len(line.text) for line in sentences)
    bits = min(_MOST_BITS, max(_FEWEST_BITS, characters.bit_length()))
    specs = tokenizer_specs(bits, _RATE)
    parameters = Parameters(specs, starting_values(specs, np.random.default_rng(config.seed)))

    def load(numbers: Longs, work: Workspace) -> dict[str, _Examples]:
        return _examples([lines[number] for number in numbers.tolist()], seams)

    def loss(tape: Tape, batch: dict[str, _Examples]) -> float:
        return _loss(tape, parameters, batch)

    lengths = np.array([line.text.count(" ") + 1 for line in lines])
    objective = Objective(parameters, lengths, loss, load).shard(group)
    schedule = dataclasses.replace(
        config, epochs=config.tokenizer_epochs, batch_size=_BATCH_SIZE, patience=0
    )
    fit(objective, Plan(schedule, data=data, cooldown=0.5, scaling=_SCALING), run)
    return Tokenizer(parameters, seams, expansions)


def _examples(lines: list[_Line], seams: Longs) -> dict[str, _Examples]:
    text, marks = _joined(lines)
    gaps = _core.open_gaps(text, describe, seams)
    tokens = cut_words(text, (marks & _STARTS == TOKEN).astype(np.uint8))
    features = _core.token_features(text, describe, tokens.spans)
    token_marks = marks[tokens.spans[:, 0]]
    may_expand = token_marks & _MAY_EXPAND > 0
    # The last token of a line teaches nothing about where sentences end.
    inner = np.setdiff1d(np.arange(len(features)), tokens.offsets - 1)
    return {
        "gaps": _Examples(_core.gap_features(text, describe, gaps), marks[gaps] & _STARTS),
        "expands": _Examples(features[may_expand], token_marks[may_expand] & _EXPANDS > 0),
        "ends": _Examples(features[inner], token_marks[inner + 1] & _OPENS_SENTENCE > 0),
    }


def _loss(tape: Tape, parameters: Parameters, batch: dict[str, _Examples]) -> float:
    total = 0.0
    trial = Tape(tape.work.part("trial"))
    for name, (features, targets) in batch.items():
        table = parameters.tables[name]
        rows = table_rows(features, table.count)
        shares = softmax(_logits(trial, table, rows).unpadded)
        unsure = shares[np.arange(len(targets)), targets.astype(int)] < _SURE
        total += cross_entropy(_logits(tape, table, rows[unsure]), targets[unsure])
    return total


def _logits(tape: Tape, table: _core.LookupTable, rows: Ints) -> Value:
    total = tape.embed(table, rows[:, 0])
    for ids in rows.T[1:]:
        tape.embed(table, ids, into=total)
    return total


def _joined(lines: list[_Line]) -> tuple[str, Array]:
    text = "".join(f"{line.text}\n" for line in lines)
    marks = b"".join(line.marks + b"\0" for line in lines)
    return text, np.frombuffer(marks, np.uint8)


def _seams(lines: list[_Line]) -> Longs:
    """The contexts of the cuts between two cased letters, which no other rule leaves open."""
    text, marks = _joined(lines)
    always_open = _core.open_gaps(text, describe, np.zeros(0, np.int64))
    cuts = np.setdiff1d(np.flatnonzero(marks), always_open).tolist()
    between_letters = np.array([cut for cut in cuts if text[cut - 1] not in " \n"], np.int32)
    features = _core.gap_features(text, describe, between_letters)
    return features[:, _CONTEXT_FEATURE].astype(np.int64)


def _expansions(trees: Iterable[Tree]) -> dict[str, list[str]]:
    """The commonest words of each token that is not just their sum."""
    counts = Counter(
        (token.lower(), *(word.lower() for word in tree.words[first - 1 : last]))
        for tree in trees
        for first, last, token in tree.multiwords
        if token != "".join(tree.words[first - 1 : last])
    )
    return {token: words for (token, *words), _ in reversed(counts.most_common())}


def _marked(tree: Tree, expansions: dict[str, list[str]]) -> _Line:
    text = ""
    marks = bytearray()
    for written, words, space_after in tree._tokens():
        token = single_spaced(written)
        if not token:
            continue
        token_marks = _token_marks(token, words)
        if token.lower() in expansions:
            token_marks[0] |= _MAY_EXPAND
        if not text:
            token_marks[0] |= _OPENS_SENTENCE
        text += token + " " * space_after
        marks += token_marks + bytes(space_after)
    text = text.rstrip(" ")
    return _Line(text, bytes(marks[: len(text)]))


def _token_marks(token: str, words: Sequence[str]) -> bytearray:
    """A word with a space in it is taught as several tokens."""
    parts = (bytes([TOKEN]) + bytes(len(part) - 1) for part in token.split(" "))
    marks = bytearray(b"\0".join(parts))
    if token == "".join(words):
        for end in itertools.accumulate(map(len, words[:-1])):
            marks[end] = marks[end] or WORD
    elif len(words) > 1:
        marks[0] |= _EXPANDS
    return marks


def _in_pairs(sentences: list[_Line]) -> list[_Line]:
    """Each sentence with the next, as running text."""
    pairs = zip(sentences, sentences[1:] + sentences[:1], strict=True)
    return [_Line(f"{a.text} {b.text}", a.marks + b"\0" + b.marks) for a, b in pairs]


def _retyped(sentences: list[_Line], config: ParserConfig) -> list[_Line]:
    """Copies of some, as people type them: in one case, and often without their stop."""
    random = np.random.default_rng([config.seed, 1])
    is_chosen = random.random(len(sentences)) < 2 * config.retyped
    lines = []
    for text, marks in itertools.compress(sentences, is_chosen):
        has_stop = len(text) > 1 and text.endswith(STOPS) and marks[-1] & _STARTS
        if has_stop and random.random() < 0.5:
            text = text[:-1].rstrip(" ")
        typed = text.upper() if random.random() < 0.25 else text.lower()
        if len(typed) == len(text):
            lines.append(_Line(typed, marks[: len(text)]))
    return lines
