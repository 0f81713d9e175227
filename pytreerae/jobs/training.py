"""Training from files to a file."""

import contextlib
import functools
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pytreerae.api.saved import Saved, file_of
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.errors import argument
from pytreerae.formats.model_file import ModelFile, write_model_file
from pytreerae.formats.source import is_stream
from pytreerae.formats.wordnet import read_wordnet
from pytreerae.jobs.inputs import TreeReader
from pytreerae.jobs.paths import check_files
from pytreerae.models.distilled.labels import remove_labels
from pytreerae.models.udpipe.trainer import train_udpipe
from pytreerae.progress import say
from pytreerae.tasks.parse.train import has_native_settings, is_native_name, redacts, train_native
from pytreerae.tasks.presets import checked_preset, checked_teacher
from pytreerae.tasks.semantic.pairs import pair_table
from pytreerae.training.checkpoint import remove_shards
from pytreerae.training.curves import check_can_plot, plot_curves
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.run import RunOptions, checkpoints_of
from pytreerae.training.signals import stop_for


class TrainingJob:
    """The files of a run, which the leader alone writes. `run` holds the keywords for `train`."""

    def __init__(self, group: ProcessGroup, output: str, plot: str | None, **run: Any) -> None:
        self.leads, self.output, self.plot = group.leads, output, plot
        checkpoint = None if is_stream(output) else Path(f"{output}.checkpoint")
        self._checkpoints = checkpoints_of(checkpoint) if checkpoint else []
        self.run: dict[str, Any] = run | {"checkpoint": checkpoint, "comm": group}

    def check(self, inputs: Sequence[str], parser: str | None) -> None:
        if self.leads:
            if self.plot:
                check_can_plot(self.plot)
            outputs = [self.output, *map(str, self._checkpoints), *filter(None, [self.plot])]
            check_files(outputs, inputs, parser)

    @contextlib.contextmanager
    def stoppable(self) -> Iterator[None]:
        """Says how to go on after a signal outside the epochs, which save and say so themselves.

        SIGUSR1 acts as SIGTERM, since Open MPI passes that one on with no kill to follow.
        """

        def stop(number: int, _: object) -> None:
            if self.leads and any(path.exists() for path in self._checkpoints):
                stopped.append(number)
            raise stop_for(number)

        stopped: list[int] = []
        handlers: dict[str, Any] = {"SIGINT": stop, "SIGTERM": stop, "SIGUSR1": _terminate}
        with contextlib.ExitStack() as stack:
            for name, handler in handlers.items():
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) not in (None, signal.SIG_IGN):
                    with contextlib.suppress(ValueError):  # only the main thread has signals
                        stack.callback(signal.signal, number, signal.signal(number, handler))
            try:
                yield
            finally:
                if stopped:
                    say(
                        f"Stopped, with the checkpoint kept; go on with {argument('resume', True)}."
                    )

    def save(self, model: Saved) -> None:
        """Writes the model and its curves, and removes the checkpoints."""
        self.save_file(file_of(model))

    def save_file(self, file: ModelFile) -> None:
        """The same, from the model's file."""
        if not self.leads:
            return
        write_model_file(file, self.output)
        if self.plot:
            plot_curves(file.settings["training"]["history"], self.plot)
        for path in reversed(self._checkpoints):
            path.unlink(missing_ok=True)
            remove_shards(path)
            remove_labels(path)


def _terminate(*_: object) -> None:
    signal.raise_signal(signal.SIGTERM)


def train_autoencoder(
    reader: TreeReader,
    paths: Sequence[str],
    dev: str | None,
    paraphrases: Sequence[str],
    dialogue: str | None,
    pairs: Sequence[str],
    init: str | None,
    settings: dict[str, Any],
    **options: Any,
) -> TreeRAE:
    """With no `paths`, it trains on the paraphrases, or else on the responses or the pairs."""
    model = None if init is None else reader.load(init, TreeRAE)
    checked_preset(
        options["preset"],
        settings=settings,
        init=file_of(model) if model else None,
        has_pairs=bool(pairs),
        has_vectors=options["vectors"] is not None,
        has_teacher=options["teacher"] is not None,
    )
    checked_teacher(options["teacher"], file_of(model) if model else None)  # before the parsing
    if options["wordnet"] is not None:
        read_wordnet(options["wordnet"])  # for its faults, before minutes of parsing
    rows = [reader.pairs(path) for path in pairs]
    dev_trees = None if dev is None else reader.whole([dev])
    aligned = reader.aligned(paraphrases)
    turns = reader.dialogue(dialogue) if dialogue else None
    texts = paths or paraphrases
    trees = turns[1] if turns and not texts else reader.spilled(texts)
    tables = [
        pair_table(reader.share(table), functools.partial(reader.parse, source=path))
        for path, table in zip(pairs, rows, strict=True)
    ]
    return TreeRAE.train(
        trees,
        pairs=tables or None,
        dev=dev_trees,
        paraphrases=aligned,
        dialogue=turns,
        init=model,
        parser=reader.parser_to_carry(),
        **options,
        **settings,
    )


def train_parser(
    job: TrainingJob,
    reader: TreeReader,
    paths: Sequence[str],
    dev: str | None,
    stages: Sequence[str],
    vectors: str | None = None,
    threads: int | None = None,
    **settings: Any,
) -> None:
    """The output's name chooses the kind. `stages` has UDPipe's options."""
    uses_loop = job.run["resume"] or job.plot or reader.group.size > 1
    is_native = is_native_name(
        job.output,
        has_native_options=bool(vectors or uses_loop) or has_native_settings(settings),
        has_udpipe_options=any(stages),
    )
    trees, dev_trees = reader.treebank(paths), reader.treebank([dev]) if dev else None
    if is_native:
        run_options, settings = RunOptions.split({**job.run, "threads": threads, **settings})
        with run_options.start() as run:
            file = train_native(trees, dev=dev_trees, vectors=vectors, settings=settings, run=run)
        job.save_file(file)
        return
    with contextlib.ExitStack() as stack:
        # UDPipe never returns to Python while it trains, so Python's handlers would not run.
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, signal.SIG_DFL))
        train_udpipe(trees, job.output, dev_trees or (), *stages, redact=redacts(settings))
