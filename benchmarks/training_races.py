"""The parser and a distilled model beside PyTorch on one thread: the time to reach one accuracy.

Only the epochs are timed. Ours include the making of batches, and PyTorch's do not. PyTorch runs
eagerly, in bfloat16 where the processor has it and a trial finds that faster.
"""

from __future__ import annotations

import argparse
import dataclasses
import functools
import itertools
from pathlib import Path

import numpy as np
import torch
from cluster import TEACHER
from corpora import GLOVE, WIKI
from peers import pytorch_parser, pytorch_student
from racing import fastest, peer_precisions, race, rate_scales, seconds, use_one_thread

import pytreerae as rae
from pytreerae.models.distilled import train as distillation
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.dense import dense_part
from pytreerae.models.distilled.features import Reader
from pytreerae.models.distilled.labels import label
from pytreerae.models.distilled.lessons import Lessons
from pytreerae.models.distilled.parameters import dense_specs
from pytreerae.models.distilled.pieces import Pieces
from pytreerae.models.meanings import open_teacher
from pytreerae.models.parser import train as parsing
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.network import ParserNetwork, parser_specs
from pytreerae.nn.parameters import Parameters, starting_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Strings, columns_of
from pytreerae.text.sentences import texts_of
from pytreerae.threads import use_threads
from pytreerae.training.batching import epoch_batches
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.loop import fit
from pytreerae.training.run import Run

ADAM_RATE = 0.008  # on the dev set, half or twice this is a point of LAS worse
TAUGHT_LINES, DEV_LINES, TAUGHT_BATCH = 10_000, 500, 128
TRIAL_STEPS = 30


def parser(data: Path, run: Run, first: int, goal: float | None) -> None:
    """LAS on EWT's dev set, with the treebank's own words. Neither side retypes sentences."""
    trees, dev = (
        columns_of(rae.read_conllu(data / f"ud-ewt/{n}.conllu.gz")) for n in ("train", "dev")
    )
    config = ParserConfig(retyped=0)
    lexicon = Lexicon.learn(trees.forms, data / GLOVE, config)
    inventory = parsing.inventory_of(trees)
    random = np.random.default_rng(0)
    plan = parsing.parser_plan(config)

    def ours(epochs: int) -> tuple[float, float]:
        values = starting_values(parser_specs(config, lexicon, inventory), np.random.default_rng(0))
        network = ParserNetwork(config, lexicon, inventory, values)
        objective = parsing.parser_objective(network, trees)
        shortened = parsing.parser_plan(dataclasses.replace(config, epochs=epochs))
        taken = seconds(lambda: fit(objective, shortened, run))
        return taken, parsing.dev_figures(network, dev, run.group)["dev_attachment_accuracy"]

    batch_words = int(config.batch_size * trees.lengths.mean())
    roles = Strings.of(name.partition(":")[0] for name in inventory.relations).ids
    dev_batches = pytorch_parser.batches_of(dev, lexicon, inventory, batch_words, random)

    def theirs(epochs: int, precision: str, steps: int | None = None) -> tuple[float, float]:
        peer = pytorch_parser.PyTorchParser(config, lexicon, inventory, ADAM_RATE)
        batches = [
            batch
            for _ in range(epochs)
            for batch in pytorch_parser.batches_of(trees, lexicon, inventory, batch_words, random)
        ]
        scales = rate_scales(len(batches), plan.warmup, plan.cooldown)
        learn = functools.partial(peer.learn, precision=precision)
        taken = seconds(lambda: list(map(learn, batches[:steps], scales)))
        return taken, peer.attachment(dev_batches, torch.from_numpy(roles))

    best = fastest(peer_precisions(), lambda precision: theirs(1, precision, TRIAL_STEPS)[0])
    race(ours, lambda epochs: theirs(epochs, best), first, "LAS", lambda las: las >= (goal or 0.81))


def student(data: Path, run: Run, first: int, goal: float | None) -> None:
    """The mean cosine to the teacher on dev lines. Both have one start and the same batches."""
    trees = columns_of(rae.read_conllu(data / WIKI.format("train"))[:TAUGHT_LINES])
    dev_trees = columns_of(rae.read_conllu(data / WIKI.format("dev"))[:DEV_LINES])
    teacher = open_teacher(TEACHER)
    config = DistilledConfig(dense_size=teacher.size, batch_size=TAUGHT_BATCH)
    pieces = Pieces.counted_in(SharedTrees(trees), teacher.pieces)
    reader = Reader(pieces, sorted(trees.relations.counts()), [])
    with use_threads(None):
        rows = distillation.first_rows(pieces, teacher, run)
        lessons, dev = (
            Lessons(reader, [some], label(texts_of(some), teacher, run))
            for some in (trees, dev_trees)
        )
    specs = dense_specs(config, reader)
    start = starting_values(specs, np.random.default_rng(0), E=rows)
    plan = distillation.imitation_plan(config)
    dev_batch, dev_targets = dev.batch(np.arange(DEV_LINES))

    def ours(epochs: int) -> tuple[float, float]:
        parameters = Parameters(specs, {name: value.copy() for name, value in start.items()})
        shortened = distillation.imitation_plan(dataclasses.replace(config, epochs=epochs))
        taken = seconds(lambda: fit(distillation.imitation(parameters, lessons), shortened, run))
        vectors = dense_part(Tape(Workspace()), parameters, dev_batch).unpadded
        return taken, float((vectors * dev_targets).sum(axis=1).mean())

    def theirs(epochs: int, precision: str, steps: int | None = None) -> tuple[float, float]:
        peer = pytorch_student.PyTorchStudent(specs, start)
        examples = (epoch_batches(lessons.lengths, TAUGHT_BATCH, 0, 1 + n) for n in range(epochs))
        batches = [
            pytorch_student.Batch(*lessons.batch(some)) for some in itertools.chain(*examples)
        ]
        scales = rate_scales(len(batches), plan.warmup, plan.cooldown)
        learn = functools.partial(peer.learn, precision=precision)
        taken = seconds(lambda: list(map(learn, batches[:steps], scales)))
        return taken, peer.cosine(pytorch_student.Batch(dev_batch, dev_targets))

    best = fastest(peer_precisions(), lambda precision: theirs(1, precision, TRIAL_STEPS)[0])
    race(ours, lambda epochs: theirs(epochs, best), first, "cosine", lambda c: c >= (goal or 0.825))


def main() -> None:
    models = {"parser": parser, "student": student}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder of corpora")
    arguments.add_argument("model", choices=models)
    arguments.add_argument("--epochs", type=int, default=2, help="the shortest run to try")
    arguments.add_argument("--goal", type=float, help="the accuracy to reach")
    arguments.add_argument("--precision", choices=["float32", "bfloat16"], help="ours")
    options = arguments.parse_args()
    use_one_thread()
    with use_threads(1):
        run = Run(precision=options.precision)
        models[options.model](options.data, run, options.epochs, options.goal)


if __name__ == "__main__":
    main()
