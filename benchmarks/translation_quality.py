"""Trains the translation models, and prints their figures as a Markdown table.

`multi30k` gives perplexity and BLEU. `europarl` remakes the table of Kalchbrenner and Blunsom.
"""

from __future__ import annotations

import argparse
import random
import sys
import time
from pathlib import Path

import sacrebleu

import pytreerae as rae

Pairs = list[tuple[str, str]]

YEARS = (2009, 2010, 2011, 2012)
EUROPARL_KINDS = ("kn", "rlm", "ibm1", "fast-align", "rctm1", "rctm2")
MULTI30K_KINDS = ("attention", "rctm2", "rctm1", "rlm", "kn", "ibm1", "fast-align")


def read(data: Path, stem: str) -> Pairs:
    return rae.read_parallel(data / f"{stem}.en.gz", data / f"{stem}.fr.gz")


def shuffled(pairs: Pairs) -> Pairs:
    draw = random.Random(0)
    return [(" ".join(draw.sample(s.split(), len(s.split()))), target) for s, target in pairs]


def bleu(lists: list[list[rae.NBestEntry]], pairs: Pairs) -> str:
    best, references = [entries[0].text for entries in lists], [target for _, target in pairs]
    score = sacrebleu.corpus_bleu(best, [references], tokenize="none", lowercase=True, force=True)
    return f"{score.score:.1f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: object) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def train(pairs: Pairs, dev: Pairs, kind: str, **settings: object) -> tuple[rae.RCTM, str]:
    start = time.perf_counter()
    print(kind, file=sys.stderr)
    model = rae.RCTM.train(pairs, kind=kind, dev=dev, progress=True, **settings)
    return model, f"{time.perf_counter() - start:.0f}"


def multi30k(data: Path, kinds: list[str], epochs: int | None) -> None:
    pairs, dev, test = (read(data, f"multi30k/{name}") for name in ("train", "val", "test2016"))
    dev_list, test_list = (
        rae.read_nbest(data / f"nbest/t5-small.multi30k-{name}.en-fr.nbest.gz")
        for name in ("val", "test2016")
    )
    (dev_sources, references), sources = zip(*dev, strict=True), [source for source, _ in test]

    def rescored(models: list[rae.RCTM]) -> str:
        weights = rae.tune(models, dev_sources, dev_list, references).weights
        return bleu(rae.rescore(models, sources, test_list, weights), test)

    print_header(
        "Kind",
        "Seconds",
        "Perplexity",
        "With length",
        "Source shuffled",
        "BLEU, rescoring",
        "BLEU, translating",
    )
    models = []
    for kind in kinds or MULTI30K_KINDS:
        model, seconds = train(pairs, dev, kind, epochs=epochs)
        models.append(model)
        result = model.perplexity(test)
        figures = (
            result.perplexity,
            result.perplexity_with_length,
            model.perplexity(shuffled(test)).perplexity,
        )
        translates = kind in ("attention", "rctm2", "rctm1", "additive")
        alone = bleu(model.translate(sources), test) if translates else ""
        print_row(f"`{kind}`", seconds, *(f"{x:.2f}" for x in figures), rescored([model]), alone)
    print_row("All of these", "", "", "", "", rescored(models), "")


def europarl(data: Path, kinds: list[str], epochs: int | None) -> None:
    pairs, dev = read(data, "wmt/europarl"), read(data, "wmt/newstest2008")
    tests = [read(data, f"wmt/newstest{year}") for year in YEARS]
    print_header("Kind", *YEARS, "Unknown words")
    for kind in kinds or EUROPARL_KINDS:
        neural = (
            {"epochs": epochs or 2, "frequent_words": 512}
            if kind not in ("kn", "ibm1", "fast-align")
            else {}
        )
        model = train(pairs, dev, kind, lowercase=True, **neural)[0]
        results = list(map(model.perplexity, tests))
        unknown = sum(r.unknown for r in results) / sum(r.words for r in results)
        print_row(f"`{kind}`", *(f"{r.perplexity:.0f}" for r in results), f"{unknown:.1%}")
        if kind == "rctm2":
            print_row(
                "with its length term", *(f"{r.perplexity_with_length:.0f}" for r in results), ""
            )
            mixed = (model.perplexity(shuffled(test)).perplexity for test in tests)
            print_row("source shuffled", *(f"{perplexity:.0f}" for perplexity in mixed), "")


def main() -> None:
    tables = {"multi30k": multi30k, "europarl": europarl}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path, required=True, help="holds multi30k/, nbest/ and wmt/")
    parser.add_argument("--kinds", nargs="*", default=[], help="only these rows")
    parser.add_argument("--epochs", type=int)
    options = parser.parse_args()
    tables[options.table](options.data, options.kinds, options.epochs)


if __name__ == "__main__":
    main()
