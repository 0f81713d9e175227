"""`rctm2` beside PyTorch on one thread: the time to reach a perplexity, and to score a list."""

from __future__ import annotations

import argparse
import itertools
import math
from pathlib import Path

import numpy as np
from peers.pytorch_translation import PyTorchRctm2, batches_of
from racing import fastest, peer_precisions, race, rate_scales, seconds, use_one_thread

import pytreerae as rae
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.model import Row
from pytreerae.models.translation.spilled import SpilledRows
from pytreerae.models.translation.train import untrained_model

# For both sides. A short run, chosen on the dev set, wants less dropout than the default one.
SETTINGS = {"frequent_words": 512, "learning_rate": 0.025, "word_dropout": 0.05, "dropout": 0.1}


def train_peer(
    peer: PyTorchRctm2, examples: Examples, epochs: int, steps: int | None = None
) -> float:
    """With our schedule of learning rates. Returns the seconds, less those of making batches."""
    random, batches = np.random.default_rng(0), []
    for _ in range(epochs):
        epoch = list(batches_of(examples, peer.config.batch_size, random))
        batches += [epoch[index] for index in random.permutation(len(epoch))]
    scales = rate_scales(len(batches), warmup=0, cooldown=peer.config.cooldown)
    return seconds(lambda: list(map(peer.learn, batches[:steps], scales)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds multi30k/ and nbest/")
    parser.add_argument("--goal", type=float, default=3.3, help="the test perplexity to reach")
    parser.add_argument("--epochs", type=int, default=2, help="the shortest run to try")
    options = parser.parse_args()
    use_one_thread()
    train, test = (
        rae.read_parallel(*(options.data / f"multi30k/{name}.{side}.gz" for side in ("en", "fr")))
        for name in ("train", "test2016")
    )
    config, random = TranslationConfig.of(SETTINGS, "rctm2"), np.random.default_rng(0)
    reader, spilled, _ = untrained_model(config, SpilledRows(itertools.starmap(Row, train)))
    examples = spilled.whole()
    held_out, models = reader.read(list(itertools.starmap(Row, test)))[0], {}

    def new_peer(softmax: str, precision: str) -> PyTorchRctm2:
        return PyTorchRctm2(config, len(reader.source), len(reader.target), softmax, precision)

    ways = itertools.product(("full", "adaptive"), peer_precisions())
    fastest_way = fastest(ways, lambda way: train_peer(new_peer(*way), examples, 1, 30))

    def ours(epochs: int) -> tuple[float, float]:
        taken = seconds(
            lambda: models.update(
                ours=rae.RCTM.train(train, kind="rctm2", epochs=epochs, threads=1, **SETTINGS)
            )
        )
        return taken, models["ours"].perplexity(test).perplexity

    def theirs(epochs: int) -> tuple[float, float]:
        models["peer"] = peer = new_peer(*fastest_way)
        taken, batches = train_peer(peer, examples, epochs), list(batches_of(held_out, 128, random))
        return taken, math.exp(-peer.log_probability(batches) / len(held_out.targets.ids))

    race(ours, theirs, options.epochs, "perplexity", lambda figure: figure <= options.goal)

    entries = rae.read_nbest(options.data / "nbest/t5-small.multi30k-test2016.en-fr.nbest.gz")
    sources = [source for source, _ in test]

    def score_in_batches() -> float:
        listed = reader.read([Row(sources[entry.id], entry.text) for entry in entries])[0]
        return models["peer"].log_probability(list(batches_of(listed, 128, random)))

    ours_taken = seconds(
        lambda: rae.rescore(models["ours"], sources, entries, {"RCTM0": 1}, threads=1), 2
    )
    theirs_taken = seconds(score_in_batches, 2)
    print(
        f"Scoring {len(entries):,} hypotheses: pytreerae {ours_taken:.2f} s, "
        f"PyTorch {theirs_taken:.2f} s; {theirs_taken / ours_taken:.1f} times as fast"
    )


if __name__ == "__main__":
    main()
