"""Writing and scoring sentences with a stored adapter."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Longs, runs_within
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.lazy import cached_property
from pytreerae.models.t5.adapter import AdaptedNetwork, AdapterConfig, merged_network
from pytreerae.models.t5.architecture import END
from pytreerae.models.t5.base import Base
from pytreerae.models.t5.prompts import Prompt, Sources
from pytreerae.models.t5.rules import DEFAULT_RULES, Referee, Rules
from pytreerae.models.t5.scoring import (
    TEXTS_AT_ONCE,
    shared_log_probabilities,
)
from pytreerae.models.t5.search import RuledSteps, Steps
from pytreerae.models.t5.streams import map_batches
from pytreerae.nn.beam import beam_search
from pytreerae.nn.tape import Tape

BASE_VARIABLE = "PYTREERAE_T5"  # names a folder that holds the base, in place of the hub
# These bound the memory of a batch: its logits, and the keys and values that it keeps.
_ROWS_AT_ONCE = 112
_KEPT_AT_ONCE = 2048
_LEAST_CHOICES = 8  # for each hypothesis, since the rules may forbid some
_SPARE_TOKENS = 12  # that a sentence may have beyond its prompt's
_USUAL_SHARE = 0.3  # of the most tokens that it may have


class Candidate(NamedTuple):
    """A sentence that the search found."""

    text: str
    log_probability: float  # natural, of all its tokens
    tokens: int  # counting the end
    penalty: float  # what the rules charged


class PromptedDecoder:
    """T5 with a stored adapter. The base is fetched on first need. Threads may share one.

    Args:
        adapter: What `train_adapter` made.

    Attributes:
        vector_size: The numbers in a prompt's vector.

    Raises:
        KeyError: If a setting is missing.
        ValueError: If one is out of range.
    """

    def __init__(self, adapter: ModelFile) -> None:
        AdapterConfig.stored(adapter.settings["config"])
        self._adapter = adapter
        self._base_name = str(adapter.settings["base"])
        self._checksum = str(adapter.settings["base_checksum"])
        self.vector_size = int(adapter.settings["vector_size"])

    @cached_property
    def base(self) -> Base:
        """The pretrained model. Raises InputError if it cannot be had, or is another."""
        base = open_base(self._base_name)
        if base.checksum != self._checksum:
            raise InputError(
                os.environ.get(BASE_VARIABLE) or self._base_name,
                None,
                f"its weights are not those that the writer was trained on (checksum "
                f"{base.checksum[:12]}, not {self._checksum[:12]}); set {BASE_VARIABLE} to a "
                f"folder that holds that release of {self._base_name}",
            )
        return base

    def write(
        self,
        prompts: Sequence[Prompt],
        width: int = 8,
        rules: Rules | Sequence[Rules] | None = None,
    ) -> list[list[Candidate]]:
        """Searches for sentences. Those of one prompt do not depend on the others.

        Args:
            prompts: What to write about.
            width: That of the beam.
            rules: For all prompts, or for each. By default, those of its kind.

        Returns:
            Up to `width` distinct sentences for each prompt. The best is first, by log-probability
            less penalty, for each token.

        Raises:
            InputError: If the base cannot be had.
            UsageError: If a vector has the wrong size.
        """
        if not prompts:
            return []
        all_rules = _rules_of(prompts, rules)
        adapted = self._adapted
        sources = self._sources(prompts)
        lengths = np.diff(sources.starts)
        order = np.argsort(-lengths, kind="stable")  # so the first batch makes room for all
        sizes = width * np.maximum(lengths[order], _KEPT_AT_ONCE // _ROWS_AT_ONCE)

        def search(tape: Tape, batch: Longs) -> list[list[Candidate]]:
            referees = [Referee(prompts[number], all_rules[number]) for number in batch.tolist()]
            return _search(adapted, tape, sources.take(batch), referees, width)

        batches = [order[run] for run in runs_within(sizes, _KEPT_AT_ONCE)]
        found = list(itertools.chain.from_iterable(map_batches(search, batches)))
        return [found[place] for place in np.argsort(order).tolist()]

    def score_unprompted(self, groups: Sequence[Sequence[str]]) -> list[Array]:
        """How likely texts are when the decoder is told nothing, which shows if they make sense.

        Args:
            groups: Each has at least one text. It is fastest if those begin alike.

        Returns:
            For each group, the natural log-probability of each text.

        Raises:
            InputError: If the base cannot be had.
        """
        if not groups:
            return []
        adapted = self._adapted
        blank = Prompt(np.zeros(self.vector_size, np.float32), [], [], "centre")
        targets = [[tuple(self.base.spelling.of_text(text)) for text in texts] for texts in groups]

        def score(tape: Tape, run: slice) -> list[Array]:
            memory = adapted.encode(tape, self._sources([blank] * len(targets[run])))
            return shared_log_probabilities(adapted.network, tape, memory, targets[run])

        sizes = np.array(list(map(len, groups)), np.int64)
        batches = map_batches(score, runs_within(sizes, TEXTS_AT_ONCE))
        return list(itertools.chain.from_iterable(batches))

    @cached_property
    def _adapted(self) -> AdaptedNetwork:
        base = self.base
        with refusing_damage("the writer's adapter"):
            return merged_network(base, self._adapter)

    def _sources(self, prompts: Sequence[Prompt]) -> Sources:
        for prompt in prompts:
            if np.shape(prompt.vector) != (self.vector_size,):
                raise UsageError(f"this writer reads vectors of {self.vector_size} numbers")
        return Sources.of(prompts, self.base.spelling)


def open_base(name: str) -> Base:
    """The T5 of that name, or the one in the folder that `BASE_VARIABLE` names.

    Raises:
        InputError: If it cannot be had. The message gives the remedy.
    """
    try:
        return Base.open(os.environ.get(BASE_VARIABLE) or name)
    except InputError as error:
        cause = (
            f"{error.cause}. Writing and paraphrasing need {name}, whose folder "
            f"{BASE_VARIABLE} may name; encoding, search and exact decoding work without it"
        )
        raise InputError(error.path, None, cause) from None


def _rules_of(prompts: Sequence[Prompt], rules: Rules | Sequence[Rules] | None) -> Sequence[Rules]:
    if rules is None:
        return [DEFAULT_RULES[prompt.kind] for prompt in prompts]
    return [rules] * len(prompts) if isinstance(rules, Rules) else rules


def _search(
    adapted: AdaptedNetwork, tape: Tape, sources: Sources, referees: list[Referee], width: int
) -> list[list[Candidate]]:
    spelling = adapted.network.base.spelling
    lengths = np.diff(sources.starts)
    steps = Steps(
        adapted.network,
        tape,
        adapted.encode(tape, sources),
        limits=lengths + lengths // 2 + _SPARE_TOKENS,
        choices=max(width, _LEAST_CHOICES),
        also=_tokens_by_source(sources),
        usual_share=_USUAL_SHARE,
    )
    ruled = RuledSteps(steps, referees, spelling.tokens, width)
    found: list[list[Candidate]] = [[] for _ in referees]
    for finished in beam_search(ruled, width):
        for problem, tokens, score in zip(*(part.tolist() for part in finished), strict=True):
            log_probability = ruled.log_probabilities[(problem, *tokens)]
            candidate = Candidate(
                text=spelling.text(tokens),
                log_probability=log_probability,
                tokens=len(tokens),
                penalty=log_probability - score,
            )
            found[problem].append(candidate)
    return [_distinct_best_first(candidates) for candidates in found]


def _tokens_by_source(sources: Sources) -> Array:
    """A row for each, filled up with the end."""
    lengths = np.diff(sources.starts)
    rows = np.full((len(lengths), lengths.max()), END)
    rows[np.arange(lengths.max()) < lengths[:, None]] = sources.tokens
    return rows


def _distinct_best_first(candidates: list[Candidate]) -> list[Candidate]:
    """Other tokens may spell the same text."""
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda c: (c.penalty - c.log_probability) / c.tokens):
        best.setdefault(candidate.text, candidate)
    return list(best.values())
