"""Where each vector came from, as far as its numbers show, and the sentence that it holds."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, nonzero_rows, unit_rows
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.distilled.strangers import are_strangers
from pytreerae.models.form.code import Reading
from pytreerae.models.form.damage import is_blurred_message, rounding_steps, share_on_levels
from pytreerae.models.form.transcript import Recovered
from pytreerae.tasks.semantic.vectors import SemanticEncoder
from pytreerae.text.corpus import columns_of, corpus_of
from pytreerae.text.counted_warnings import ignoring_warnings
from pytreerae.text.decoded import Decoded
from pytreerae.text.normalise import Normaliser
from pytreerae.text.sentences import Parse, Sentences, is_too_long

# Between a vector's meaning and that of the sentence in its form, beyond what rounding explains.
_SAME_MEANING = 0.05
_BLENDED_MEANING = 0.2  # rounding to four bits a number moves a meaning less
_UNMIXED_NOISE = 0.03  # of a form, beyond the rounding that shows; a blend adds more
_MOSTLY_ON_LEVELS = 0.8
# Another tool's numbers are about as large in the form's place as elsewhere. Ours are far smaller.
_LOUD_SHARE = 0.7
_LOUD_AMPLITUDE = 1.2  # a form of one sentence has 0.58
_normalised = Normaliser()


class Origin(enum.Enum):
    """What made a vector."""

    BLANK = enum.auto()  # zeros
    SENTENCE = enum.auto()  # this model, from the sentence that it holds
    RELATIVE = enum.auto()  # a model with this form and another meaning, such as its parent
    DAMAGED = enum.auto()  # one sentence, whose form storage has made unreadable
    FOREIGN = enum.auto()  # another semantic model, from a sentence
    STRAY = enum.auto()  # nothing like this model, as with another tool's vector or a random one
    POINT = enum.auto()  # no sentence, as with a blend; or it is a meaning alone


class Examined(NamedTuple):
    """Each vector's origin, and by row, the sentences of the forms that can be read."""

    origins: list[Origin]
    sentences: dict[int, Decoded]


def examine(encoder: SemanticEncoder, vectors: Array, parse: Parse | None) -> Examined:
    """The form of one sentence can outlast a blend, so a POINT too may have a sentence."""
    origins = [Origin.POINT if is_used else Origin.BLANK for is_used in nonzero_rows(vectors)]
    meanings = encoder.meanings_in(vectors)
    if vectors.shape[1] <= encoder.meaning_size:
        for row in _strange_rows(encoder, meanings):
            origins[row] = Origin.STRAY
        return Examined(origins, {})
    forms = encoder.forms_in(vectors)
    readings = with_trees(encoder.form.decode(forms), parse)

    trees = [reading.sentence.tree for reading in readings.values()]
    texts = [tree.text for tree in trees]
    with ignoring_warnings():  # they were given when these sentences were encoded
        held = Sentences(texts=texts, trees=columns_of(trees), parse=parse)
        expected = encoder.meaning.encode(held)
    gaps = _fixed_parts(encoder, expected) - _fixed_parts(encoder, meanings[list(readings)])
    distances = np.linalg.norm(gaps, axis=1).tolist()
    sentences = {}
    for (row, reading), distance in zip(readings.items(), distances, strict=True):
        method = "exact" if reading.sentence.has_text else "cut"
        sentences[row] = Decoded(reading.sentence.tree, distance, method)
        origins[row] = _origin_of_read(encoder, reading, meanings[row], distance)

    unread = [
        row for row, origin in enumerate(origins) if origin is Origin.POINT and row not in readings
    ]
    unread_origins = _origins_of_unread(encoder, meanings[unread], forms[unread])
    for row, origin in zip(unread, unread_origins, strict=True):
        origins[row] = origin
    return Examined(origins, sentences)


def with_trees(readings: dict[int, Reading], parse: Parse | None) -> dict[int, Reading]:
    """The same, with a new parse of each whole text whose form had no room for its tree."""
    texts = {
        row: reading.sentence.tree.text
        for row, reading in readings.items()
        if reading.sentence.has_text and not reading.sentence.has_edges
    }
    texts = {row: text for row, text in texts.items() if not is_too_long(text)}
    if not (texts and parse):
        return readings
    trees = corpus_of(parse(list(texts.values())))
    return readings | {
        row: Reading(Recovered(tree, has_text=True, has_edges=False), readings[row].noise)
        for (row, text), tree in zip(texts.items(), trees, strict=True)
        if tree.text == text
    }


def _strange_rows(encoder: SemanticEncoder, meanings: Floats) -> list[int]:
    """With no form, only a dense part can show that a vector is another tool's."""
    if not isinstance(encoder.meaning, DistilledEncoder):
        return []
    network = encoder.meaning.network
    is_strange = are_strangers(network, meanings[:, : network.config.dense_size])
    return list(np.flatnonzero(is_strange).tolist())


def _fixed_parts(encoder: SemanticEncoder, meanings: Floats) -> Floats:
    """Without a dense part, which the teacher may have made, or the model before it was adapted."""
    first = encoder.parts[0]
    return unit_rows(meanings[:, first.size :]) if first.name == "dense" else meanings


def _origin_of_read(
    encoder: SemanticEncoder, reading: Reading, meaning: Floats, distance: float
) -> Origin:
    """`distance` is from the vector's meaning to that of the sentence that was read."""
    if distance <= _SAME_MEANING or not reading.sentence.has_edges:
        return Origin.SENTENCE  # without its edges, a sentence's meaning cannot be made again
    (step,) = rounding_steps(meaning[None])
    error = step / math.sqrt(12)  # the root mean square that rounding adds to each number
    if distance <= _SAME_MEANING + 2 * error * math.sqrt(len(meaning)):
        return Origin.SENTENCE
    if reading.noise <= _UNMIXED_NOISE + 2.5 * error / encoder.amplitude:
        # The meaning of respelled text came from another parse than the one that the form holds.
        text = reading.sentence.tree.text
        return Origin.RELATIVE if _normalised(text) == text else Origin.SENTENCE
    return Origin.SENTENCE if distance <= _BLENDED_MEANING else Origin.POINT


def _origins_of_unread(encoder: SemanticEncoder, meanings: Floats, forms: Floats) -> list[Origin]:
    if not len(forms):
        return []
    amplitudes = np.sqrt(np.square(forms, dtype=np.float64).mean(axis=1))
    meaning_amplitude = 1 / math.sqrt(encoder.meaning_size) / encoder.amplitude
    is_loud = amplitudes > max(_LOUD_AMPLITUDE, _LOUD_SHARE * meaning_amplitude)
    steps = rounding_steps(meanings) / encoder.amplitude
    on_levels = share_on_levels(forms, steps)
    is_damaged = is_blurred_message(forms, steps) | (on_levels >= _MOSTLY_ON_LEVELS)

    origins = np.full(len(forms), Origin.POINT, object)
    origins[is_damaged] = Origin.DAMAGED
    origins[on_levels == 1] = Origin.FOREIGN  # a clean message, with another key
    origins[is_loud & ~is_damaged] = Origin.STRAY
    return list(origins)
