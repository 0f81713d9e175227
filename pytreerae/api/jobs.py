"""Training from files to a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytreerae.api.inputs import TreeReader
from pytreerae.api.loading import load_as
from pytreerae.api.saved import Saved
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.formats.output import remove_partial_files
from pytreerae.formats.source import is_stream
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.training.curves import check_can_plot, plot_curves
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.run import checkpoints_of


class TrainingJob:
    """The files of a run, which the leader alone writes. `run` holds the keywords for `train`."""

    def __init__(self, group: ProcessGroup, output: str, plot: str | None, **run: Any) -> None:
        self.leads, self._output, self._plot = group.leads, output, plot
        checkpoint = None if is_stream(output) else Path(f"{output}.checkpoint")
        self.checkpoints = checkpoints_of(checkpoint) if checkpoint else []
        self.run: dict[str, Any] = run | {"checkpoint": checkpoint, "comm": group}
        if self.leads and plot:
            check_can_plot(plot)

    def save(self, model: Saved) -> None:
        if not self.leads:
            return
        model.save(self._output)
        for path in self.checkpoints:
            path.unlink(missing_ok=True)
        if self.checkpoints:
            remove_partial_files(self._output)
        if self._plot:
            plot_curves(model.info()["history"], self._plot)


def train_autoencoder(
    reader: TreeReader,
    paths: Sequence[str],
    dev: str | None,
    paraphrases: Sequence[str],
    dialogue: str | None,
    init: str | None,
    settings: dict[str, Any],
    **options: Any,
) -> TreeRAE:
    """With no `paths`, it trains on the paraphrases, or else on the responses."""
    model = None if init is None else load_as(init, TreeRAE)
    if model is None:
        TreeConfig.of(settings, options["preset"] or "default")  # before minutes of parsing
    dev_trees = None if dev is None else reader.whole([dev])
    aligned, turns = reader.aligned(paraphrases), reader.dialogue(dialogue) if dialogue else None
    return TreeRAE.train(
        turns[1] if turns and not (paths or paraphrases) else reader.whole(paths or paraphrases),
        dev=dev_trees,
        paraphrases=aligned,
        dialogue=turns,
        init=model,
        **options,
        **settings,
    )
