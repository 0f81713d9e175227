"""Measures paraphrases and responses: quality, what each part earns, weights, and speed.

The judge is a script that takes SOURCES OUTPUTS --rows, and prints each pair with the checks that
it fails, then JSON with `usable` and `reworded`. The product never calls it or its models.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from commands import run
from corpora import CAPTIONS, GLOVE, PARSER, WIKI

import pytreerae as rae
from pytreerae.api.inputs import TreeReader
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.request import WEIGHTS, Request
from pytreerae.tasks.paraphrase.search import best_paraphrases, search

LINES = 500
TESTS = {"captions": CAPTIONS.format("test2016", 3), "wiki-trivia": WIKI.format("test")}
DEVS = {"captions": CAPTIONS.format("val", 3), "wiki-trivia": WIKI.format("dev")}


def model_for(name: str, data: Path, folder: Path) -> Path:
    """Trains with the default settings, unless the folder already has the model."""
    inputs = {
        "captions": ["--paraphrases", *(data / CAPTIONS.format("train", n) for n in range(1, 6))],
        "wiki-trivia": [data / WIKI.format("train")],
        "dialogue": ["--dialogue", data / "dialogue/train.tsv.gz", "--parser", data / PARSER],
    }[name]
    path = folder / f"{name}.safetensors"
    if not path.exists():
        sizes = ["--hidden", 192] * (name == "dialogue")
        _, seconds, memory = run(
            "train", *inputs, *sizes, "--vectors", data / GLOVE, "-q", "-o", path
        )
        print(f"{name}: {seconds:.0f} s, {memory:.0f} MB, file {path.stat().st_size / 1e6:.0f} MB")
    return path


def judged(judge: Path, sources: list[str], outputs: list[str]) -> tuple[dict, list[bool]]:
    """The judge's shares, and whether each output is usable."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("sources", "outputs")]
        for file, lines in zip(files, (sources, outputs), strict=True):
            file.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        command = [sys.executable, judge, *files, "--rows"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    *rows, totals = done.stdout.rstrip("\n").split("\n")
    return json.loads(totals), [row.endswith("\tusable") for row in rows]


def variants(known: Knowledge) -> dict[str, Knowledge]:
    habits, vocabulary = known.habits, known.vocabulary
    no_vectors = Habits(vocabulary, habits.keys, habits.counts, habits.commonest_coordinator, None)
    found = {
        "everything": known,
        "without the autoencoder": dataclasses.replace(
            known, habits=no_vectors, meaning=None, rewriter=None
        ),
        "rules alone": Knowledge(vocabulary, known.language, Habits.none(vocabulary, None)),
    }
    if known.rescorer:
        found["without the RCTM"] = dataclasses.replace(known, rescorer=None)
    return found


def quality(data: Path, folder: Path, judge: Path) -> None:
    for name, test in TESTS.items():
        model, trees = rae.load(model_for(name, data, folder)), rae.read_conllu(data / test)[:LINES]
        sources = [tree.text for tree in trees]
        for variant, known in variants(model._engine.paraphraser.known).items():
            outputs = ["".join(found) for found in best_paraphrases(trees, known, Request())]
            shares = judged(judge, sources, outputs)[0] | {"empty": outputs.count("") / LINES}
            print(f"{name}, {variant}: {json.dumps(shares)}", flush=True)


def samples(data: Path, folder: Path, _: Path) -> None:
    """Fifty outputs at random from each test set, to read."""
    for name, test in TESTS.items():
        model, trees = rae.load(model_for(name, data, folder)), rae.read_conllu(data / test)[:LINES]
        pairs = [
            (t.text, found[0])
            for t, found in zip(trees, model.paraphrase(trees), strict=True)
            if found
        ]
        for number, (source, output) in enumerate(random.Random(1).sample(pairs, 50), 1):
            print(f"{number:2} {source}\n   {output}")


def weights(data: Path, folder: Path, judge: Path) -> None:
    """On the dev sets: the usable share, and the mean doubt, as each weight is scaled."""
    for name, dev in DEVS.items():
        trees = list(rae.read_conllu(data / dev))[::3][:300]
        lists = search(
            trees, rae.load(model_for(name, data, folder))._engine.paraphraser.known, Request()
        )
        pairs = [(tree.text, c) for tree, found in zip(trees, lists, strict=True) for c in found]
        verdicts = judged(judge, *map(list, zip(*pairs, strict=True)))[1]
        usable = {id(candidate): good for (_, candidate), good in zip(pairs, verdicts, strict=True)}
        for weight in (
            "meaning",
            "fluency",
            "decomposition",
            "rescorer",
            "difference",
            "rewording",
        ):
            for factor in (0, 0.5, 1, 2):
                scaled = WEIGHTS | {weight: WEIGHTS[weight] * factor}
                scores = (
                    [sum(scaled[k] * v for k, v in c.scores.items()) for c in found]
                    for found in lists
                )
                best = [
                    found[np.argmax(s)] for found, s in zip(lists, scores, strict=True) if found
                ]
                share = sum(usable[id(c)] for c in best) / len(trees)
                penalty = -np.mean([c.scores["trust"] for c in best])
                print(f"{name}, {weight} x {factor}: {share:.1%} usable, doubt {penalty:.2f}")


def speed(data: Path, folder: Path, _: Path) -> None:
    """Whole commands, beside Flan-T5-base with its model already loaded."""
    from peers.flan_t5 import FlanT5

    peer = FlanT5()
    for name, test in TESTS.items():
        model = model_for(name, data, folder)
        lines = [tree.text for tree in rae.read_conllu(data / test)]
        with tempfile.TemporaryDirectory() as scratch:
            text = Path(scratch, "text")
            text.write_text("\n".join(lines), encoding="utf-8")
            parsed = len(lines) / run("paraphrase", model, data / test)[1]
            raw = (
                len(lines)
                / run("paraphrase", model, text, "--parser", data / PARSER, "--no-cache")[1]
            )
        start = time.perf_counter()
        peer.paraphrase(lines[:48])
        theirs = 48 / (time.perf_counter() - start)
        print(f"{name}: {parsed:.0f}/s, raw {raw:.0f}/s; Flan {theirs:.1f}/s; {raw / theirs:.0f}x")


def responses(data: Path, folder: Path, _: Path) -> None:
    model, draw = rae.load(model_for("dialogue", data, folder)), np.random.default_rng(0)
    prompts, true = map(list, TreeReader(data / PARSER).dialogue(data / "dialogue/test.tsv.gz"))
    # Each rival is the true response of another prompt.
    order = draw.permutation(len(true))
    prompts, true = [prompts[i] for i in order], [true[i] for i in order]
    scores = np.array([model.score_responses(prompts, true[k:] + true[:k]) for k in range(10)])
    print(
        f"the true response is first of ten for {np.mean(scores[0] > scores[1:].max(axis=0)):.1%}"
    )
    for prompt, found in zip(prompts, model.respond(prompts[:8]), strict=False):
        print(f"{prompt.text}\n   {found[0]}")


def main() -> None:
    tasks = {task.__name__: task for task in (quality, samples, weights, speed, responses)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--models", type=Path, required=True, help="a folder to keep models in")
    parser.add_argument("--judge", type=Path, help="needed by `quality` and `weights`")
    args = parser.parse_args()
    if args.task in ("quality", "weights") and not args.judge:
        parser.error(f"{args.task} needs --judge")
    args.models.mkdir(parents=True, exist_ok=True)
    tasks[args.task](args.data, args.models, args.judge)


if __name__ == "__main__":
    main()
