"""Progress bars on standard error."""

from __future__ import annotations

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(title: str, unit: str, total: int | None, shown: bool) -> tqdm[Any]:
    # A log file gets a line now and then, not ten a second.
    interval = 0.1 if shown and sys.stderr.isatty() else 30
    return tqdm(
        desc=title,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        leave=False,
        delay=min(interval, 1),
        mininterval=interval,
        maxinterval=max(10, interval),
        disable=not shown,
    )
