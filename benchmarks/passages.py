"""Does an abstract's best passage rank it as well as its whole text does? nDCG@10 on Cranfield.

    python benchmarks/passages.py DATA [--model english] [--sizes 300 600 1000]

Sizes were compared on the dev half alone: the first query, the third, and so on.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from english import collection, ndcg

import pytreerae as rae
from pytreerae.text.blocks import plain_blocks
from pytreerae.text.passages import passages_of

HALVES = {"dev": slice(0, None, 2), "test": slice(1, None, 2), "all": slice(None)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="english")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000])
    parser.add_argument("--halves", nargs="+", choices=HALVES, default=list(HALVES))
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()

    encode = functools.partial(rae.load(given.model).encode, part="meaning", threads=given.threads)
    documents, queries, answers = collection(given.data, "Cranfield")
    query_vectors = encode(queries)
    cosines = {}  # of each text to the queries; a short abstract is its own passage

    def show(title, texts_of_documents):
        new = sorted({text for texts in texts_of_documents for text in texts} - cosines.keys())
        cosines.update(zip(new, encode(new) @ query_vectors.T, strict=True))
        best = [np.max([cosines[text] for text in texts], axis=0) for texts in texts_of_documents]
        scores = np.column_stack(best)
        figures = {name: ndcg(scores[HALVES[name]], answers[HALVES[name]]) for name in given.halves}
        count = sum(map(len, texts_of_documents))
        cells = (f"{name} {figure:.4f}" for name, figure in figures.items())
        print(f"{title:20}{count:6,} vectors", *cells, sep="  ", flush=True)
        judged = np.flatnonzero(answers.any(axis=1))
        return np.array([ndcg(scores[[query]], answers[[query]]) for query in judged])

    of_whole = show("whole text", [[document] for document in documents])
    for size in given.sizes:
        passages = (passages_of(plain_blocks([document]), size) for document in documents)
        texts = [[passage.text for passage in cut] or [""] for cut in passages]
        gains = show(f"passages of {size}", texts) - of_whole
        if "all" in given.halves:
            error = gains.std(ddof=1) / np.sqrt(len(gains))
            counts = f"{np.sum(gains > 0)} queries gain and {np.sum(gains < 0)} lose"
            print(f"    {counts}; mean {gains.mean():+.4f}, standard error {error:.4f}")


if __name__ == "__main__":
    main()
