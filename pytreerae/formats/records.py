"""Tables with no header, whose every line names its own cells: JSON lines and fastText's."""

from __future__ import annotations

import json
import math
import re
from typing import Any

Record = list[tuple[str, Any]]  # names may repeat

JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.(gz|bz2|xz|zst|zip))?$", re.I)
JSON_START = re.compile(r'\ufeff?\s*(\[\s*)?(\{\s*("[^"]*"\s*:|\})|[\[{]\s*$)')
FASTTEXT_LABEL = re.compile(r"(?<![^\s\ufeff])__label__(\S+)\s?")
_LONGEST_NUMBER = 100  # Python refuses to read an integer of thousands of digits
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class _Object(list[tuple[str, Any]]):
    pass


class _Number(str):
    """It stays as it was written, as in CSV."""


_DECODER = json.JSONDecoder(
    object_pairs_hook=_Object, parse_int=_Number, parse_float=_Number, parse_constant=lambda _: None
)


def json_record(line: str) -> Record:
    """Raises ValueError unless the line is one object."""
    try:
        record = _DECODER.decode(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"expected one JSON object on each line ({_cause_of(error)})") from None
    if not isinstance(record, _Object):
        raise ValueError("expected one JSON object on each line, with no array round them")
    return record


def fasttext_record(line: str) -> Record:
    labels = FASTTEXT_LABEL.findall(line)
    text = FASTTEXT_LABEL.sub("", line).lstrip("\ufeff")
    return [("text", text), ("label", labels if len(labels) > 1 else "".join(labels))]


def as_cell(name: str, value: object) -> str:
    """Raises ValueError unless the value is one text, number, truth value or null."""
    if isinstance(value, list | dict):
        raise ValueError(f"{name!r} must be one value, not a list of them or an object")
    if isinstance(value, bytes):  # as some writers of Parquet store text
        try:
            value = value.decode()
        except UnicodeDecodeError:
            raise ValueError(f"{name!r} holds bytes that are not UTF-8") from None
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return checked_text("" if is_missing else str(value))


def as_json(value: object) -> Any:
    """Any table's value, as one that `json.dumps` writes and every reader of JSON takes."""
    if isinstance(value, _Number):
        is_usable = len(value) < _LONGEST_NUMBER and math.isfinite(float(value))
        return json.loads(value) if is_usable else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, _Object | dict):
        return {name: as_json(member) for name, member in dict(value).items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def checked_text(text: str) -> str:
    """JSON can spell what no text file holds."""
    if found := _NOT_TEXT.search(text):
        raise ValueError(f"the text holds \\u{ord(found[0]):04x}, which is no character of text")
    return text.replace("\r\n", " ").replace("\r", " ").replace("\n", " ")


def _cause_of(error: Exception) -> str:
    is_syntax = isinstance(error, json.JSONDecodeError)
    return str(error).partition(": line")[0] if is_syntax else "it is nested too deeply"
