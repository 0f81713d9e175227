"""The picture of a run's learning curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from pytreerae.errors import UsageError
from pytreerae.formats.output import atomic_write

_FORMATS = ("png", "svg", "pdf")


def check_can_plot(path: str) -> None:
    if _format_of(path) not in _FORMATS:
        raise UsageError(f"{path}: the name of a plot must end in .png, .svg or .pdf")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise UsageError("plots need matplotlib; install the extra, pytreerae[plot]") from None


def plot_curves(history: Sequence[Mapping[str, float]], path: str) -> None:
    """A panel for each figure that the epochs recorded."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    names = list(dict.fromkeys(name for epoch in history for name in epoch)) or ["loss"]
    picture = Figure(figsize=(4 * len(names), 3), dpi=150, layout="constrained")
    for name, axes in zip(names, picture.subplots(1, len(names), squeeze=False)[0], strict=True):
        epochs = [number for number, epoch in enumerate(history, 1) if name in epoch]
        axes.plot(epochs, [history[number - 1][name] for number in epochs], marker="o")
        axes.set(title=name.replace("_", " "), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    with atomic_write(path) as partial:
        picture.savefig(partial, format=_format_of(path))


def _format_of(path: str) -> str:
    return Path(path).suffix.lower().lstrip(".")
