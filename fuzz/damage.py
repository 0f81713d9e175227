"""Damage to a model file that gets past its checksum, as random bytes seldom do."""

from __future__ import annotations

import contextlib
import json
import random
from typing import Any

import numpy as np
import safetensors.numpy

ODD_VALUES = (None, True, -1, 0, 1, 7, 2**31, 2**70, 0.5, float("nan"), "", "x", [], [1], {})
ODD_TEXTS = ("", " ", "\t", "\n", "\0", "\ud800", "-", "nan", "9" * 400)


def damaged(sound: bytes, draw: random.Random) -> bytes:
    """With one change to its settings or to a tensor, and no checksum."""
    header = json.loads(sound[8 : 8 + int.from_bytes(sound[:8], "little")])
    settings = json.loads(header["__metadata__"]["pytreerae"])
    settings.pop("checksum", None)
    tensors = safetensors.numpy.load(sound)
    if draw.random() < 0.3:
        settings = _with_odd_value(settings, draw)
    else:
        name = draw.choice(sorted(tensors))
        tensors[name] = np.array(_changed(tensors[name], draw), order="C")
    return safetensors.numpy.save(tensors, {"pytreerae": json.dumps(settings)})


def _changed(tensor: np.ndarray, draw: random.Random) -> np.ndarray:
    if tensor.tobytes().startswith(b'["') and draw.random() < 0.8:
        with contextlib.suppress(ValueError):
            strings = _with_odd_value(json.loads(tensor.tobytes()), draw)
            return np.frombuffer(json.dumps(strings).encode(), np.uint8)
    if not tensor.size or draw.random() < 0.3:
        kind = draw.choice(["f2", "f4", "i4", "i8", "u1", "u2", "u4"])
        with np.errstate(all="ignore"):
            forms = (
                tensor.T,
                tensor[None],
                tensor[1:],
                tensor[:0],
                tensor[::-1],
                tensor.astype(kind),
            )
        return draw.choice(forms)
    changed = tensor.copy()
    places = changed.reshape(-1).view(np.uint8) if draw.random() < 0.7 else changed.reshape(-1)
    for _ in range(draw.choice([1, 4, 64])):
        places[draw.randrange(len(places))] = draw.choice([0, 1, 2, 127, 255, draw.randrange(256)])
    return changed


def _with_odd_value(value: Any, draw: random.Random) -> Any:
    with contextlib.suppress(ValueError):
        if isinstance(value, str) and value.startswith("{"):
            return json.dumps(_with_odd_value(json.loads(value), draw))
    if isinstance(value, str) and draw.random() < 0.7:
        cut = draw.randrange(len(value) + 1)
        return value[:cut] + draw.choice(ODD_TEXTS) + value[cut + draw.choice([0, 1, 99]) :]
    if not (value and isinstance(value, (dict, list))) or draw.random() < 0.05:
        return draw.choice(ODD_VALUES)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = draw.choices(keys, [len(str(value[key])) ** 0.5 + 1 for key in keys])[0]
    if draw.random() < 0.05:
        del value[key]
    else:
        value[key] = _with_odd_value(value[key], draw)
    return value
