"""Which engine, and which training, each preset of a `TreeRAE` has."""

from __future__ import annotations

from typing import Any

from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.formats.model_file import ModelFile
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
) -> str:
    """The preset to train. It finds the mistakes that would else show after long parsing."""
    usual: str = init.settings["training"]["preset"] if init else "default"
    preset = preset or usual
    check_choice("preset", preset, [*TreeConfig.presets, semantic.PRESET])
    if init and (has_vectors or preset != usual):
        raise UsageError("a trained model keeps its preset and its word vectors; give neither")
    if preset == semantic.PRESET:
        semantic.semantic_config(settings, init)
    elif has_pairs:
        raise UsageError(f"{argument('pairs')} needs {argument('preset', semantic.PRESET)}")
    elif init is None:
        TreeConfig.of(settings, preset)
    return preset


def train(
    preset: str, data: TrainingData, *, settings: dict[str, Any], run: Run, init: ModelFile | None
) -> ModelFile:
    """The file of a trained model. `init` is that of a model to go on from."""
    if preset == semantic.PRESET:
        return train_semantic_rae(data, settings, run, init)
    return train_tree_rae(data, preset, settings, run, init)
