"""Both errors of the check that keeps `duplicates` from joining sentences that contradict.

    python benchmarks/contrasts.py DATA MODEL

It is run on the pairs that the model finds near, since `duplicates` checks no others.
"""

import sys
from pathlib import Path

import numpy as np
from corpora import rows_of

import pytreerae as rae
from pytreerae.text.contrasts import claims_of, claims_of_text, contradict

THRESHOLD = 0.9  # the default of `duplicates`
MOST_PAIRS = 1500


def pair_sets(data: Path) -> dict[str, list[tuple[str, str]]]:
    """Pairs of sentences, by a name that says whether they mean the same."""
    paws = rows_of(data / "paws/dev.tsv.gz", "label", "text_a", "text_b")
    sts = rows_of(data / "stsb/dev.tsv.gz", "score", "text_a", "text_b")
    everyday = rows_of(data / "pairs/everyday.tsv.gz", "text_a", "text_b")
    return {
        "PAWS, alike": [(a, b) for label, a, b in paws if label == "1"],
        "PAWS, unlike": [(a, b) for label, a, b in paws if label == "0"],
        "STS of 4.5 or more": [(a, b) for score, a, b in sts if float(score) >= 4.5],
        "STS under 3.5": [(a, b) for score, a, b in sts if float(score) < 3.5],
        "everyday, alike": [(a, b) for a, b in everyday[:: len(everyday) // MOST_PAIRS]],
    }


def main(data: Path, model_name: str) -> None:
    model = rae.load(model_name)
    print("pairs", "near", "flagged with trees", "flagged from text alone", sep="\t")
    for name, pairs in pair_sets(data).items():
        firsts = model.parser.parse([first for first, _ in pairs])
        seconds = model.parser.parse([second for _, second in pairs])
        first_vectors = model.encode(firsts, part="meaning", threads=1)
        second_vectors = model.encode(seconds, part="meaning", threads=1)
        cosines = np.einsum("ij,ij->i", first_vectors, second_vectors)
        near = np.flatnonzero(cosines >= THRESHOLD).tolist()
        by_tree = [contradict(claims_of(firsts[row]), claims_of(seconds[row])) for row in near]
        by_text = [contradict(*map(claims_of_text, pairs[row])) for row in near]
        print(name, len(near), f"{np.mean(by_tree):.1%}", f"{np.mean(by_text):.1%}", sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
