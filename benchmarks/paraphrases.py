"""Paraphrases: their quality by a judge, what each part earns, their speed, and augmentation.

    python benchmarks/paraphrases.py DATA FOLDER [dev] STAGE...

The stages are quality, critic, ablation, speed and augment. FOLDER has the model that semantic.py
leaves there, and takes the outputs. With `dev`, the dev sets stand in for the test sets.
"""

import dataclasses
import json
import random
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from corpora import rows_of

import pytreerae as rae

LINES = 300
CRITIC = "distilbert/distilbert-base-uncased"
JUDGE = Path(__file__).with_name("judge_paraphrases.py")


def sources(data, split):
    is_dev = split == "dev"
    queries = rows_of(data / f"banking77/{'train' if is_dev else 'test'}.tsv.gz", "text")
    found = {
        "news": rae.read_lines(data / f"wmt/newstest{2012 - is_dev}.en.gz"),
        "queries": [text for (text,) in queries[:: 33 if is_dev else 10]],
        "wiki-trivia": rae.read_lines(data / f"wiki-trivia/{split}.txt.gz"),
    }
    return {name: lines[:LINES] for name, lines in found.items()}


def judge(model, lines, stem, **options):
    judged(lines, ["".join(found) for found in model.paraphrase(lines, **options)], stem)


def judged(lines, outputs, stem):
    """The figures. It also keeps fifty of the answers, drawn at random, for reading."""
    answers = [f"{a}\t{b}" for a, b in zip(lines, outputs, strict=True) if b]
    sample = random.Random(1).sample(answers, min(50, len(answers)))
    files = {"sources": lines, "outputs": outputs, "sample": sample}
    for suffix, texts in files.items():
        stem.with_suffix(f".{suffix}").write_text("".join(f"{t}\n" for t in texts), "utf-8")
    paths = stem.with_suffix(".sources"), stem.with_suffix(".outputs")
    figures = json.loads(subprocess.check_output([sys.executable, JUDGE, *paths]))
    print(stem.name, figures, flush=True)
    return figures


def quality(model, data, folder, split):
    for name, lines in sources(data, split).items():
        judge(model, lines, folder / name)


def critic(model, data, folder, split):
    for name, lines in list(sources(data, split).items())[:2]:
        judge(model, lines, folder / f"{name}-critic", critic=CRITIC)


def ablation(model, data, folder, split):
    engine, lines = model._engine, sources(data, split)["queries"]
    whole = engine.paraphraser
    for name, changes in {
        "no-critic": {"known": dataclasses.replace(whole.known, critic=None)},
        "no-check": {"meaning": None},
    }.items():
        engine.paraphraser = dataclasses.replace(whole, **changes)
        judge(model, lines, folder / f"queries-{name}")
    engine.paraphraser = whole


def speed(model, data, folder, split):
    for name, lines in sources(data, split).items():
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            model.paraphrase(lines, threads=2)
            seconds.append(time.perf_counter() - start)
        print(f"{name}: {len(lines) / min(seconds):,.0f} lines a second")


def perturbed(text, draw):
    """Two words swap, or one is dropped (Wei and Zou 2019)."""
    words = text.split()
    first, second = (draw.randrange(len(words)) for _ in range(2))
    words[first], words[second] = words[second], words[first]
    dropped = text.split()[:first] + text.split()[first + 1 :]
    return " ".join(draw.choice([words, dropped or words]))


def augment(model, data, folder, split, draws=5):
    """Each control adds as many rows of each example as the paraphrases do."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    from pytreerae.tasks.classify.regression import unfitted_regression

    rows = np.array(rows_of(data / "banking77/train.tsv.gz", "label", "text"), object)
    tests = (
        rows[1::3] if split == "dev" else rows_of(data / "banking77/test.tsv.gz", "label", "text")
    )
    pool, (true, asked) = rows[::3] if split == "dev" else rows, zip(*tests, strict=True)
    scores = {}
    for draw in map(random.Random, range(draws)):
        labels = sorted(set(pool[:, 0]))
        shots = [
            row for label in labels for row in draw.sample(pool[pool[:, 0] == label].tolist(), 5)
        ]
        lists = model.paraphrase([text for _, text in shots], 4)
        for name, make in {
            "alone": None,
            "copies": lambda text, _: text,
            "swaps and drops": lambda text, _, draw=draw: perturbed(text, draw),
            "paraphrases": lambda _, found: str(found),
        }.items():
            pairs = zip(shots, lists if make else [[]] * len(shots), strict=True)
            more = [(label, make(text, one)) for (label, text), found in pairs for one in found]
            known, texts = zip(*shots, *more, strict=True)
            classifier = make_pipeline(TfidfVectorizer(), unfitted_regression(10)).fit(texts, known)
            scores.setdefault(name, []).append(classifier.score(asked, true))
    print(", ".join(f"{name} {np.mean(accuracies):.1%}" for name, accuracies in scores.items()))


if __name__ == "__main__":
    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    data, folder = map(Path, sys.argv[1:3])
    model = rae.load(folder / "semantic.safetensors")
    for stage in (name for name in sys.argv[3:] if name != "dev"):
        globals()[stage](model, data, folder, "dev" if "dev" in sys.argv[3:] else "test")
