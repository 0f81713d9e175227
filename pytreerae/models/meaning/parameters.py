"""The meaning network's parameters, and how each starts. network.py has their equations."""

from __future__ import annotations

import math

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.meaning.lexicon import KINDS, Lexicon
from pytreerae.nn.parameters import Shape, Spec, Specs, Start

_HALF_WEIGHT_FREQUENCY = 5e-4  # at the start (Arora, Liang and Ma 2017)


def meaning_specs(config: MeaningConfig, lexicon: Lexicon) -> Specs:
    """The first row of each table by word is shared by all the words that have no other."""
    counts = lexicon.vocabulary.counts
    words = 1 + min(config.trained_words, int(np.count_nonzero(counts[1:])))
    relations = 1 + len(lexicon.relations)
    bag = config.bag_size
    structure = config.structure_size
    rate = config.learning_rate

    def by_rarity(power: float) -> Start:
        frequencies = np.append(0, counts[1:words] / counts.sum())
        return lambda *_: -power * np.log1p(frequencies / _HALF_WEIGHT_FREQUENCY)[:, None]

    specs = {
        "P": Spec((1, bag, config.word_size), _rotation),
        "L": Spec((words, bag), _word_rows, config.embedding_rate),
        "G": Spec((config.ngram_rows, bag), _normal(length=1.2), config.embedding_rate),
        "U": Spec((1, structure, bag), _normal(length=math.sqrt(bag / structure)), rate / 4),
        "V": Spec((1, structure, bag), _normal(length=math.sqrt(bag)), rate),
        "V_bias": Spec((1, structure), None, rate),
        "F_arc": Spec((relations, structure), _ones, rate),
        "F_role": Spec((relations, structure), _signs, rate),
    }
    for name, power in (("A", 1.0), ("B", 0.5)):
        specs[name] = Spec((words, 1), by_rarity(power), rate)
        specs[f"{name}_kind"] = Spec((KINDS, 1), None, rate)
        specs[f"{name}_relation"] = Spec((relations, 1), None, rate)
    return specs


def _normal(length: float) -> Start:
    """Random rows of about that length."""

    def start(random: np.random.Generator, shape: Shape) -> Array:
        return np.asarray(random.standard_normal(shape, np.float32) * (length / shape[-1] ** 0.5))

    return start


def _word_rows(random: np.random.Generator, shape: Shape) -> Array:
    rows = _normal(length=0.5)(random, shape)
    rows[0] *= 0
    return rows


def _rotation(random: np.random.Generator, shape: Shape) -> Array:
    matrix = random.standard_normal(shape, np.float32)
    _core.orthonormalise(matrix)
    return matrix


def _ones(_: np.random.Generator, shape: Shape) -> Array:
    return np.ones(shape)


def _signs(random: np.random.Generator, shape: Shape) -> Array:
    return random.choice([-0.7, 0.7], shape)
