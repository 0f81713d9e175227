"""Which engine, and which training, each preset of a `TreeRAE` has."""

from __future__ import annotations

import dataclasses
from typing import Any

from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.distilled.teacher import Teacher, TeacherFunction
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meanings import open_teacher
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.tasks.autoencoder.engine import AutoencoderEngine
from pytreerae.tasks.autoencoder.train import train_tree_rae
from pytreerae.tasks.engine import Engine
from pytreerae.tasks.parse.parser import TextParser
from pytreerae.tasks.semantic import config as semantic
from pytreerae.tasks.semantic.engine import SemanticEngine
from pytreerae.tasks.semantic.train import train_semantic_rae
from pytreerae.tasks.training_data import TrainingData
from pytreerae.training.run import Run


def open_engine(file: ModelFile, parser: TextParser | None) -> Engine:
    """The engine of a model's file. `parser` is the one that it carries."""
    if file.kind == semantic.KIND:
        return SemanticEngine(file, parser)
    return AutoencoderEngine(file)


def checked_preset(
    preset: str | None,
    *,
    settings: dict[str, Any],
    init: ModelFile | None,
    has_pairs: bool,
    has_vectors: bool,
    has_teacher: bool = False,
) -> str:
    """The preset to train. It finds the mistakes that would else show after long parsing."""
    usual: str = init.settings["training"]["preset"] if init else "default"
    preset = preset or usual
    check_choice("preset", preset, [*TreeConfig.presets, semantic.PRESET])
    if init and (has_vectors or preset != usual):
        raise UsageError("a trained model keeps its preset and its word vectors; give neither")
    is_taught = semantic.is_taught(init) if init else has_teacher
    if has_teacher and preset != semantic.PRESET:
        raise UsageError(f"{argument('teacher')} needs {argument('preset', semantic.PRESET)}")
    if has_teacher and not is_taught:
        raise UsageError(f"a model that had no teacher cannot gain one; drop {argument('init')}")
    if has_teacher and has_vectors:
        raise UsageError(f"a teacher gives the word vectors, so drop {argument('vectors')}")
    if is_taught:
        semantic.taught_config(settings, init)
    elif preset == semantic.PRESET:
        semantic.semantic_config(settings, init)
    elif has_pairs:
        raise UsageError(f"{argument('pairs')} needs {argument('preset', semantic.PRESET)}")
    elif init is None:
        TreeConfig.of(settings, preset)
    return preset


def checked_teacher(
    given: TeacherFunction | PathLike | None, init: ModelFile | None
) -> Teacher | None:
    """The teacher of a run that `checked_preset` allows. A model to go on from keeps its own.

    Raises:
        UsageError: It is not the one that taught `init`, or that one cannot be had.
        InputError: It cannot be found or downloaded.
    """
    teacher = None
    if given is not None:
        teacher = Teacher(given) if callable(given) else open_teacher(given)
    if not (init and semantic.is_taught(init)):
        return teacher
    network = DistilledNetwork(init.needed_part(meaning.KIND))
    if teacher is None:
        return DistilledEncoder(network, open_teacher).teacher
    if not teacher.matches(network.fingerprint):
        raise UsageError("a trained model keeps its teacher, and this is another")
    return dataclasses.replace(teacher, name=teacher.name or network.teacher_name)


def train(
    preset: str, data: TrainingData, *, settings: dict[str, Any], run: Run, init: ModelFile | None
) -> ModelFile:
    """The file of a trained model. `init` is that of a model to go on from."""
    if preset == semantic.PRESET:
        return train_semantic_rae(data, settings, run, init)
    return train_tree_rae(data, preset, settings, run, init)
