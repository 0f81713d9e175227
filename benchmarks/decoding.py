"""Trains the models that the manual's figures come from, and measures them through the commands."""

from __future__ import annotations

import argparse
import dataclasses
import json
import tempfile
from pathlib import Path

from commands import run
from corpora import GLOVE, WIKI

import pytreerae as rae

# The training files, the options, and the test files by name.
MODELS = {
    "default, wiki-trivia": (
        [WIKI.format("train")],
        [],
        {"wiki-trivia": [WIKI.format("test")], "ud-ewt": ["ud-ewt/test.conllu.gz"]},
    ),
    "paper, wiki-trivia": (
        [WIKI.format("train")],
        ["--preset", "paper"],
        {"wiki-trivia": [WIKI.format("test")]},
    ),
}


def measure(model: Path, files: list[Path], folder: Path) -> dict[str, object]:
    trees = [tree for file in files for tree in rae.read_conllu(file)]
    test, blank, vectors = folder / "test.conllu", folder / "blank.conllu", folder / "test.npy"
    rae.write_conllu(trees, test)
    blanks = (dataclasses.replace(t, words=["_"] * len(t), lemmas=[], multiwords=[]) for t in trees)
    rae.write_conllu(blanks, blank)
    run("encode", model, test, "-o", vectors)
    seconds = run("decode", model, vectors, "--trees", blank)[1]
    figures = json.loads(run("evaluate", model, test, "--json")[0])
    figures["decoded_a_second"] = round(len(trees) / seconds)
    if rae.load(model).info()["settings"]["marks"]:
        alone = json.loads(run("evaluate", model, test, "--json", "--no-trees")[0])
        figures["bleu_without_trees"] = alone["bleu"]
        figures["exact_known_sentences_without_trees"] = alone["exact_known_sentences"]
        figures["decoded_a_second_without_trees"] = round(
            len(trees) / run("decode", model, vectors)[1]
        )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.safetensors")
        for name, (files, options, tests) in MODELS.items():
            inputs = [*(data / file for file in files), "--vectors", data / GLOVE]
            _, seconds, memory = run("train", *inputs, *options, "--quiet", "-o", model)
            size = model.stat().st_size / 1e6
            print(f"{name}: {seconds:.0f} s, {memory:.0f} MB of memory, a file of {size:.0f} MB")
            for test, paths in tests.items():
                figures = measure(model, [data / path for path in paths], Path(scratch))
                print(f"  {test}: {json.dumps(figures)}", flush=True)


if __name__ == "__main__":
    main()
