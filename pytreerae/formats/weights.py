"""Rescoring weights: a JSON object with a number for each feature."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping

from pytreerae.errors import InputError
from pytreerae.formats.lines import read_lines
from pytreerae.formats.output import open_output
from pytreerae.formats.source import PathLike


def write_weights(weights: Mapping[str, float], path: PathLike) -> None:
    with open_output(path) as file:
        file.write(json.dumps(weights, indent=2).encode() + b"\n")


def read_weights(path: PathLike) -> dict[str, float]:
    try:
        weights = json.loads("\n".join(read_lines(path)), parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(path, error.lineno, f"not JSON: {error.msg}") from None
    except RecursionError:
        weights = None
    if not isinstance(weights, dict) or not all(
        isinstance(value, float) and math.isfinite(value) for value in weights.values()
    ):
        raise InputError(path, None, "expected a number for each feature, as `rctm tune` writes")
    return weights
