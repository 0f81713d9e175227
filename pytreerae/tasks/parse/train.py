"""Training a parser of either kind, and what a trained native one says of itself."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable
from typing import Any

from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.model import Pipeline
from pytreerae.models.parser.train import train_parser
from pytreerae.nn.word_tables import Vectors
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.tree import Tree
from pytreerae.text.withholding import disguised
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.distributed.shard import whole
from pytreerae.training.run import Run


def is_native_name(path: PathLike, *, has_native_options: bool, has_udpipe_options: bool) -> bool:
    """Whether the name asks for the native parser. Refuses the options of the other kind."""
    name = os.fspath(path)
    is_native = name.lower().endswith(".safetensors")
    if is_native and has_udpipe_options:
        raise UsageError(f"{name}: this name gets the native parser, which has no UDPipe options")
    if has_native_options and not is_native:
        cause = "this name gets a UDPipe model, which takes only a dev set and its own options"
        raise UsageError(f"{name}: {cause}; for the native parser, end it in .safetensors")
    return is_native


def has_native_settings(settings: dict[str, Any]) -> bool:
    """Whether any is of the native parser alone. UDPipe takes only `redact`."""
    return bool(settings.keys() - {"redact"})


def redacts(settings: dict[str, Any]) -> bool:
    """Whether a parser of either kind is to keep long numbers and addresses out of its file."""
    return ParserConfig.of(settings).redact


def train_native(
    trees: Iterable[Tree],
    *,
    dev: Iterable[Tree] | None,
    vectors: Vectors,
    settings: dict[str, Any],
    run: Run,
) -> ModelFile:
    """The file of a native parser. The trees and the dev set are this rank's shards."""

    def gathered(shard: Iterable[Tree]) -> Columns:
        return whole(columns_of(shard).single_spaced(), run.group)

    config = ParserConfig.of(resumed_settings(ParserConfig, settings, run))
    has_dev = any(run.group.gather(dev is not None))
    all_trees = disguised(gathered(trees)) if config.redact else gathered(trees)
    all_dev = gathered(dev or ()) if has_dev else None
    return train_parser(all_trees, all_dev, vectors, config, run)


def describe_native(file: ModelFile) -> tuple[dict[str, Any], dict[str, Any]]:
    """Facts about a native parser, and its settings."""
    network = Pipeline.from_file(file).network
    facts = {
        "vocabulary": len(network.lexicon.vocabulary),
        "tags": len(network.inventory.tags),
        "relations": len(network.inventory.relations),
    }
    return facts, dataclasses.asdict(network.config)
