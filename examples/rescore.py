"""Reranks another system's n-best lists with a translation model and a language model.

    python examples/rescore.py FOLDER en fr > best.fr

FOLDER holds train.en, train.fr, dev.en, dev.fr, dev.nbest, test.en and test.nbest.
"""

import argparse
import sys
from pathlib import Path

import pytreerae as rae


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("folder", type=Path)
    options.add_argument("source", help="the suffix of the source files")
    options.add_argument("target", help="the suffix of the target files")
    given = options.parse_args()
    folder = given.folder

    train, dev = (
        rae.read_parallel(folder / f"{part}.{given.source}", folder / f"{part}.{given.target}")
        for part in ("train", "dev")
    )
    models = [rae.RCTM.train(train, kind=kind, progress=True) for kind in ("attention", "kn")]

    sources, references = zip(*dev, strict=True)
    tuning = rae.tune(models, sources, rae.read_nbest(folder / "dev.nbest"), references)
    print(f"BLEU on dev: {tuning.bleu_before:.1f} -> {tuning.bleu_after:.1f}", file=sys.stderr)

    sources = rae.read_lines(folder / f"test.{given.source}")
    lists = rae.rescore(models, sources, rae.read_nbest(folder / "test.nbest"), tuning.weights)
    for entries in lists:
        print(entries[0].text if entries else "")


if __name__ == "__main__":
    main()
