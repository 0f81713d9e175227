"""N-best lists: Moses, cdec, Marian and fairseq in, Moses out."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pytreerae.errors import InputError
from pytreerae.formats.decoding import refusal, report_skipped
from pytreerae.formats.lines import lines_of
from pytreerae.formats.source import PathLike

UNNAMED = "Features"  # for lists whose numbers have no names

_ID = re.compile(r"\ufeff?\s*([0-9]{1,18}) ?\|\|\|(?= |$)")
_BARS = re.compile(r"(?<= )\|\|\|(?= |$)")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|nan)", re.I)
_LINK = re.compile(r"\d+-\d+|[\d.e-]+(?:,[\d.e-]+)+")  # of a hard or a soft alignment
_FAIRSEQ = re.compile(r"([HD])-([0-9]{1,18})\t([^\t]*)\t?(.*)")


@dataclass
class NBestEntry:
    """One hypothesis for source line `id`, which counts from 0."""

    id: int
    text: str
    features: dict[str, list[float]] = field(default_factory=dict)
    score: float | None = None
    extras: list[str] = field(default_factory=list)  # alignments and the like, as written


def read_nbest(
    path: PathLike, *, encoding: str | None = None, skip_invalid: bool = False
) -> list[NBestEntry]:
    """The entries by id, and in the file's order within an id. Repeats are kept."""
    return sorted(scan_nbest(path, encoding, skip_invalid), key=lambda entry: entry.id)


def scan_nbest(path: PathLike, encoding: str | None, skip_invalid: bool) -> Iterator[NBestEntry]:
    """In the file's order. The first hypothesis tells the format."""
    lines, ahead = itertools.tee(lines_of(path, encoding, skip_invalid))
    first = next((line for line in ahead if _FAIRSEQ.match(line) or _ID.match(line)), "")
    if _FAIRSEQ.match(first):
        return _fairseq_entries(path, lines)
    return _moses_entries(path, lines, skip_invalid)


def format_entry(entry: NBestEntry) -> str:
    features = " ".join(
        f"{name}= {' '.join(f'{value:.7g}' for value in values)}"
        for name, values in entry.features.items()
    )
    fields = [str(entry.id), entry.text, features, f"{entry.score or 0:.7g}", *entry.extras]
    return " ||| ".join(fields)


def _moses_entries(
    path: PathLike, lines: Iterable[str], skip_invalid: bool
) -> Iterator[NBestEntry]:
    had_features = had_score = False
    skipped, first_fault = 0, None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry, has_features = _moses_entry(line)
            if had_features > has_features or had_score > (entry.score is not None):
                raise ValueError("the features or the score that earlier lines have are missing")
        except ValueError as error:
            skipped, first_fault = skipped + 1, first_fault or (number, str(error))
            if not skip_invalid:
                raise refusal(path, number, f"{error}; mend it") from None
            continue
        had_features, had_score = has_features, entry.score is not None
        yield entry
    if first_fault:
        report_skipped(path, skipped, *first_fault)


def _moses_entry(line: str) -> tuple[NBestEntry, bool]:
    """The entry, and whether it has a field of features, which may be empty."""
    if not (start := _ID.match(line)):
        raise ValueError("no sentence number before ' ||| '")
    fields = _BARS.split(line[start.end() :])
    trimmed = [text.strip(" \t") for text in fields]
    entry, end, has_features = NBestEntry(int(start[1]), ""), len(fields), False
    last = max((index for index, text in enumerate(trimmed) if text), default=0)
    for index in range(1, len(fields)):
        has_score = index + 1 < len(fields) and bool(_NUMBER.fullmatch(trimmed[index + 1]))
        is_last = index >= last
        if is_last and _NUMBER.fullmatch(trimmed[index]):
            entry.score, end = _finite(trimmed[index]), index
            break
        features = _features(trimmed[index])
        if features is not None and (
            has_score or (is_last and features and UNNAMED not in features)
        ):
            entry.features, end, has_features = features, index, True
            entry.score = _finite(trimmed[index + 1]) if has_score else None
            entry.extras = [text for text in trimmed[index + 2 :] if text]
            break
    if not has_features and any(set(_features(text) or ()) - {UNNAMED} for text in trimmed[1:end]):
        raise ValueError("the field after the features is not a score")
    text_end = end
    while text_end > 1 and _is_extra(trimmed[text_end - 1]):
        text_end -= 1
    entry.extras[:0] = filter(None, trimmed[text_end:end])
    entry.text = "|||".join(fields[:text_end]).strip(" \t")
    return entry, has_features


def _is_extra(text: str) -> bool:
    """Whether a field is an alignment, the words' scores, or empty."""
    return text.startswith("WordScores=") or all(map(_LINK.fullmatch, text.split()))


def _features(text: str) -> dict[str, list[float]] | None:
    """None if the field is anything else."""
    features: dict[str, list[float]] = {}
    name = UNNAMED
    for token in text.split():
        if token.endswith(("=", ":")):
            name = token[:-1]
            features.setdefault(name, [])
            continue
        if "=" in token:
            name, _, token = token.rpartition("=")
        if not _NUMBER.fullmatch(token):
            return None
        features.setdefault(name, []).append(_finite(token))
    return features if all(features.values()) and "WordScores" not in features else None


def _finite(text: str) -> float:
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return value


def _fairseq_entries(path: PathLike, lines: Iterable[str]) -> Iterator[NBestEntry]:
    pending: list[NBestEntry] = []
    for number, (before, line) in enumerate(itertools.pairwise(itertools.chain([""], lines)), 1):
        if _ID.match(line):
            raise InputError(path, number, "a line of a Moses list, amid fairseq's output")
        if not (match := _FAIRSEQ.match(line)):
            continue
        try:
            entry = NBestEntry(int(match[2]), match[4].strip(" \t"), score=_finite(match[3]))
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
        # A detokenised line replaces the hypothesis just before it.
        if not (match[1] == "D" and before.startswith(f"H-{match[2]}\t")):
            yield from pending
        pending = [entry]
    yield from pending
