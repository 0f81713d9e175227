"""From the float tensors of a checkpoint to what the network maps."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

import numpy as np

from pytreerae.arrays import Array
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bert.network import Architecture, Precision, tensor_shapes


def convert(
    architecture: Architecture, tensors: Mapping[str, Array], precision: Precision = "int8"
) -> ModelFile:
    settings = {"architecture": dataclasses.asdict(architecture), "precision": precision}
    stored = {name: np.asarray(tensors[name], np.float32) for name in tensor_shapes(architecture)}
    return ModelFile("network", settings, stored)
