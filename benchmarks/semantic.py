"""The semantic preset beside all-MiniLM-L6-v2: meaning, exactness, speed, and what each part earns.

    python benchmarks/semantic.py DATA PARSER FOLDER [train] [meaning] [exact] [speed] [ablation]

FOLDER keeps the model between runs. MiniLM runs in ONNX Runtime's int8. With no stage named,
all but the ablation run.
"""

import functools
import re
import sys
import time
import warnings
import zlib
from pathlib import Path

import numpy as np
from peers.minilm import onnx_runtime_int8

import pytreerae as rae
from pytreerae.cli.main import main
from pytreerae.formats.table import scan_table
from pytreerae.tasks.classify.scoring import spearman
from pytreerae.tasks.semantic.pairs import pair_tables

GLOVE = "glove/glove.6B.100d.top100k.txt.gz"
PAIR = ("label", "text_a", "text_b")


def rows_of(path, *columns):
    return [row.cells for row in scan_table(path, columns)]


def snli(data, held_out):
    """A tenth of the premises are held out."""
    rows = [row for row in rows_of(data / "snli/train.tsv.gz", *PAIR) if row[0] != "neutral"]
    return [row for row in rows if (zlib.crc32(row[1].encode()) % 10 == 0) == held_out]


def letters_of(sentence):
    """What stays the same when a sentence is cased, spaced or punctuated otherwise."""
    return re.sub(r"\W+", "", sentence.lower())


@functools.cache
def training_sentences(data):
    tables = [*data.glob("pairs/*.tsv.gz"), data / "paws/train.tsv.gz"]
    pairs = [pair for table in tables for pair in rows_of(table, "text_a", "text_b")]
    pairs += [row[1:] for row in snli(data, held_out=False)]
    return {letters_of(sentence) for pair in pairs for sentence in pair}


def unseen(rows, data):
    """The labelled pairs that share no sentence with any pair that a model here trains on.

    Holding out SNLI's premises is not enough, as one hypothesis may be written for many.
    """
    seen = training_sentences(data)
    return [row for row in rows if seen.isdisjoint(map(letters_of, row[1:]))]


def pair_files(data, folder):
    lines = ["\t".join(row) + "\n" for row in [PAIR, *snli(data, False)]]
    (folder / "snli.tsv").write_text("".join(lines), encoding="utf-8")
    return [*sorted(data.glob("pairs/*.tsv.gz")), data / "paws/train.tsv.gz", folder / "snli.tsv"]


def train(data, parser, folder):
    command = ["train", data / "wiki-trivia/train.txt.gz", "--preset", "semantic"]
    command += ["--parser", parser, "--vectors", data / GLOVE]
    command += ["-o", folder / "semantic.safetensors"]
    command += ["--pairs", *pair_files(data, folder)]
    start = time.perf_counter()
    main(list(map(str, command)), standalone_mode=False)
    print(f"trained in {time.perf_counter() - start:.0f} s")


def auc(scores, is_like):
    like, unlike = scores[is_like, None], scores[~is_like]
    return float(np.mean(like > unlike) + np.mean(like == unlike) / 2)


def meaning_figures(encode, data):
    def cosines(rows):
        a, b = (encode([row[side] for row in rows]) for side in (1, 2))
        return np.asarray(a.multiply(b).sum(1) if hasattr(a, "nnz") else (a * b).sum(1)).ravel()

    def pair_auc(rows):
        return auc(cosines(rows), np.array([row[0] in ("1", "entailment") for row in rows]))

    sts = rows_of(data / "stsb/test.tsv.gz", "score", "text_a", "text_b")
    (labels, known), (true, asked) = (
        zip(*rows_of(data / f"banking77/{name}.tsv.gz", "label", "text"), strict=True)
        for name in ("train", "test")
    )
    nearest = np.asarray((encode(list(asked)) @ encode(list(known)).T).argmax(axis=1)).ravel()
    figures = {
        "STS-B": spearman(cosines(sts), np.array([float(row[0]) for row in sts])),
        "PAWS": pair_auc(unseen(rows_of(data / "paws/dev.tsv.gz", *PAIR), data)),
        "SNLI": pair_auc(unseen(snli(data, held_out=True), data)),
        "Banking77": np.mean(np.array(labels)[nearest] == np.array(true)),
    }
    return "  ".join(f"{name} {value:.3f}" for name, value in figures.items())


def five_shot(model, data, draws=5):
    labels, texts = map(
        np.array, zip(*rows_of(data / "banking77/train.tsv.gz", "label", "text"), strict=True)
    )
    true, asked = zip(*rows_of(data / "banking77/test.tsv.gz", "label", "text"), strict=True)
    scores = []
    for random in map(np.random.default_rng, range(draws)):
        rows = np.concatenate(
            [random.choice(np.flatnonzero(labels == name), 5, False) for name in np.unique(labels)]
        )
        classifier = rae.Classifier.train(texts[rows].tolist(), labels[rows].tolist(), init=model)
        scores.append(classifier.evaluate(asked, true).accuracy)
    return np.mean(scores)


def meaning(data, parser, folder):
    model = rae.load(folder / "semantic.safetensors")
    print(
        "pytreerae", meaning_figures(model.encode, data), f" five-shot {five_shot(model, data):.3f}"
    )
    print("MiniLM   ", meaning_figures(onnx_runtime_int8(folder), data))


def as_int8(vectors):
    """Each vector is scaled by its largest number."""
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)
    return np.rint(127 * vectors / largest).astype(np.int8)


def exact(data, parser, folder):
    exactness(rae.load(folder / "semantic.safetensors"), data)


def exactness(model, data):
    for name, lines in {
        "wiki-trivia": rae.read_lines(data / "wiki-trivia/test.txt.gz"),
        "ud-ewt": [tree.text for tree in rae.read_conllu(data / "ud-ewt/test.conllu.gz")],
        "messy lines": rae.read_lines(Path(__file__).parents[1] / "tests/inputs/messy.txt"),
    }.items():
        vectors = model.encode(lines)
        for kind, stored in (("float16", vectors.astype(np.float16)), ("int8", as_int8(vectors))):
            back = model.decode(stored, method="exact")
            same = np.array([a == b for a, b in zip(lines, back, strict=True)])
            wrongly_sure = sum(b.exact for b in back) - same.sum()
            print(
                f"{name}, {kind}: {same.mean():.2%} exact; {wrongly_sure} wrong ones called exact"
            )


def speed(data, parser, folder):
    model = rae.load(folder / "semantic.safetensors")
    lines = rae.read_lines(data / "wiki-trivia/test.txt.gz")
    vectors = model.encode(lines)

    def rate(work, count):
        start = time.perf_counter()
        work()
        return count / (time.perf_counter() - start)

    for threads in (1, 2):
        peer = onnx_runtime_int8(folder, threads)
        runs = [
            (
                rate(lambda n=threads: model.encode(lines, threads=n), len(lines)),
                rate(lambda encode=peer: encode(lines), len(lines)),
                rate(lambda n=threads: model.decode(vectors, threads=n), len(lines)),
            )
            for _ in range(3)
        ]
        ours, theirs, back = np.max(runs, axis=0)
        print(f"{threads} thread(s), sentences a second: {ours:,.0f}; MiniLM {theirs:,.0f}")
        print(f"  {ours / theirs:.1f} times as fast; decoding {back:,.0f}")


def ablation(data, parser, folder):
    reader, vectors = rae.Parser(parser), rae.read_vectors(data / GLOVE)
    text = reader.parse(rae.read_lines(data / "wiki-trivia/train.txt.gz"))
    pairs = pair_tables(pair_files(data, folder), reader.parse)
    for name, options in {
        "whole": {"pairs": pairs},
        "the sum of words": {"pairs": pairs, "structure_share": 0, "negation_share": 0},
        "plain text alone": {},
        "untrained": {"epochs": 0},
    }.items():
        settings = {"preset": "semantic", "writer_epochs": 0, "vectors": vectors, "parser": reader}
        model = rae.TreeRAE.train(text, **settings, **options)
        print(f"{name:18}", meaning_figures(model.encode, data), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    data, parser, folder = map(Path, sys.argv[1:4])
    folder.mkdir(exist_ok=True)
    for stage in sys.argv[4:] or ["train", "meaning", "exact", "speed"]:
        globals()[stage](data, parser, folder)
