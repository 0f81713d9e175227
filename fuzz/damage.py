"""Damage to a model file that gets past its checksum, as random bytes seldom do."""

from __future__ import annotations

import contextlib
import json
import random
from typing import Any

ODD_VALUES = (None, True, -1, 0, 1, 7, 2**31, 2**70, 0.5, float("nan"), "", "x", [], [1], {})


def damaged(sound: bytes, draw: random.Random) -> bytes:
    """With one change to its settings, to a tensor's type or shape, or to a tensor's bytes."""
    end = 8 + int.from_bytes(sound[:8], "little")
    header, content = json.loads(sound[8:end]), bytearray(sound[end:])
    settings = json.loads(header.pop("__metadata__")["pytreerae"])
    settings.pop("checksum", None)
    tensor, choice = draw.choice(list(header.values())), draw.random()
    if choice < 0.35:
        settings = _with_odd_value(settings, draw)
    elif choice < 0.45:
        _change_form(tensor, draw)
    elif places := range(*tensor["data_offsets"]):
        for _ in range(draw.choice([1, 4, 16])):
            content[draw.choice(places)] = draw.choice([0, 9, 127, 255, draw.randrange(256)])
    text = json.dumps(header | {"__metadata__": {"pytreerae": json.dumps(settings)}}).encode()
    text += b" " * draw.randrange(8)  # which moves the tensors off their alignment
    return len(text).to_bytes(8, "little") + text + content


def _with_odd_value(value: Any, draw: random.Random) -> Any:
    with contextlib.suppress(ValueError):
        if isinstance(value, str) and value.startswith("{"):
            return json.dumps(_with_odd_value(json.loads(value), draw))
    if not (value and isinstance(value, (dict, list))) or draw.random() < 0.05:
        return draw.choice(ODD_VALUES)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = draw.choices(keys, [len(str(value[key])) ** 0.5 + 1 for key in keys])[0]
    if draw.random() < 0.05:
        del value[key]
    else:
        value[key] = _with_odd_value(value[key], draw)
    return value


def _change_form(tensor: dict[str, Any], draw: random.Random) -> None:
    """Keeps its size in bytes, which safetensors checks."""
    if draw.random() < 0.5:
        tensor["dtype"] = draw.choice("FIU") + tensor["dtype"][1:]
    else:
        tensor["shape"] = draw.choice([tensor["shape"][::-1], [1, *tensor["shape"]]])
