"""The results of a benchmark run, as one table and one chart."""

from __future__ import annotations

import importlib.util
from collections import defaultdict
from pathlib import Path

ONE_THREAD = "pytreerae, 1 thread"
ALL_THREADS = "pytreerae, all threads"
CEILING = "ceiling, 1 thread"


class Report:
    """Keeps each contender's best rate. A task's ratios are to its `ONE_THREAD` or first row."""

    def __init__(self) -> None:
        self.rates: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        self.facts: dict[str, str] = {}

    def add(self, task: str, unit: str, contender: str, rate: float) -> None:
        rates = self.rates[task, unit]
        rates[contender] = max(rate, rates.get(contender, 0))

    def table(self) -> list[str]:
        rows = [["Task", "Contender", "Rate", "Ratio"], ["---", "---", "---:", "---"]]
        for (task, unit), rates in self.rates.items():
            base = ONE_THREAD if ONE_THREAD in rates else next(iter(rates))
            for index, (name, rate) in enumerate(rates.items()):
                ratio = "" if name == base else _ratio(name, rate, rates[base])
                rows.append(["" if index else task, name, f"{rate:,.0f} {unit}/s", ratio])
        rows += [[name, "pytreerae", value, ""] for name, value in self.facts.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]

    def draw(self, path: Path) -> str:
        """Draws the training speeds, and says what was done."""
        tasks = {
            task: rates for (task, _), rates in self.rates.items() if task.startswith("Training")
        }
        if not tasks or importlib.util.find_spec("matplotlib") is None:
            return "No chart: it needs matplotlib and the training benchmarks."
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        heights = [len(rates) + 1 for rates in tasks.values()]
        figure = Figure(figsize=(7.5, 0.29 * sum(heights)), layout="constrained")
        panels = figure.subplots(len(tasks), squeeze=False, height_ratios=heights)[:, 0]
        for axes, (task, rates) in zip(panels, tasks.items(), strict=True):
            colours = [
                "#1769aa"
                if name.startswith("pytreerae")
                else "#dddddd"
                if name == CEILING
                else "#909090"
                for name in rates
            ]
            bars = axes.barh(list(rates), list(rates.values()), color=colours)
            axes.bar_label(bars, [f"{rate:,.0f}" for rate in rates.values()], padding=3)
            axes.set_title(f"{task}: words a second", loc="left", fontsize=10, fontweight="bold")
            axes.invert_yaxis()
            axes.margins(x=0.12)
            axes.set_xticks([])
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        path.parent.mkdir(parents=True, exist_ok=True)
        with rc_context({"svg.hashsalt": "pytreerae"}):
            figure.savefig(path, dpi=130)
        return f"Chart: {path}"


def _ratio(name: str, rate: float, base: float) -> str:
    if name == CEILING:
        return f"pytreerae reaches {base / rate:.0%}"
    if name.startswith("pytreerae"):
        return f"{rate / base:.2f} ×"
    return f"pytreerae is {base / rate:,.1f} ×"
