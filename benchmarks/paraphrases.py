"""The paraphrases of `english`: their quality, what each part earns, speed, and augmentation.

    python benchmarks/paraphrases.py DATA FOLDER STAGE... [--dev] [--trained FILE...]

FOLDER takes the outputs. `quality` leaves there fifty answers of each set, drawn at random, to be
read. `judge` scores those outputs with large models, which need PyTorch.
"""

import argparse
import dataclasses
import json
import random
import subprocess
import sys
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
from corpora import rows_of

import pytreerae as rae
from pytreerae.tasks.paraphrase.judged import search
from pytreerae.tasks.paraphrase.judged.judges import Judges

JUDGE = Path(__file__).with_name("judge_paraphrases.py")
READ_ANSWERS = 50
EDITS_BY_PROPOSER = {
    "listed synonyms": "synonym",
    "wordings from pairs": "wording pattern",
    "openings": "opening",
    "indirect questions": "indirect-question how-come",
    "commands": "please request",
    "objects": "move-object move-particle",
    "predicates": "among invert although",
    "adverbials": "connective move-time move-adverb",
    "moved phrases": "move-forward move-back",
    "reported speech": "report-first report-last according-to move-source move-speaker",
}


def sources(given):
    """Lines of each set, drawn at random."""
    data = given.data
    health = list(rae.read_lines(data / "text/health.txt.xz"))
    middle = len(health) // 2
    trained = {line for path in given.trained for line in rae.read_lines(path)}
    commands = rows_of(data / f"hwu64/{'dev' if given.dev else 'test'}.tsv.gz", "text")
    queries = rows_of(data / f"banking77/{'train' if given.dev else 'test'}.tsv.gz", "text")
    sets = {
        "news": rae.read_lines(data / f"wmt/newstest{2011 if given.dev else 2012}.en.gz"),
        "commands": [text for (text,) in commands],
        "queries": [text for (text,) in queries],
        "health": health[:middle] if given.dev else health[middle:],
    }
    unseen = {name: [line for line in lines if line not in trained] for name, lines in sets.items()}
    return {name: random.Random(0).sample(lines, given.lines) for name, lines in unseen.items()}


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def first_answers(model, lines, given, **options):
    lists = model.paraphrase(lines, threads=given.threads, **options)
    return [found[0] if found else "" for found in lists]


def quality(model, given):
    for name, lines in sources(given).items():
        outputs = first_answers(model, lines, given, boldness=given.boldness)
        answers = [(line, output) for line, output in zip(lines, outputs, strict=True) if output]
        sample = random.Random(1).sample(answers, min(READ_ANSWERS, len(answers)))
        write_lines(given.folder / f"{name}.sources", lines)
        write_lines(given.folder / f"{name}.outputs", outputs)
        rows = (f"{line}\t{output}\t{output.confidence:.3f}" for line, output in sample)
        write_lines(given.folder / f"{name}.sample", rows)
        confidence = np.mean([output.confidence for _, output in answers])
        print(f"{name}: {len(answers) / len(lines):.1%} answered, with confidence {confidence:.3f}")


def judge(_, given):
    """Of the first `--lines` of the outputs that `quality` left."""
    for name in ("news", "commands", "queries", "health"):
        paths = [given.folder / f"{name}.judged-{side}" for side in ("sources", "outputs")]
        for side, path in zip(("sources", "outputs"), paths, strict=True):
            lines = (given.folder / f"{name}.{side}").read_text("utf-8").split("\n")[:-1]
            write_lines(path, lines[: given.lines])
        print(
            name, json.loads(subprocess.check_output([sys.executable, JUDGE, *paths])), flush=True
        )


def remembering(judges):
    """The same judges, which are asked nothing twice."""
    scores = {}
    vectors = {}

    def fillings(gaps):
        keys = [(before, after, tuple(texts)) for before, after, texts in gaps]
        new = [key for key in dict.fromkeys(keys) if key not in scores]
        scores.update(zip(new, judges.fillings(new), strict=True))
        return [scores[key] for key in keys]

    def encode(texts):
        new = [text for text in texts if text not in vectors]
        vectors.update(zip(new, judges.vectors(new) if new else [], strict=True))
        return np.array([vectors[text] for text in texts])

    return Judges(fillings, encode)


def without_edits(names):
    """A context in which nothing proposes those."""
    propose = search.proposals

    def fewer(*arguments):
        return [[edit for edit in edits if edit.name not in names] for edits in propose(*arguments)]

    return mock.patch.object(search, "proposals", fewer)


def ablation(model, given):
    """The share of all lines that are answered, and of those whose answer changes."""
    lines = [line for its_lines in sources(given).values() for line in its_lines]
    engine = model._engine
    engine.paraphraser = dataclasses.replace(
        engine.paraphraser, judges=remembering(engine.paraphraser.judges)
    )
    usual = first_answers(model, lines, given)

    def report(name, **options):
        outputs = first_answers(model, lines, given, **options)
        changed = [row for row in zip(lines, usual, outputs, strict=True) if row[1] != row[2]]
        write_lines(given.folder / f"{name}.changed", map("\t".join, changed))
        answered = np.mean(list(map(bool, outputs)))
        print(
            f"{name}: {answered:.1%} answered, {len(changed) / len(lines):.1%} changed", flush=True
        )

    report("whole")
    for proposer, names in EDITS_BY_PROPOSER.items():
        with without_edits(names.split()):
            report(f"no {proposer}")
    with mock.patch.object(engine.paraphraser.known, "terms", frozenset()):
        report("no terms")
    with mock.patch.object(search, "_claims_the_same", return_value=True):
        report("no check by the tree")
    report("no T5", weights={"fluency": 0})
    report("no teacher for each edit", weights={"meaning": 0})
    for boldness in (0, 2, 4):
        report(f"boldness {boldness}", boldness=boldness)


def speed(model, given):
    for name, lines in sources(given).items():
        first_answers(model, lines[:10], given)  # opens the pretrained models
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            first_answers(model, lines, given)
            seconds.append(time.perf_counter() - start)
        print(f"{name}: {len(lines) / min(seconds):,.0f} lines a second")


def augment(model, given, draws=3, shots=5):
    """Banking77, from a few examples of each intent, with and without four paraphrases of each."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    from pytreerae.tasks.classify.regression import unfitted_regression

    pool = rows_of(given.data / "banking77/train.tsv.gz", "label", "text")
    tests = rows_of(given.data / "banking77/test.tsv.gz", "label", "text")
    if given.dev:
        pool, tests = pool[::3], pool[1::3]
    true_labels, asked = map(list, zip(*tests, strict=True))

    def by_tf_idf(texts, labels):
        pipeline = make_pipeline(TfidfVectorizer(), unfitted_regression(10))
        return pipeline.fit(texts, labels).score(asked, true_labels)

    def by_english(texts, labels):
        classifier = rae.Classifier.train(texts, labels, init=model, threads=given.threads)
        return classifier.evaluate(asked, true_labels, threads=given.threads).accuracy

    accuracies = {}
    for draw in map(random.Random, range(draws)):
        rows = []
        for label in sorted({label for label, _ in pool}):
            rows += draw.sample([row for row in pool if row[0] == label], shots)
        lists = model.paraphrase([text for _, text in rows], 4, threads=given.threads)
        pairs = zip(rows, lists, strict=True)
        added = [(label, str(text)) for (label, _), found in pairs for text in found]
        for name, its_rows in (("as given", rows), ("with paraphrases", rows + added)):
            labels, texts = map(list, zip(*its_rows, strict=True))
            accuracies.setdefault(f"tf-idf, {name}", []).append(by_tf_idf(texts, labels))
            accuracies.setdefault(f"english, {name}", []).append(by_english(texts, labels))
    for name, found in sorted(accuracies.items()):
        print(f"{name}: {np.mean(found):.1%}, from {min(found):.1%} to {max(found):.1%}")


def main():
    stages = {stage.__name__: stage for stage in (quality, judge, ablation, speed, augment)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("stages", nargs="+", choices=stages)
    parser.add_argument("--dev", action="store_true", help="use the dev sets")
    parser.add_argument("--trained", nargs="+", default=[], help="the recipe's files of lines")
    parser.add_argument("--model", default="english")
    parser.add_argument("--lines", type=int, default=200, help="of each set")
    parser.add_argument("--boldness", type=float, default=1.0, help="for `quality`")
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()

    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    given.folder.mkdir(parents=True, exist_ok=True)
    model = rae.load(given.model)
    for name in given.stages:
        stages[name](model, given)


if __name__ == "__main__":
    main()
