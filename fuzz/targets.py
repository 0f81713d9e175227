"""What is fuzzed. Each target reads one file, and may refuse it only with `pytreerae.Error`."""

from __future__ import annotations

import contextlib
import json
import random
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytreerae as rae
from pytreerae.formats.table import scan_table

TESTS = Path(__file__).parents[1] / "tests"
TREES = [rae.Tree(["The", "dog", "ran", "."], [2, 3, 0, 3], ["det", "nsubj", "root", "punct"])]
ODD_VALUES = (None, True, -1, 0, 1, 7, 2**31, 2**70, 0.5, float("nan"), "", "x", [], [1], {})


def load_and_use(path: Path) -> None:
    model = rae.load(path)
    model.info()
    if isinstance(model, rae.TreeRAE):
        model.reconstruct(TREES)
        model.paraphrase(TREES)
    elif isinstance(model, rae.RCTM):
        model.score([("s1 s2", "t2 t1")])
    elif isinstance(model, rae.SentenceEncoder):
        model.encode(["The dog ran."])
    else:
        rows = {rae.PairClassifier: ("A dog.", "A cat."), rae.ActTagger: (0, "A", "Yes.")}
        model.predict([rows.get(type(model), "The dog ran.")])


# By name: the reader, and the pattern of the files in tests/ that it starts from.
TARGETS: dict[str, tuple[Callable[[Path], object], str]] = {
    "lines": (rae.read_lines, "inputs/text/*"),
    "conllu": (lambda path: list(rae.read_conllu(path)), "inputs/conllu/*"),
    "vectors": (rae.read_vectors, "inputs/vectors/*"),
    "nbest": (rae.read_nbest, "inputs/nbest/*"),
    "table": (lambda path: list(scan_table(path, ["text", "label"])), "inputs/tables/*"),
    "model": (load_and_use, "models/*.safetensors"),
}


def attempt(name: str, content: bytes, scratch: Path) -> None:
    scratch.unlink(missing_ok=True)  # a model may still map the old file
    scratch.write_bytes(content)
    with warnings.catch_warnings(), contextlib.suppress(rae.Error):
        warnings.simplefilter("ignore")
        TARGETS[name][0](scratch)


def with_odd_setting(content: bytes, draw: random.Random) -> bytes:
    """A model file with one value of its JSON changed, which random bytes seldom achieve."""
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    place: Any = (settings := json.loads(header["__metadata__"]["pytreerae"]))
    settings.pop("checksum", None)
    while True:
        key = draw.choice(list(place) if isinstance(place, dict) else range(len(place)))
        if not (place[key] and isinstance(place[key], (dict, list))) or draw.random() < 0.1:
            break
        place = place[key]
    place[key] = draw.choice(ODD_VALUES)
    header["__metadata__"]["pytreerae"] = json.dumps(settings)
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + content[end:]
