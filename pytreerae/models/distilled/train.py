"""Training the dense part. The loss of a text is one less its cosine to the teacher's vector."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, Mask, row_dots, unit_rows
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.dense import dense_part
from pytreerae.models.distilled.features import Reader
from pytreerae.models.distilled.labels import label
from pytreerae.models.distilled.lessons import LessonBatch, Lessons
from pytreerae.models.distilled.network import DistilledNetwork, distilled_file
from pytreerae.models.distilled.parameters import dense_specs
from pytreerae.models.distilled.pieces import GOES_ON, Pieces
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.nn.losses import squared_distance
from pytreerae.nn.parameters import Parameters, starting_values
from pytreerae.nn.tape import Tape
from pytreerae.text.corpus import Columns
from pytreerae.training.batching import fitting_batch_size
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.run import Run

_MOST_BATCH = 128
_MEAN_REMOVED = 0.9  # what all lone pieces share says only that each stands alone
_UNLIKE_PUSH = 0.3


class DevSet(NamedTuple):
    """Some texts that every rank holds, and the vector that each should get."""

    trees: Columns
    targets: Array  # of unit length, in float16


def train_distilled(
    lessons: Lessons,
    *,
    reader: Reader,
    teacher: Teacher,
    config: DistilledConfig,
    run: Run,
    start: DistilledNetwork | None = None,
    dev: DevSet | None = None,
) -> tuple[ModelFile, list[Figures]]:
    """Fits the dense part to the teacher's vectors.

    Args:
        lessons: This rank's shard of what to learn.
        reader: The pieces and relations; those of `start`, if there is one.
        teacher: It gives the first rows of a new network, and is named in the file.
        config: The settings.
        run: Threads, ranks, progress and checkpoints.
        start: A trained network to go on from.
        dev: Texts whose loss is shown after each epoch.

    Returns:
        The network's file, and the figures of each epoch.
    """
    specs = dense_specs(config, reader)
    if start:
        values = {name: start.stored.value(name) for name in specs}
    else:
        rows = first_rows(reader.pieces, teacher, run)
        values = starting_values(specs, np.random.default_rng(config.seed), E=rows)
    objective = imitation(Parameters(specs, values), lessons)
    shard = Shard(run.group, objective.lengths)

    def assess() -> Figures:
        if dev is None or not len(dev.targets):
            return {}
        network = DistilledNetwork(distilled_file(config, reader, values, teacher))
        dense = network.parts(dev.trees)[:, : config.dense_size]
        return {"dev_loss": 1 - float(row_dots(dense, dev.targets).mean())}

    of_texts, of_targets = map(shard.digest, lessons.hashes())
    data = {"training text": of_texts, "teacher or paired text": of_targets}
    if start:
        data["starting model"] = digest_of(values)
    size = config.batch_size or fitting_batch_size(shard.lengths, _MOST_BATCH)
    plan = imitation_plan(dataclasses.replace(config, batch_size=size))
    history = fit(objective, dataclasses.replace(plan, assess=assess, data=data), run)
    return distilled_file(config, reader, values, teacher), history


def imitation_plan(config: DistilledConfig) -> Plan:
    """How the dense part is trained. The settings must have a batch size."""
    return Plan(config, cooldown=0.7, warmup=0.04, is_accurate_in_bfloat16=True)


def imitation(parameters: Parameters, lessons: Lessons) -> Objective:
    """For unit vectors, half the squared distance is one less the cosine."""

    def loss(tape: Tape, loaded: LessonBatch) -> float:
        dense = dense_part(tape, parameters, loaded.batch)
        wanted = tape.input(loaded.targets, constant=True)
        return squared_distance(tape, dense, wanted, np.full(len(dense.rows), 0.5, np.float32))

    def rows_read(loaded: LessonBatch, _: int) -> Array:
        return loaded.batch.types.ids

    reads = {"E": rows_read, "A": rows_read}
    return Objective(parameters, lessons.lengths, loss, lambda rows, _: lessons.batch(rows), reads)


def bent_by_pairs(targets: Array, sides: Longs, is_like: Mask) -> Array:
    """Each target, moved halfway to the mean of its like partners, and a little from the others.

    Args:
        targets: The teacher's vectors.
        sides: For each pair, the rows of its two texts.
        is_like: Whether each pair says the same.

    Returns:
        New targets, of unit length and in float16. They stay in the teacher's space.
    """
    before = targets.astype(np.float32)
    after = before.copy()
    for pairs, factor in ((sides[is_like], 1.0), (sides[~is_like], -_UNLIKE_PUSH)):
        sums = np.zeros_like(before)
        np.add.at(sums, pairs.ravel(), before[pairs[:, ::-1].ravel()])
        counts = np.bincount(pairs.ravel(), minlength=len(targets))
        after += factor * sums / np.maximum(counts, 1)[:, None]
    return unit_rows(after).astype(np.float16)


def first_rows(pieces: Pieces, teacher: Teacher, run: Run) -> Floats:
    """The teacher's vector for each piece alone."""
    alone = [text.removeprefix(GOES_ON) or text for text in pieces.texts]
    rows = label(alone, teacher, run).astype(np.float32)
    return unit_rows(rows - _MEAN_REMOVED * rows.mean(axis=0))
