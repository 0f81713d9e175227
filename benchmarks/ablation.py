"""What each change to the paper's model earns: trains every row, and prints a Markdown table."""

from __future__ import annotations

import argparse
import functools
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from corpora import GLOVE, WIKI

import pytreerae as rae
from pytreerae.threads import available_cores

Settings = dict[str, Any]

# Each step keeps those before it.
STEPS: dict[str, Settings] = {
    "1. Whitened words, linear output": {
        "hidden": 300,
        "epochs": 2,
        "whiten": True,
        "linear_output": True,
        "learning_rate": 0.01,
        "encoder_rate": 0.01,
    },
    "2. Sampled softmax, trained words": {"negatives": 256, "train_embeddings": True},
    "3. Sides, orthogonal starts": {
        "split_sides": True,
        "orthogonal_gain": 0.7,
        "learning_rate": 0.005,
        "encoder_rate": 0.005,
        "batch_size": 256,
    },
    "4. Ranks, and 5. refinement": {"ranks": 4, "min_slot_count": 30, "refine_steps": 60},
    "6. Fixed encoder matrices": {"encoder_rate": 0.0, "orthogonal_gain": 0.6},
}
VARIANTS: dict[str, Settings] = {
    "Sibling matrices by part of speech": {"siblings_by_pos": True},
    "Sibling weight 0.5": {"sibling_weight": 0.5},
    "Unfolding every inner node": {"unfold": True},
}
COLUMNS = [
    "Model",
    "Hidden",
    "Known words, unrefined",
    "Known words",
    "All words",
    "Exact, all words known",
    "BLEU, no tree",
]


def rows() -> dict[str, Settings]:
    settings: Settings = {"preset": "paper"}
    table = {
        "Paper preset": settings,
        "Paper preset, `--train-embeddings`": settings | {"train_embeddings": True},
    }
    for name, change in STEPS.items():
        settings = table[name] = settings | change
    full = {"correction_rank": 0}  # as in the rows above
    table["7. Marks, spares, every word: the default preset"] = full | {"hidden": 300}
    table["Default preset, small"] = small = full | {"hidden": 100}
    table["Default preset, as it comes"] = full
    table["Default preset, large"] = full | {"hidden": 512}
    return table | {name: small | change for name, change in VARIANTS.items()}


def measure(data: Path, row: tuple[str, Settings]) -> list[list[str]]:
    name, settings = row
    test = rae.read_conllu(data / WIKI.format("test"))
    model = rae.TreeRAE.train(
        rae.read_conllu(data / WIKI.format("train")),
        vectors=data / GLOVE,
        threads=1,
        **settings,
    )
    config, is_paper = model.info()["settings"], settings == {"preset": "paper"}
    evaluate = functools.partial(model.evaluate, test, threads=1)
    first = evaluate(refine=False, baseline=is_paper)
    final = evaluate(baseline=False) if config["refine_steps"] else first
    alone = f"{evaluate(given_trees=False, baseline=False).bleu:.1f}" if config["marks"] else ""
    shares = [first.known_word_accuracy, final.known_word_accuracy]
    shares += [final.word_accuracy, final.exact_known_sentences]
    lines = [[name, str(model.hidden), *(f"{share:.2%}" for share in shares), alone]]
    if is_paper:
        baseline = f"{first.baseline_known_word_accuracy:.2%}"
        lines.insert(0, ["The tree and the mean vector", "", baseline, baseline, "", "", ""])
    print(*lines[-1], file=sys.stderr, flush=True)
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds wiki-trivia/ and glove/")
    parser.add_argument("--jobs", type=int, default=available_cores(), help="rows at a time")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(functools.partial(measure, options.data), rows().items()))
    for line in [COLUMNS, ["---"] * len(COLUMNS), *(line for lines in results for line in lines)]:
        print("|", " | ".join(line), "|")


if __name__ == "__main__":
    main()
