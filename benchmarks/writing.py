"""The searching writer: sentences from meanings, from other encoders' vectors, and from blends.

    python benchmarks/writing.py DATA MODEL STAGE... [--dev] [--lines N] [--threads N]

The stages are meanings, teacher, bridge, centroids, midpoints, topics, speed and images. Lines are
drawn at random, and BLEU ignores case and punctuation. The stages that make blends print what they
wrote, for a reader to judge.
"""

import argparse
import gzip
import resource
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from corpora import rows_of

import pytreerae as rae
from pytreerae.tasks.semantic.audit import recovery

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_ENCODER = "intfloat/e5-small-v2"
OTHER_PROMPT = "query: "
BLENDS = 50
SHOWN = 4


class Benchmark:
    """Each public method is a stage."""

    def __init__(self, arguments):
        self._data = arguments.data
        self._model = rae.load(arguments.model)
        self._is_dev = arguments.dev
        self._count = arguments.lines
        self._threads = {"threads": arguments.threads}
        self._split = "dev" if arguments.dev else "test"

    def meanings(self):
        """From a line's meaning, with no form."""
        for name, lines in self._lines().items():
            vectors = self._model.encode(lines, part="meaning", **self._threads)
            self._score(f"meaning, {name}", lines, self._model.decode, vectors)

    def teacher(self):
        """From the teacher's own vector."""
        teacher = rae.load(TEACHER, precision="float32")
        for name, lines in self._lines().items():
            vectors = teacher.encode(lines, **self._threads)
            self._score(f"MiniLM, {name}", lines, self._model.decode, vectors)

    def bridge(self):
        """From another encoder's vector, through a bridge that learns from the training set."""
        start = time.process_time()
        known = [text for _, text in self._table("hwu64/train", "label", "text")]
        bridge = rae.Bridge.train(
            self._model, known, encoder=OTHER_ENCODER, prompt=OTHER_PROMPT, **self._threads
        )
        print(f"the bridge learned {len(known):,} lines in {time.process_time() - start:.0f} CPU s")
        lines = self._lines()["commands"]
        encoder = rae.load(OTHER_ENCODER, precision="float32")
        vectors = encoder.encode(lines, prompt=OTHER_PROMPT, **self._threads)
        self._score("e5-small-v2, commands", lines, bridge.write, vectors)

    def centroids(self):
        """Of ten lines of one intent."""
        intents, vectors = self._centroids()
        for intent, text in zip(intents, self._model.decode(vectors, **self._threads), strict=True):
            print(f"{intent}\t{text}")

    def midpoints(self):
        """Of two commands of up to eight words."""
        commands = self._table(f"hwu64/{self._split}", "text")
        short = drawn([text for (text,) in commands if len(text.split()) <= 8], 2 * BLENDS)
        vectors = self._model.encode(short, **self._threads)
        written = self._model.decode(vectors[::2] + vectors[1::2], **self._threads)
        for first, second, text in zip(short[::2], short[1::2], written, strict=True):
            print(f"{first}\t{second}\t{text}")

    def topics(self):
        """Twenty of each set, with the commonest true label among each one's members."""
        banking = "banking77/train" if self._is_dev else "banking77/test"
        for name in (banking, "stackoverflow/titles"):
            rows = drawn(self._table(name, "label", "text"), 4000)
            for topic in self._model.topics([text for _, text in rows], 20, **self._threads):
                labels = [rows[row][0] for row in topic.rows]
                commonest = max(sorted(set(labels)), key=labels.count)
                print(f"{commonest}\t{topic.sentence.method}\t{topic.sentence}")

    def speed(self):
        """Run it alone, for the sake of the peak memory."""
        _, vectors = self._centroids()
        self._model.decode(vectors[:2], **self._threads)
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            self._model.decode(vectors, **self._threads)
            seconds.append(time.perf_counter() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{len(vectors) / np.median(seconds):.1f} centroids a second; peak {peak:.0f} MB")

    def images(self):
        """Image search on Flickr8k."""
        rows, known = zip(*self._table("flickr8k/train", "row", "text"), strict=True)
        features = self._data / "flickr8k/train.npy"
        bridge = rae.Bridge.train(self._model, known, features, map(int, rows), **self._threads)
        true, asked = zip(*self._table(f"flickr8k/{self._split}", "row", "text"), strict=True)
        found = bridge.search(asked, self._data / f"flickr8k/{self._split}.npy", **self._threads)
        is_right = np.array([hits.rows for hits in found]) == np.array(true, int)[:, None]
        print(f"first {is_right[:, 0].mean():.1%}, in the first ten {is_right.any(1).mean():.1%}")

    def _table(self, name, *columns):
        return rows_of(self._data / f"{name}.tsv.gz", *columns)

    def _lines(self):
        commands = [text for (text,) in self._table(f"hwu64/{self._split}", "text")]
        year = 2011 if self._is_dev else 2012
        with gzip.open(self._data / f"wmt/newstest{year}.en.gz", "rt", encoding="utf-8") as file:
            news = [line.strip() for line in file if 8 <= len(line.split()) <= 20]
        return {"commands": drawn(commands, self._count), "news": drawn(news, self._count)}

    def _centroids(self):
        by_intent = defaultdict(list)
        for intent, text in self._table(f"hwu64/{self._split}", "label", "text"):
            by_intent[intent].append(text)
        intents = drawn([name for name, texts in by_intent.items() if len(texts) >= 10], BLENDS)
        groups = (drawn(by_intent[intent], 10) for intent in intents)
        means = [self._model.encode(group, **self._threads).mean(axis=0) for group in groups]
        return intents, np.array(means)

    def _score(self, name, lines, write, vectors):
        start = time.process_time()
        written = write(vectors, **self._threads)
        seconds = (time.process_time() - start) / len(lines)
        words, bleu, exact = recovery(lines, written)
        figures = f"BLEU {bleu:.1f}, {exact:.0%} exact, {words:.0%} of words"
        print(f"{name}: {figures}; {len(lines)} lines, {seconds:.2f} CPU s each", flush=True)
        for line, text in zip(lines[:SHOWN], written, strict=False):
            print(f"    {line}\t{text}")


def drawn(items, count):
    """Up to so many, at random, and the same each time."""
    return [items[place] for place in np.random.default_rng(0).permutation(len(items))[:count]]


def main():
    stages = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("stages", nargs="+", choices=stages)
    parser.add_argument("--dev", action="store_true", help="use the dev sets")
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments)
    for stage in arguments.stages:
        getattr(benchmark, stage)()


if __name__ == "__main__":
    main()
