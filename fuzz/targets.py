"""What is fuzzed. Each target reads one file, and may refuse it only with `pytreerae.Error`."""

from __future__ import annotations

import bz2
import contextlib
import functools
import gzip
import io
import lzma
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pytreerae as rae
from pytreerae.formats.conllu import is_conllu
from pytreerae.formats.npy import scan_rows
from pytreerae.formats.table import scan_table
from pytreerae.formats.weights import read_weights
from pytreerae.text.synthetic import synthetic_corpus

TESTS = Path(__file__).resolve().parents[1] / "tests"
TREES = [rae.Tree(["The", "dog", "ran", "."], [2, 3, 0, 3], ["det", "nsubj", "root", "punct"])]
CORPUS = synthetic_corpus(40)
MESSY = " Hi {name}, see [it](slot)\tat http://a.org/(b), or a@b.org.  A7X-9 isn't 👍🏽 du <CITY>! "


class Target(NamedTuple):
    read: Callable[[Path], object]
    seeds: list[bytes]
    is_model: bool = False


def load_and_use(path: Path) -> None:
    model = rae.load(path)
    model.info()
    if isinstance(model, rae.Bridge):
        model.write(outside := np.eye(2, model.size))
        model.search(TREES, outside)
        model = model.model
    if isinstance(model, rae.TreeRAE):
        model.reconstruct(TREES)
        model.paraphrase(CORPUS[:2])
        with contextlib.suppress(rae.UsageError):
            model.decode(model.encode(TREES))
            model.interpolate(*CORPUS[:2], 3)
        model.respond(TREES)
    elif isinstance(model, rae.Parser):
        list(model.parse(model.split("The dog didn't run du pont. Ada sang.")))
    elif isinstance(model, rae.RCTM):
        model.score([("s1 s2", "t2 t1")])
        model.translate(["s1 s2"], beam=2)
    elif isinstance(model, rae.SentenceEncoder):
        model.encode(["The dog ran."])
    else:
        rows = {rae.PairClassifier: ("A dog.", "A cat."), rae.ActTagger: (0, "A", "Yes.")}
        model.predict([rows.get(type(model), "The dog ran.")])


def resume(path: Path) -> None:
    sizes = {"hidden": 6, "word_size": 4, "max_slots": 4, "batch_size": 8}
    rae.TreeRAE.train(CORPUS, checkpoint=path, resume=True, threads=1, **sizes)


def both_ways(read: Callable[..., object]) -> Callable[[Path], object]:
    """Skipping what is broken, and then refusing it."""
    return lambda path: [read(path, skip_invalid=skips) for skips in (True, False)]


def read_trees(path: Path, skip_invalid: bool) -> list[str]:
    is_conllu(path.read_bytes())
    return [tree.text for tree in rae.read_conllu(path, skip_invalid=skip_invalid)]


def read_table(path: Path, skip_invalid: bool) -> object:
    with contextlib.suppress(rae.Error):
        list(scan_table(path, ["text"], skip_invalid=skip_invalid))
    return list(scan_table(path, ["text", "label"], ["label"], skip_invalid=skip_invalid))


@functools.cache
def tiny_parser() -> rae.Parser:
    return rae.Parser(TESTS / "models/v2-parser.safetensors", jobs=1)


def parse_text(path: Path) -> None:
    """Any text must give sound trees that hold all of it."""
    text = path.read_bytes().decode(errors="surrogateescape")
    lines, parser = text.split("\n"), tiny_parser()
    for line, tree in zip(lines, parser.parse(lines), strict=True):
        assert tree.text == line or not (tree or line.replace("\0", " ").strip())
    assert "".join(" ".join(parser.split(text)).split()) == "".join(text.replace("\0", " ").split())


@functools.cache
def tiny_semantic() -> rae.TreeRAE:
    return rae.load(TESTS / "models/v2-bridge.safetensors").model


def round_trip(path: Path) -> None:
    """A line that is called exact must be so. The same bytes, as numbers, must decode."""
    model, content = tiny_semantic(), path.read_bytes()
    lines = content.decode(errors="surrogateescape").split("\n")
    for line, back in zip(lines, model.decode(model.encode(lines)), strict=True):
        assert back == line or not back.exact or not line.replace("\0", " ").strip()
    model.decode(np.resize(np.frombuffer(content + b"\0", np.int8), (1, model.hidden)))


def samples(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(TESTS.glob(pattern))]


def archives() -> list[bytes]:
    text, packed = b"Rain fell.\nRain fell again.\n", []
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
            archive.writestr("rain.txt", text)
        packed.append(file.getvalue())
    return [gzip.compress(text), bz2.compress(text), lzma.compress(text), *packed]


def matrices() -> list[bytes]:
    saved = []
    for matrix in (np.ones((3, 2), "<f4"), np.ones((2, 3), ">f8").T, np.ones(2, np.int8)):
        np.save(file := io.BytesIO(), matrix)
        saved.append(file.getvalue())
    return saved


TARGETS = {
    "model": Target(load_and_use, samples("models/*.safetensors"), is_model=True),
    "checkpoint": Target(resume, samples("models/*autoencoder.checkpoint"), is_model=True),
    "conllu": Target(both_ways(read_trees), samples("inputs/**/conllu/*")),
    "vectors": Target(rae.read_vectors, samples("inputs/vectors/*")),
    "nbest": Target(both_ways(rae.read_nbest), samples("inputs/**/nbest/*")),
    "table": Target(both_ways(read_table), samples("inputs/**/tables/*")),
    "lines": Target(both_ways(rae.read_lines), samples("inputs/text/*")),
    "tokenizer": Target(parse_text, [*samples("inputs/text/*"), MESSY.encode()]),
    "form": Target(round_trip, [*samples("inputs/messy.txt"), MESSY.encode()]),
    "archive": Target(rae.read_lines, archives()),
    "npy": Target(lambda path: list(scan_rows(path, [2], 2)), matrices()),
    "weights": Target(read_weights, [b'{"Total": 1, "LM0[1]": -0.5e-1}']),
}


def attempt(name: str, content: bytes, scratch: Path) -> None:
    scratch.unlink(missing_ok=True)  # a model may still map the old file
    scratch.write_bytes(content)
    with warnings.catch_warnings(), contextlib.suppress(rae.Error):
        warnings.simplefilter("ignore")
        TARGETS[name].read(scratch)
