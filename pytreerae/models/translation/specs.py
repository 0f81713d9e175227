"""The parameters of each neural kind: their shapes, and the values that they start from."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Floats, Longs
from pytreerae.models.translation.architectures import (
    POSITIONS,
    Attention,
    Windowed,
    architecture_of,
    source_model,
)
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.nn.convolution import CGM_WIDTHS, CSM_WIDTHS, ICGM_WIDTHS, filter_start
from pytreerae.nn.parameters import Spec, Specs, Start, starting_values
from pytreerae.nn.softmax import Classes

# The tables that learn at the embeddings' rate.
_EMBEDDINGS = ("E", "I", "P_s", "P_t", "labels")

_FILTERS = {"csm": CSM_WIDTHS, "cgm": CGM_WIDTHS, "icgm": ICGM_WIDTHS}
_RECURRENT = ("H", "G")
_EMBEDDING_SCALE = 0.1
_POSITION_SCALE, _POSITION_FREQUENCY = 0.6, 0.3


@dataclass(frozen=True)
class Sizes:
    source_words: int
    target_words: int
    labels: int  # 0 if the model has none


def classes_of(config: TranslationConfig, sizes: Sizes) -> Classes:
    words = sizes.target_words
    return Classes(words, words if config.softmax == "full" else min(words, config.frequent_words))


def specs_of(config: TranslationConfig, sizes: Sizes) -> Specs:
    rows, architecture = classes_of(config, sizes).rows, architecture_of(config)
    tables, matrices = {"O": rows, "B": 1}, []
    if sizes.labels:
        tables["labels"] = sizes.labels + 1
    if config.reads_source:
        tables["E"] = sizes.source_words
    if architecture is Windowed:
        matrices += [f"C_{back}" for back in range(1, config.context + 1)]
    else:
        tables["I"] = sizes.target_words
        matrices.append("H")
    if architecture is Attention:
        tables |= {"P_s": POSITIONS, "P_t": POSITIONS, "A_bias": 1}
        matrices += "A_before A_0 A_after G Q_1 Q_2".split()
    elif source_model(config) == "csm":
        tables["csm"] = sum(CSM_WIDTHS)
        matrices.append("S")
    elif source_model(config) == "cgm":
        tables |= {"cgm": sum(CGM_WIDTHS), "icgm": sum(ICGM_WIDTHS), "T_bias": 1}
        matrices += ["T", "S"]
    size = config.hidden

    def spec(name: str, *shape: int) -> Spec:
        start = filter_start(_FILTERS[name]) if name in _FILTERS else None
        if len(shape) == 3 or name in ("O", "E", "I"):
            scale = _EMBEDDING_SCALE if name in _EMBEDDINGS else 1 / math.sqrt(size)
            start = _normal(scale * (0.5 if name in _RECURRENT else 1))
        rate = config.embedding_rate if name in _EMBEDDINGS else config.learning_rate
        return Spec(shape, start, rate, config.initial_squares)

    specs = {name: spec(name, count, size) for name, count in tables.items()}
    specs |= {name: spec(name, 1, size, size) for name in matrices}
    for name in _RECURRENT:
        if name in specs and config.recurrence == "gated":
            specs |= {matrix: spec(matrix, 1, 3 * size, size) for matrix in (name, f"{name}_in")}
            specs[f"{name}_in_bias"] = spec(f"{name}_in_bias", 1, 3 * size)
    return specs | {"O_bias": spec("O_bias", 1, rows)}


def _normal(scale: float) -> Start:
    return lambda random, shape: random.standard_normal(shape) * scale


def initial_values(
    config: TranslationConfig, sizes: Sizes, target_counts: Longs
) -> dict[str, Floats]:
    random, size = np.random.default_rng(config.seed), config.hidden
    values = starting_values(specs_of(config, sizes), random)
    if "P_s" in values:
        # Waves of many lengths make near positions match, so attention starts on the diagonal.
        frequencies = random.normal(0, _POSITION_FREQUENCY, size)
        angles = np.arange(POSITIONS)[:, None] * frequencies + random.uniform(0, 2 * np.pi, size)
        values["P_s"][:] = values["P_t"][:] = _POSITION_SCALE * np.cos(angles)

    # The output starts as the words' frequencies.
    classes = classes_of(config, sizes)
    counts = np.ones(classes.rows)
    counts[classes.shared :][: classes.words] += target_counts
    counts[: classes.shared] = counts[classes.first_level :].reshape(-1, classes.size).sum(axis=1)
    values["O_bias"][0] = np.log(counts)
    return values
