"""Teaching the tokenizer from a treebank's own text."""

from __future__ import annotations

import dataclasses
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Longs, in_lists
from pytreerae.models.parser.characters import MARGIN
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.features import Text, single_spaced
from pytreerae.models.parser.tokenizer import (
    TOKEN,
    WORD,
    Tokenizer,
    tokenizer_specs,
)
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, starting_values
from pytreerae.nn.softmax import softmax
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.tree import Tree
from pytreerae.training.batching import Scaling
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Plan, fit
from pytreerae.training.run import Run

# Bits of a token's first character, beside what starts there.
_STARTS, _EXPANDS, _MAY_EXPAND, _OPENS_SENTENCE = 3, 4, 8, 16
_RATE, _BATCH_SIZE = 0.15, 32
_SCALING = Scaling(256, 400, batches_a_rank=4)
_FEWEST_BITS, _MOST_BITS = 12, 17  # of a row in the largest table, which grows with the text
_SURE = 0.995  # most places are, and their updates would be nearly all the work
STOPS = (".", "?", "!")


class _Line(NamedTuple):
    text: str
    marks: bytes  # one for each character


def train_tokenizer(
    trees: Sequence[Tree], config: ParserConfig, run: Run, data: dict[str, str]
) -> Tokenizer:
    expansions = _expansions(trees)
    sentences = [line for tree in trees if (line := _marked(tree, expansions)).text]
    lines = sentences + _retyped(sentences, config)
    characters = sum(len(line.text) for line in sentences)
    specs = tokenizer_specs(min(_MOST_BITS, max(_FEWEST_BITS, characters.bit_length())), _RATE)
    random = np.random.default_rng(config.seed)
    seams = np.unique(np.concatenate([_seams(*_joined(part)) for part in in_lists(lines, 1024)]))
    tokenizer = Tokenizer(Parameters(specs, starting_values(specs, random)), seams, expansions)

    def load(examples: Longs, work: Workspace) -> dict[str, tuple[Array, Array]]:
        text, marks = _joined([lines[number] for number in examples.tolist()])
        gaps = text.open_gaps(seams)
        starts = np.flatnonzero(marks & _STARTS == TOKEN)
        ends, own = text.ends_of(starts), marks[starts]
        tokens, may_expand = text.of_tokens(starts, ends), own & _MAY_EXPAND > 0
        goes_on = np.flatnonzero(starts[1:] - ends[:-1] < MARGIN)
        return {
            "gaps": (text.of_gaps(gaps), marks[gaps] & _STARTS),
            "expands": (tokens[:, may_expand], own[may_expand] & _EXPANDS > 0),
            "ends": (tokens[:, goes_on], own[goes_on + 1] & _OPENS_SENTENCE > 0),
        }

    def loss(tape: Tape, batch: dict[str, tuple[Array, Array]]) -> float:
        total, trial = 0.0, Tape(tape.work.part("trial"))
        for name, (features, targets) in batch.items():
            shares = softmax(tokenizer.logits(trial, name, features).unpadded)
            unsure = shares[np.arange(len(targets)), targets.astype(int)] < _SURE
            total += cross_entropy(
                tokenizer.logits(tape, name, features[:, unsure]), targets[unsure]
            )
        return total

    lengths = np.array([line.text.count(" ") + 1 for line in lines])
    objective = Objective(tokenizer.parameters, lengths, loss, load).shard(run.group)
    own = dataclasses.replace(
        config, epochs=config.tokenizer_epochs, batch_size=_BATCH_SIZE, patience=0
    )
    fit(objective, Plan(own, data=data, cooldown=0.5, scaling=_SCALING), run)
    return tokenizer


def _joined(lines: list[_Line]) -> tuple[Text, Array]:
    marks = bytes(MARGIN).join([b"", *(line.marks for line in lines), b""])
    return Text([line.text for line in lines]), np.frombuffer(marks, np.uint8)


def _seams(text: Text, marks: Array) -> Longs:
    cuts = text.gaps[marks[text.gaps] > 0]
    return text.contexts(cuts[text.is_cased[cuts - 1] & text.is_cased[cuts]])


def _expansions(trees: Sequence[Tree]) -> dict[str, list[str]]:
    counts = Counter(
        (token.lower(), *(word.lower() for word in tree.words[first - 1 : last]))
        for tree in trees
        for first, last, token in tree.multiwords
        if token != "".join(tree.words[first - 1 : last])
    )
    return {token: words for (token, *words), _ in reversed(counts.most_common())}


def _marked(tree: Tree, expansions: dict[str, list[str]]) -> _Line:
    """A word with a space in it is taught as several tokens."""
    text, marks = "", bytearray()
    for token, words, space_after in tree._tokens():
        if not (token := single_spaced(token)):
            continue
        own = bytearray(
            b"\0".join(bytes([TOKEN]) + bytes(len(part) - 1) for part in token.split(" "))
        )
        if token == "".join(words):
            for end in itertools.accumulate(map(len, words[:-1])):
                own[end] = own[end] or WORD
        elif len(words) > 1:
            own[0] |= _EXPANDS
        own[0] |= _MAY_EXPAND * (token.lower() in expansions) | _OPENS_SENTENCE * (not text)
        text, marks = text + token + " " * space_after, marks + own + bytes(space_after)
    return _Line(text := text.rstrip(" "), bytes(marks[: len(text)]))


def _retyped(sentences: list[_Line], config: ParserConfig) -> list[_Line]:
    """Each sentence with the next, as running text; and copies as people type them."""
    random = np.random.default_rng([config.seed, 1])
    pairs = zip(sentences, sentences[1:] + sentences[:1], strict=True)
    lines = [_Line(f"{a.text} {b.text}", a.marks + b"\0" + b.marks) for a, b in pairs]
    for (text, marks), draw in zip(sentences, random.random(len(sentences)), strict=True):
        if draw < 2 * config.retyped:
            if (
                len(text) > 1
                and text.endswith(STOPS)
                and marks[-1] & _STARTS
                and random.random() < 0.5
            ):
                text = text[:-1].rstrip(" ")
            typed = text.upper() if random.random() < 0.25 else text.lower()
            lines += [_Line(typed, marks[: len(text)])] if len(typed) == len(text) else []
    return lines
