"""Refusing, by what they are, the files that people give in place of text.

Some of them decode as text, at least with `skip_invalid`, and would be read as nonsense.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from pathlib import PurePath

from pytreerae.errors import InputError

PARQUET_START = b"PAR1\x15"
# Of .doc, .xls and .ppt, and of any Office file with a password.
COMPOUND_FILE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_PDF = "a PDF; extract its text first, as pdftotext does"
_OFFICE = "an Office file; save it as CSV or plain text"
_OPEN_DOCUMENT = "an OpenDocument (LibreOffice) file; save it as CSV or plain text"
_APPLE = "a file of Pages, Numbers or Keynote; export it as CSV or plain text"

_BY_START = {
    rb"(\xef\xbb\xbf)?\s*%PDF-\d\.\d *[\r\n%]": _PDF,
    COMPOUND_FILE_START: _OFFICE,
    rb"\{\\rtf1": "an RTF document; save it as plain text",
    PARQUET_START: "a Parquet file, which is read only as a table, and from no pipe or archive",
    rb"ARROW1\0": "an Arrow file; save it as Parquet, CSV or JSON lines",
    rb"\x93NUMPY": "a .npy file of numbers, where text is wanted",
}
_BY_SUFFIX = {
    ".pdf": _PDF,
    **dict.fromkeys([".docx", ".xlsx", ".xlsm", ".xlsb", ".pptx"], _OFFICE),
    **dict.fromkeys([".odt", ".ods", ".odp"], _OPEN_DOCUMENT),
}
_BY_MEMBER = {
    "[Content_Types].xml": _OFFICE,
    "META-INF/manifest.xml": _OPEN_DOCUMENT,
    "META-INF/container.xml": "an EPUB book; save it as plain text",
    "Index/Document.iwa": _APPLE,
}


def refusing_documents(path: str | os.PathLike[str], chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Passes on the content of a file that should be text.

    Raises:
        InputError: Its name or its first bytes show a document or binary data.
    """
    first = next(chunks, b"")
    kind = _BY_SUFFIX.get(PurePath(path).suffix.lower())
    for start, known_kind in _BY_START.items():
        if re.match(start, first):
            kind = known_kind
    if kind:
        raise InputError(path, None, f"this is {kind}")
    if first:
        yield first
        yield from chunks


def refuse_zipped_document(path: str | os.PathLike[str], members: Collection[str]) -> None:
    """Raises InputError if a zip archive with these members is a document."""
    for member, kind in _BY_MEMBER.items():
        if member in members:
            raise InputError(path, None, f"this is {kind}")
