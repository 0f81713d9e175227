"""Files of text, Markdown and HTML: finding them in folders, and reading their blocks."""

from __future__ import annotations

import codecs
import collections
import io
import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from pytreerae.errors import InputError, warn
from pytreerae.formats.decoding import read_blocks
from pytreerae.formats.source import is_stream, read_chunks, unreadable
from pytreerae.text.blocks import Block, plain_blocks
from pytreerae.text.html_blocks import html_blocks
from pytreerae.text.markdown_blocks import markdown_blocks

_PACKED = r"(\.(gz|bz2|xz|zst))?$"
_TEXT_NAME = re.compile(rf"\.(txt|text|rst){_PACKED}", re.I)
_MARKDOWN_NAME = re.compile(rf"\.(md|markdown|mdx){_PACKED}", re.I)
_HTML_NAME = re.compile(rf"\.(html?|xhtml){_PACKED}", re.I)
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b", re.I)
_CHARSET = re.compile(rb"""<meta\s[^>]*charset\s*=\s*["']?([\w-]+)""", re.I)
_HEAD_BYTES = 4096
_NAMED_KINDS = 5


def document_files(paths: Iterable[str]) -> list[str]:
    """Each named file, and the documents in each named folder, in order of name. None comes twice.

    Hidden files and folders are passed over, and a warning counts files of other kinds.

    Raises:
        InputError: A folder cannot be read, or holds no document.
    """
    files: dict[str, str] = {}  # by where each really is
    for path in paths:
        for file in _documents_in(path) if path != "-" and Path(path).is_dir() else [path]:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def document_blocks(path: str, encoding: str | None) -> Iterable[Block]:
    """The blocks of a file. Their places count its characters, both of a CRLF but not a BOM.

    Its name tells Markdown and HTML from plain text, and so does a doctype. Without an `encoding`,
    a page has the one that it declares.

    Raises:
        InputError: It cannot be read, or is not text.
    """
    is_html = _HTML_NAME.search(path) is not None
    if is_html and not encoding and not is_stream(path):
        encoding = _declared_encoding(path)
    parts = (block.decode() for block in read_blocks(path, encoding, skip_invalid=False))
    start = next(parts, "")
    parts_with_start = itertools.chain([start], parts)
    if is_html or _HTML_START.match(start):
        return html_blocks("".join(parts_with_start))
    if _MARKDOWN_NAME.search(path):
        return markdown_blocks("".join(parts_with_start))
    return plain_blocks(line for part in parts_with_start for line in io.StringIO(part, newline=""))


def _documents_in(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error)

    documents = []
    other_kinds = collections.Counter[str]()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            file = Path(parent, name)
            is_named_so = any(
                kind.search(name) for kind in (_TEXT_NAME, _MARKDOWN_NAME, _HTML_NAME)
            )
            if is_named_so and not is_stream(file):
                documents.append(str(file))
            else:
                other_kinds[file.suffix.lower() or "with no suffix"] += 1

    commonest = other_kinds.most_common(_NAMED_KINDS)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in commonest)
    passed_over = f"{other_kinds.total():,} file(s) of other kinds were passed over: {counts}"
    if not documents:
        cause = "this folder has no .txt, .md or .html file"
        raise InputError(folder, None, f"{cause}; {passed_over}" if other_kinds else cause)
    if other_kinds:
        warn(str(InputError(folder, None, passed_over)))
    return documents


def _declared_encoding(path: str) -> str | None:
    """As browsers read a declaration, unless the page has since been saved as UTF-8."""
    start = next(read_chunks(path), b"")
    declared = _CHARSET.search(start, 0, _HEAD_BYTES)
    if declared is None or (not start.isascii() and _is_utf8(start)):
        return None
    try:
        name = codecs.lookup(declared[1].decode()).name
        b"a".decode(name, "replace")  # which refuses a codec that is not for text
    except (LookupError, UnicodeError):
        return None
    if name.startswith("utf"):  # in UTF-16, the declaration could not have been read
        return None
    return "cp1252" if name in ("ascii", "iso8859-1") else name


def _is_utf8(start: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return False
    return True
