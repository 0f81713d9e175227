"""Finding the wanted columns among the names that a table has."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from pytreerae.errors import InputError
from pytreerae.formats.source import PathLike

_WORD_BREAKS = re.compile(r"[\s_.-]+")


def plain(name: str) -> str:
    return name.lstrip("\ufeff").strip().casefold()


def places_of(column: str, names: Sequence[str]) -> list[int]:
    """Case never counts. Failing that, `Text A`, `Text.A` and `textA` are `text_a` too."""
    return [place for place, name in enumerate(names) if plain(name) == plain(column)] or [
        place for place, name in enumerate(names) if _joined(name) == _joined(column) != ""
    ]


def place_of(path: PathLike, line: int | None, column: str, names: Sequence[str]) -> int | None:
    if len(places := places_of(column, names)) > 1:
        raise InputError(path, line, f"two columns are named {column!r}")
    return places[0] if places else None


def no_column(column: str, names: Iterable[str]) -> str:
    found = [repr(name.strip()[:40]) for name in names if name.strip()]
    return f"there is no column {column!r}; the columns are {', '.join(found[:20])}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, stripped. A repeated one gets a number, and a blank one is named by place."""
    distinct: dict[str, None] = {}
    for place, given in enumerate(names, 1):
        stem = given.lstrip("\ufeff").strip() or f"column_{place}"
        name = stem
        number = 1
        while name in distinct:
            number += 1
            name = f"{stem}_{number}"
        distinct[name] = None
    return list(distinct)


def _joined(name: str) -> str:
    return _WORD_BREAKS.sub("", plain(name))
