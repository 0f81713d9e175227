"""Trains each tool with and without its extra features, beside a simple baseline.

The baseline is tf-idf with a logistic regression, which for acts stops at 200 iterations, short of
converging.

With --init, each tool instead starts from that semantic model, fast and then precise.
"""

from __future__ import annotations

import argparse
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import numpy as np
from corpora import GLOVE, PARSER
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline

import pytreerae as rae
from pytreerae.formats.table import scan_table
from pytreerae.models.binary_rae.config import LearnedComposition
from pytreerae.tasks.classify.regression import unfitted_regression
from pytreerae.tasks.classify.scoring import accuracy_of, folds_of, spearman
from pytreerae.tasks.search.config import FIXED

FOLDS = 10
LEARNED = get_args(LearnedComposition)
SPEEDS = ["fast", "precise"]


def read(path: Path, *columns: str) -> tuple[list[list[str]], list[str]]:
    """The rows, and apart from them, the last column."""
    rows = [row.cells for row in scan_table(path, columns)]
    return [row[:-1] for row in rows], [row[-1] for row in rows]


def report(name: str, work: Callable[[], str], repeats: int = 1) -> None:
    start = time.perf_counter()
    print(f"{name}: {work()}; {(time.perf_counter() - start) / repeats:.0f} s", flush=True)


def tf_idf(strength: float):
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", sublinear_tf=True)
    return make_pipeline(words, unfitted_regression(strength, steps=200))


def reviews(data: Path, vectors: rae.WordVectors, _: str) -> None:
    rows, labels = read(data / "sentiment/mr.tsv.gz", "text", "label")
    texts, split = [text for (text,) in rows], PredefinedSplit(folds_of(labels, FOLDS, 0))
    report(
        "tf-idf",
        lambda: f"{cross_val_score(tf_idf(10), texts, labels, cv=split).mean():.2%}",
        FOLDS,
    )

    def validate(rows: list, **settings: object) -> Callable[[], str]:
        work = functools.partial(rae.Classifier.cross_validate, rows, labels, FOLDS)
        return lambda: f"{work(vectors=vectors, **settings).accuracy:.2%}"

    report("binary", validate(texts, extras=False), FOLDS)
    report("binary with extras", validate(texts), FOLDS)
    report(
        "tree",
        validate(list(rae.Parser(data / PARSER).parse(texts)), encoder="tree", extras=False),
        FOLDS,
    )


def pairs(data: Path, vectors: rae.WordVectors, _: str) -> None:
    train, test = (
        read(data / f"msrp/{name}.tsv.gz", "text_a", "text_b", "label")
        for name in ("train", "test")
    )

    def baseline() -> str:
        words = TfidfVectorizer().fit([text for pair in train[0] for text in pair])

        def cosines(rows: list[list[str]]) -> np.ndarray:
            a, b = map(words.transform, zip(*rows, strict=True))
            return np.asarray(a.multiply(b).sum(axis=1))

        predicted = (
            unfitted_regression(100, steps=100)
            .fit(cosines(train[0]), train[1])
            .predict(cosines(test[0]))
        )
        return describe(accuracy_of(zip(predicted.tolist(), test[1], strict=True)))

    def describe(result: rae.Accuracy) -> str:
        return f"{result.accuracy:.2%}, F1 {100 * result.f1['1']:.1f}"

    report("tf-idf cosine", baseline)
    for extras in (False, True):

        def model(extras=extras):
            return rae.PairClassifier.train(*train, vectors=vectors, extras=extras)

        report(f"extras {extras}", lambda model=model: describe(model().evaluate(*test)))


def acts(data: Path, vectors: rae.WordVectors, split: str) -> None:
    columns = ("conversation", "speaker", "text", "label")
    train, test = (read(data / f"swda/{name}.tsv.gz", *columns) for name in ("train", split))

    def model(extras: bool) -> str:
        tagger = rae.ActTagger.train(*train, vectors=vectors, extras=extras)
        return f"{tagger.evaluate(*test).accuracy:.2%}"

    for extras in (False, True):
        report(f"extras {extras}", functools.partial(model, extras))
    texts = [[row[2] for row in rows] for rows, _ in (train, test)]
    baseline = tf_idf(3).set_params(tfidfvectorizer__min_df=5)
    report("tf-idf", lambda: f"{baseline.fit(texts[0], train[1]).score(texts[1], test[1]):.2%}")


def similarity(
    data: Path, vectors: rae.WordVectors, split: str, autoencoder: Path | None = None
) -> None:
    train, (rows, scores) = (
        read(data / f"stsb/{name}.tsv.gz", "text_a", "text_b", "score") for name in ("train", split)
    )
    texts, (a, b) = [text for pair in train[0] for text in pair], zip(*rows, strict=True)

    def score(cosines: object) -> str:
        return f"{spearman(np.ravel(cosines), np.array(scores, float)):.3f}"

    words = TfidfVectorizer().fit(texts)
    report("tf-idf", lambda: score(words.transform(a).multiply(words.transform(b)).sum(axis=1)))
    for composition, extras in [("sum", True), *((name, False) for name in FIXED + LEARNED)]:
        settings = {"vectors": vectors, "composition": composition, "extras": extras}
        report(
            f"{composition}, extras {extras}",
            lambda s=settings: score(rae.SentenceEncoder.train(texts, **s).similarity(a, b)),
        )
    if autoencoder:
        model, parser = rae.load(autoencoder), rae.Parser(data / PARSER)
        report(
            "the autoencoder's words",
            lambda: score(rae.SentenceEncoder.from_autoencoder(model).similarity(a, b)),
        )
        x, y = (model.encode(parser.parse(side)) for side in (a, b))
        report(
            "the autoencoder's vector",
            lambda: score(
                np.sum(x * y, axis=1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)
            ),
        )


def started(task: str, data: Path, split: str, **start: object) -> str:
    """The score of a tool that starts from a semantic model. `start` goes to its `train`."""
    if task == "reviews":
        rows, labels = read(data / "sentiment/mr.tsv.gz", "text", "label")
        texts = [text for (text,) in rows]
        return f"{rae.Classifier.cross_validate(texts, labels, FOLDS, **start).accuracy:.2%}"
    if task == "pairs":
        columns = ("text_a", "text_b", "label")
        train, test = (read(data / f"msrp/{name}.tsv.gz", *columns) for name in ("train", "test"))
        result = rae.PairClassifier.train(*train, **start).evaluate(*test)
        return f"{result.accuracy:.2%}, F1 {100 * result.f1['1']:.1f}"
    columns = ("conversation", "speaker", "text", "label")
    train, test = (read(data / f"swda/{name}.tsv.gz", *columns) for name in ("train", split))
    tagger = rae.ActTagger.train(*train, vectors=data / GLOVE, **start)
    return f"{tagger.evaluate(*test).accuracy:.2%}"


def main() -> None:
    tasks = {task.__name__: task for task in (reviews, pairs, acts, similarity)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument(
        "--split", choices=["dev", "test"], default="test", help="where there are both"
    )
    parser.add_argument("--autoencoder", type=Path, help="a model for `similarity` to measure too")
    parser.add_argument("--init", metavar="MODEL", help="a semantic model, such as english")
    parser.add_argument("--speeds", nargs="+", choices=SPEEDS, default=SPEEDS, help="with --init")
    args = parser.parse_args()
    if args.init:
        if args.task == "similarity":
            parser.error("similarity starts from no model")
        for speed in args.speeds:
            start = {"init": rae.load(args.init), "precise": speed == "precise"}
            report(speed, functools.partial(started, args.task, args.data, args.split, **start))
        return
    more = [args.autoencoder] * (args.task == "similarity")
    tasks[args.task](args.data, rae.read_vectors(args.data / GLOVE), args.split, *more)


if __name__ == "__main__":
    main()
