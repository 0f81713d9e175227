"""The share of lines whose exact text comes back from each way to store their vectors.

    python benchmarks/storage.py DATA [--model MODEL] [--lines N]

The lines are drawn from the test set of UD English-EWT. faiss's quantisers learn from all of it.
"""

import argparse
import random
import warnings
from pathlib import Path

import faiss
import ml_dtypes
import numpy as np

import pytreerae as rae

LONG = 100  # characters


def ways_to_store(training):
    """By name, functions from vectors to what a store would give back."""

    def by_faiss(description):
        codec = faiss.index_factory(training.shape[1], description)
        codec.train(training)
        return lambda vectors: codec.sa_decode(codec.sa_encode(vectors))

    def scaled_int8(vectors):
        return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True))

    return {
        "float32": lambda vectors: vectors,
        "float16": lambda vectors: vectors.astype(np.float16),
        "4 decimals": lambda vectors: vectors.round(4),
        "3 decimals": lambda vectors: vectors.round(3),
        "bfloat16": lambda vectors: vectors.astype(ml_dtypes.bfloat16),
        "int8, by the largest number": scaled_int8,
        "int8, times 127": lambda vectors: np.rint(127 * vectors),
        "faiss SQ8": by_faiss("SQ8"),
        "faiss SQ4": by_faiss("SQ4"),
        "faiss PQ64x4": by_faiss("PQ64x4"),
        "signs": np.sign,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--model", default="english")
    parser.add_argument("--lines", type=int, default=1000)
    given = parser.parse_args()

    warnings.simplefilter("ignore", rae.PytreeraeWarning)  # of the lines that are counted here
    model = rae.load(given.model)
    lines = [tree.text for tree in rae.read_conllu(given.data / "ud-ewt/test.conllu.gz")]
    random.Random(0).shuffle(lines)
    vectors = model.encode(lines)
    is_long = np.array([len(line) > LONG for line in lines[: given.lines]])
    print(f"{is_long.sum()} of {len(is_long)} lines have more than {LONG} characters")
    for name, stored in ways_to_store(vectors).items():
        texts = model.decode(stored(vectors[: given.lines]), method="exact")
        is_right = np.array([text == line for text, line in zip(texts, lines, strict=False)])
        claims_exact = np.array([text.exact for text in texts])
        wrong = np.sum(claims_exact & ~is_right)
        shares = f"{is_right.mean():.1%} of all, {is_right[is_long].mean():.1%} of the long"
        print(f"{name}: {shares}; {wrong} are wrongly called exact", flush=True)


if __name__ == "__main__":
    main()
