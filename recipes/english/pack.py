"""Joins trained parts into the package's `english`, and stores them small.

    python recipes/english/pack.py MODEL PARSER PARAPHRASER [FOLDER]

MODEL gives the encoder, the form and the writer's parts. PARSER and PARAPHRASER are models that
have those. A part's file is written only if its content has changed.
"""

from __future__ import annotations

import json
import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from pytreerae.arrays import Array
from pytreerae.formats import packaged
from pytreerae.formats.model_file import ModelFile, digest_of, read_model_file, write_model_file
from pytreerae.formats.packaged_models import DIGEST
from pytreerae.nn.word_tables import get_vocabulary, put_vocabulary
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.text.redaction import private_spans
from pytreerae.text.vocabulary import Vocabulary

PARSER_UNSEEN_WORDS = 25_000  # of those that only the word vectors have
LOOSE_PAIRS_PENALTY = 2.0  # in nats
LEAST_ROUNDED = 20_000  # numbers in a table
LICENCES = {
    "the weights": "CC BY-SA 4.0; pytreerae/data/english/MODEL_CARD.md credits their sources",
}


def smaller_parser(parser: ModelFile) -> ModelFile:
    """Without the treebank's long numbers and addresses, and without the rarest of the words that
    it lacks, which come last."""
    vocabulary = get_vocabulary(parser)
    size = 1 + int(np.count_nonzero(vocabulary.counts[1:])) + PARSER_UNSEEN_WORDS
    forms = [
        f"<hidden {row}>" if vocabulary.counts[row] and private_spans(form) else form
        for row, form in enumerate(vocabulary.forms[:size])
    ]
    put_vocabulary(parser, Vocabulary(forms, vocabulary.counts[:size]))
    parser.tensors["vectors"] = parser.tensors["vectors"][:size]
    parser.settings["config"] = parser.settings["config"] | {"unseen_words": PARSER_UNSEEN_WORDS}
    return parser


def for_judges(paraphraser: ModelFile) -> ModelFile:
    """Without its n-grams, as the writer's T5 judges in their place, and with less trust in its
    wordings: Tatoeba's pairs share only a translation, so "dinner" would pass for "lunch"."""
    vocabulary = get_vocabulary(paraphraser)
    known = Knowledge.get(paraphraser, vocabulary, None)
    known.fluency = None
    for others in known.phrase_table.table.values():
        others[:] = [(words, penalty + LOOSE_PAIRS_PENALTY) for words, penalty in others]
    part = known.file()
    put_vocabulary(part, vocabulary)
    return part


def rounded(tensors: dict[str, Array]) -> dict[str, Array]:
    """With each of the parser's large tables in 8 bits, as `packaged.widened` reads them."""
    small = {}
    for name, tensor in tensors.items():
        is_table = tensor.dtype.kind == "f" and tensor.ndim > 1 and tensor.size >= LEAST_ROUNDED
        if not (is_table and name.startswith("parser/")):  # the other parts store themselves small
            small[name] = np.ascontiguousarray(tensor)
            continue
        axis = -1 if tensor.shape[-1] > 16 else None  # narrow rows share one scale
        levels = 31 if name == "parser/vectors" else 127  # six bits cost next to nothing there
        scales = (np.abs(tensor).max(axis=axis, keepdims=True) / levels).astype(tensor.dtype)
        steps = np.maximum(scales.astype(np.float32), 1e-30)
        small[name] = np.rint(tensor / steps).clip(-levels, levels).astype(np.int8)
        small[name + packaged.SCALES] = scales
    return small


def part_of(path: str, kind: str) -> ModelFile:
    file = read_model_file(path)
    return file if file.kind == kind else file.needed_part(kind)


def joined(model_path: str, parser_path: str, paraphraser_path: str) -> ModelFile:
    model = read_model_file(model_path)
    replaced = ("parser/", "paraphraser/")
    model.tensors = {n: t for n, t in model.tensors.items() if not n.startswith(replaced)}
    model.put_part("parser", smaller_parser(part_of(parser_path, "parser")))
    model.put_part("paraphraser", for_judges(part_of(paraphraser_path, "paraphraser")))
    model.settings["config"] |= {"paraphraser": True, "critic_examples": 0}
    model.settings["training"]["licences"] = LICENCES
    return model


def write_parts(tensors: dict[str, Array], folder: Path) -> None:
    for part in sorted({name.partition("/")[0] for name in tensors}):
        chosen = {name: tensor for name, tensor in tensors.items() if name.startswith(f"{part}/")}
        content = safetensors.numpy.save(chosen)
        path = folder / f"{part}.xz"
        if not path.exists() or lzma.decompress(path.read_bytes()) != content:
            path.write_bytes(lzma.compress(content))
        print(f"{part}: {path.stat().st_size / 1e6:.1f} MB")


def header_of(model: ModelFile) -> dict[str, object]:
    """As the model's file has it, with its checksum."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model")
        write_model_file(model, path)
        with safetensors.safe_open(str(path), "np") as file:
            return json.loads(file.metadata()[packaged.METADATA_KEY])


def main(model_path: str, parser_path: str, paraphraser_path: str, folder: str = "") -> None:
    target = Path(folder or Path(packaged.__file__).parents[1] / "data/english")
    target.mkdir(parents=True, exist_ok=True)
    model = joined(model_path, parser_path, paraphraser_path)
    small = rounded(model.tensors)
    model.tensors = packaged.widened(small)
    write_parts(small, target)
    (target / packaged.HEADER).write_text(json.dumps(header_of(model), sort_keys=True) + "\n")
    (target / DIGEST).write_text(digest_of(model.tensors) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
