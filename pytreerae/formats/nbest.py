"""N-best lists: Moses, cdec, Marian, fairseq and Sockeye in, Moses out."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from pytreerae.errors import InputError
from pytreerae.formats.decoding import refusal, report_skipped
from pytreerae.formats.lines import rows_of
from pytreerae.formats.records import checked_text
from pytreerae.formats.source import PathLike
from pytreerae.formats.subword_marks import without_marks

UNNAMED = "Features"  # for lists whose numbers have no names

_ID = re.compile(r"\ufeff?\s*([0-9]{1,18}) ?\|\|\|(?= |$)")
_BARS = re.compile(r"(?<= )\|\|\|(?= |$)")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|nan)", re.I)
_LINK = re.compile(r"\d+-\d+|[\d.e-]+(?:,[\d.e-]+)+")  # of a hard or a soft alignment
_WORD_SCORES = re.compile(r"WordScores=[^ ]*(?: +[-+.0-9][^ =]*(?= |$))*")
_FORMS = "`ID ||| text ||| features ||| score` (Moses, cdec, Marian), fairseq's, and Sockeye's JSON"
_FAIRSEQ = re.compile(r"([HD])-([0-9]{1,18})\t([^\t]*)\t?(.*)")
_SOCKEYE = re.compile(r'\ufeff?\s*\{.*"translations?"\s*:')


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
    """Reads an n-best list in any of these forms.

    - Moses, Marian and cdec: `0 ||| text ||| LM0= -1 -2 ||| -3`, or with `lm: -1 -2` or `Name=-1`.
      Features, score, alignments and `WordScores=` are optional. Bars separate only with a space on
      each side, and a field before the features that is no alignment is part of the text.
    - fairseq: `H-0` and `D-0` lines amid a log. The text is the `D-` line's, if there is one.
    - Sockeye: JSON lines, whose ids count from 1, and whose costs become negative scores.

    OpenNMT's `score ||| text` names no source; write it as `id ||| text ||| score`. The subwords of
    SentencePiece, BPE and OpenNMT are joined, and `<s>`, `</s>`, `<pad>` and Moses's spans dropped.

    Args:
        path: The list.
        encoding: Its encoding, if it is not UTF-8.
        skip_invalid: Whether a broken line is passed over, with a warning.

    Returns:
        The entries by id, from 0, and in the file's order within an id. Repeats are kept.

    Raises:
        InputError: A line lacks the features or score of earlier ones, or a number is not finite.
    """
    return sorted(scan_nbest(path, encoding, skip_invalid), key=lambda entry: entry.id)


def scan_nbest(path: PathLike, encoding: str | None, skip_invalid: bool) -> Iterator[NBestEntry]:
    """In the file's order. The first hypothesis tells the format."""
    lines, ahead = itertools.tee(rows_of(path, encoding, skip_invalid))
    form = next((f for line in ahead for f in (_ID, _FAIRSEQ, _SOCKEYE) if f.match(line)), _ID)
    del ahead  # which would hold every line
    if form is _FAIRSEQ:
        entries = _fairseq_entries(path, lines)
    else:
        read = _MosesReader() if form is _ID else _sockeye_entries
        entries = _line_entries(path, lines, read, skip_invalid)
    for entry in entries:
        entry.text = without_marks(entry.text)
        yield entry


def format_entry(entry: NBestEntry) -> str:
    features = " ".join(
        f"{name}= {' '.join(f'{value:.7g}' for value in values)}"
        for name, values in entry.features.items()
    )
    fields = [str(entry.id), entry.text, features, f"{entry.score or 0:.7g}", *entry.extras]
    return " ||| ".join(fields)


def _line_entries(
    path: PathLike,
    lines: Iterable[str],
    read: Callable[[str], list[NBestEntry]],
    skip_invalid: bool,
) -> Iterator[NBestEntry]:
    """`read` raises ValueError for a broken line."""
    skipped, first_fault = 0, None
    for number, line in enumerate(lines, 1):
        try:
            yield from read(line) if line.strip() else ()
        except ValueError as error:
            skipped, first_fault = skipped + 1, first_fault or (number, str(error))
            if not skip_invalid:
                raise refusal(path, number, f"{error}; mend it") from None
    if first_fault:
        report_skipped(path, skipped, *first_fault)


class _MosesReader:
    """Holds each line to the fields that those before it have."""

    _had_features = _had_score = False

    def __call__(self, line: str) -> list[NBestEntry]:
        entry, has_features = _moses_entry(line)
        if self._had_features > has_features or self._had_score > (entry.score is not None):
            raise ValueError("the features or the score that earlier lines have are missing")
        self._had_features, self._had_score = has_features, entry.score is not None
        return [entry]


def _moses_entry(line: str) -> tuple[NBestEntry, bool]:
    """The entry, and whether it has a field of features, which may be empty."""
    if not (start := _ID.match(line)):
        cause = "no sentence number before ' ||| '"
        if " ||| " in line and _NUMBER.fullmatch(line.partition(" ||| ")[0].strip()):
            cause += ", but a score, as OpenNMT writes"
        raise ValueError(f"{cause}; the forms that are read are {_FORMS}")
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
            entry.extras = [
                *_WORD_SCORES.findall(trimmed[index]),
                *filter(None, trimmed[index + 2 :]),
            ]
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
    """None if the field is anything else. Marian's scores of the words are no feature."""
    if "WordScores=" in text and not (text := _WORD_SCORES.sub("", text).strip()):
        return None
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
    return features if all(features.values()) else None


def _finite(text: str) -> float:
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return value


def _sockeye_entries(line: str) -> list[NBestEntry]:
    """Sockeye counts lines from 1, and its scores are costs, of which the words' comes first."""
    try:
        record = json.loads(line.lstrip("\ufeff"))
        texts = record["translations"] if "translations" in record else [record["translation"]]
        costs = record.get("scores") if "translations" in record else [record.get("score")]
        number, entries = record["sentence_id"], []
        if type(number) is not int or not 1 <= number < 10**18 or not isinstance(texts, list):
            raise ValueError("expected a `sentence_id` from 1 up, and a list of `translations`")
        if costs and len(costs) != len(texts):
            raise ValueError(f"{len(texts)} translations have {len(costs)} scores")
        for text, cost in zip(texts, costs or [None] * len(texts), strict=True):
            cost = cost[0] if isinstance(cost, list) else cost
            if text != "" or cost not in (math.inf, -math.inf):  # as a blank source line has
                score = None if cost is None else -_finite(str(cost))
                entries.append(NBestEntry(number - 1, checked_text(text).strip(" \t"), {}, score))
    except (LookupError, TypeError, AttributeError, RecursionError, json.JSONDecodeError):
        cause = "expected Sockeye's JSON, with `sentence_id`, `translations` and `scores`"
        raise ValueError(cause) from None
    return entries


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
