"""Greedy translation of Multi30k's test set on one thread, beside CTranslate2 in int8."""

from __future__ import annotations

import argparse
import functools
import itertools
import tempfile
import time
from pathlib import Path

from peers.ctranslate2_transformer import greedy, save_like
from translation_quality import bleu, read

import pytreerae as rae

ROUNDS = 3
# CTranslate2 4.9 raises an IndexError on some batches with a vocabulary map. So its shortlist is a
# model with this few target words, which is faster than a map could be.
SHORTLIST = 256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="from `rctm train` on multi30k/train.{en,fr}.gz")
    parser.add_argument("--data", type=Path, required=True, help="holds multi30k/")
    options = parser.parse_args()
    model, pairs = rae.load(options.model), read(options.data, "multi30k/test2016")
    sources = [source for source, _ in pairs]

    ours = {
        f"pytreerae, {precision}, {beam=}, {shortlist=}": functools.partial(
            model.translate, sources, beam=beam, shortlist=shortlist, precision=precision, threads=1
        )
        for precision in ("float32", "int8")
        for beam, shortlist in itertools.product((1, 5), (False, True))
    }
    outputs = {name: translate() for name, translate in ours.items()}
    lengths = [len(found.text.split()) for (found,) in next(iter(outputs.values()))]
    words = list(map(model._model.source.preparation.words, sources))
    with tempfile.TemporaryDirectory() as folder:
        size = save_like(model._model, Path(folder, "False"), None)
        save_like(model._model, Path(folder, "True"), SHORTLIST)
        theirs = {
            f"CTranslate2, {batch=}, {shortlist=}": greedy(
                Path(folder, str(shortlist)), words, lengths, batch
            )
            for batch, shortlist in itertools.product((32, 256), (False, True))
        }
    assert {translate() for translate in theirs.values()} == {sum(lengths)}
    print(f"Parameters: pytreerae {model.info()['parameters']:,}, CTranslate2 {size:,}")

    best = dict.fromkeys(ours | theirs, float("inf"))
    for _, (name, translate) in itertools.product(range(ROUNDS), (ours | theirs).items()):
        start = time.perf_counter()
        translate()
        best[name] = min(best[name], time.perf_counter() - start)
    for name, seconds in best.items():
        quality = f", BLEU {bleu(outputs[name], pairs)}" if name in ours else ""
        print(f"{name}: {sum(lengths) / seconds:,.0f} words a second{quality}")


if __name__ == "__main__":
    main()
