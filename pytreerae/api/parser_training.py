"""The native parser as a saved model, and its training."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable
from typing import Any

from pytreerae.api.saved import Saved
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.model import Pipeline
from pytreerae.models.parser.train import train_parser
from pytreerae.nn.word_tables import Vectors
from pytreerae.text.corpus import Columns, columns_of
from pytreerae.text.tree import Tree
from pytreerae.training.distributed.shard import whole
from pytreerae.training.run import Run


class NativeModel(Saved):
    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self.pipeline = Pipeline.get(_file)

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        network = self.pipeline.network
        return {
            "vocabulary": len(network.lexicon.vocabulary),
            "tags": len(network.inventory.tags),
            "relations": len(network.inventory.relations),
        }, dataclasses.asdict(network.config)


def is_native_name(path: PathLike, native_options: bool, udpipe_options: bool) -> bool:
    """Refuses the options of the kind that the name does not ask for."""
    name = os.fspath(path)
    is_native = name.lower().endswith(".safetensors")
    if is_native and udpipe_options:
        raise UsageError(f"{name}: this name gets the native parser, which has no UDPipe options")
    if native_options and not is_native:
        cause = "this name gets a UDPipe model, which takes only a dev set and its own options"
        raise UsageError(f"{name}: {cause}; for the native parser, end it in .safetensors")
    return is_native


def train_native(
    trees: Iterable[Tree],
    dev: Iterable[Tree] | None,
    vectors: Vectors,
    settings: dict[str, Any],
    run: Run,
) -> NativeModel:
    """The trees are this rank's shards."""

    def gathered(shard: Iterable[Tree]) -> Columns:
        return whole(columns_of(shard).single_spaced(), run.group)

    config, has_dev = ParserConfig.of(settings), any(run.group.gather(dev is not None))
    return NativeModel(
        train_parser(
            gathered(trees), gathered(dev or ()) if has_dev else None, vectors, config, run
        )
    )
