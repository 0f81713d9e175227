"""From a pretrained sentence encoder's own files to one file of ours."""

from __future__ import annotations

from pathlib import Path

import msgspec
import numpy as np

from pytreerae.arrays import Floats
from pytreerae.formats.checkpoint_tensors import find_tensors
from pytreerae.formats.hub import Repository
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.tokenizer_files import (
    convert_tokenizer,
    open_tokenizer,
    read_tokenizer_config,
)
from pytreerae.models.bert.checkpoint import Checkpoint
from pytreerae.models.bert.config import KIND, PretrainedConfig
from pytreerae.models.bert.network import Precision
from pytreerae.models.bert.packing import convert
from pytreerae.models.bert.pipeline import Pipeline, read_pipeline


def import_encoder(repository: Repository, precision: Precision) -> ModelFile:
    """Converts a sentence encoder. What we cannot run is refused before its weights are fetched.

    Args:
        repository: The model's files.
        precision: Of the transformer's matrices.

    Returns:
        The file that `BertEncoder` reads.

    Raises:
        InputError: If a file is missing or damaged, or the model is not one that we run.
    """
    pipeline = read_pipeline(repository)
    checkpoint = Checkpoint(repository, pipeline.folder)
    tokenizer = convert_tokenizer(repository, pipeline.folder, lower_case=pipeline.lower_case)
    config = _config_of(repository, pipeline, checkpoint)
    _check_tokenizer(repository, tokenizer, config, checkpoint.architecture.vocabulary)

    file = ModelFile(KIND, {"config": msgspec.to_builtins(config), "training": {}})
    file.put_part("tokenizer", tokenizer)
    size = len(config.pooling) * checkpoint.architecture.width
    for number, (step, folder) in enumerate(pipeline.steps):
        if step != "normalise":
            weight, bias = _dense_layer(repository, folder, size)
            file.tensors[f"steps.{number}.weight"] = weight
            file.tensors[f"steps.{number}.bias"] = bias
            size = len(weight)
    file.put_part("network", convert(checkpoint.architecture, checkpoint.tensors(), precision))
    return file


def _config_of(
    repository: Repository, pipeline: Pipeline, checkpoint: Checkpoint
) -> PretrainedConfig:
    longest = pipeline.max_tokens or read_tokenizer_config(repository, pipeline.folder).longest
    if pipeline.kept_size is not None and pipeline.kept_size < 1:
        raise repository.refusal(f"its truncate_dim is {pipeline.kept_size}")
    return PretrainedConfig(
        # A saved model is passed on, and should not tell where its owner keeps things.
        source=repository.name if repository.commit else Path(repository.name).resolve().name,
        commit=repository.commit,
        architecture=checkpoint.model_type,
        max_tokens=min(longest, checkpoint.architecture.positions),
        pooling=pipeline.pooling,
        pools_prompt=pipeline.pools_prompt,
        steps=tuple(step for step, _ in pipeline.steps),
        kept_size=pipeline.kept_size,
        prompts=pipeline.prompts,
        prompt=pipeline.prompt,
        query_prompt=pipeline.prompts.get("query", pipeline.prompt),
    )


def _check_tokenizer(
    repository: Repository, part: ModelFile, config: PretrainedConfig, vocabulary: int
) -> None:
    tokenizer = open_tokenizer(part)
    if tokenizer.size > vocabulary:
        raise repository.refusal(
            f"its tokenizer has {tokenizer.size:,} tokens, but its weights only {vocabulary:,}"
        )
    if not tokenizer.prefix and not tokenizer.suffix:  # a text could then have no token at all
        raise repository.refusal("its tokenizer adds no token such as [CLS], as BERT's family does")
    if config.max_tokens <= len(tokenizer.prefix) + len(tokenizer.suffix):
        raise repository.refusal(f"its length of {config.max_tokens} tokens leaves none for a text")


def _dense_layer(repository: Repository, folder: str, inputs: int) -> tuple[Floats, Floats]:
    """The matrix, as (outputs, inputs), and the bias."""
    tensors = find_tensors(repository, folder)
    weight = tensors.get("linear.weight")
    bias = tensors.get("linear.bias")
    if weight is None or weight.shape[1:] != (inputs,):
        raise repository.refusal(f"the Dense in {folder} has no matrix for {inputs} inputs")
    if bias is None:
        return weight[:], np.zeros(len(weight), np.float32)
    if bias.shape != weight.shape[:1]:
        raise repository.refusal(f"the Dense in {folder} has a bias that does not fit its matrix")
    return weight[:], bias[:]
