"""Telling Parquet files and workbooks from text. Content decides, since exports are misnamed."""

from __future__ import annotations

import zipfile
from pathlib import Path

from pytreerae.formats.downloads import located
from pytreerae.formats.not_text import COMPOUND_FILE_START, PARQUET_START
from pytreerae.formats.parquet import ParquetTable
from pytreerae.formats.source import PathLike, is_stream
from pytreerae.formats.workbooks import WORKBOOK_SUFFIXES, Workbook

BinaryTable = ParquetTable | Workbook

_START_BYTES = 128
_ZIP_START = b"PK\x03\x04"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin"}
_OPEN_SPREADSHEET = b"application/vnd.oasis.opendocument.spreadsheet"


def binary_table(path: PathLike) -> BinaryTable | None:
    """The table at `path`, if it is one of these. `BOOK.xlsx/NAME` is one sheet of a workbook.

    A file that cannot be read gives None, and the reader of text will say why.
    """
    try:
        if is_stream(path):
            return None
        file = located(path)
        sheet_name = None
        if file.parent.is_file():
            sheet_name = file.name
            file = file.parent
        with file.open("rb") as stream:
            start = stream.read(_START_BYTES)
        if _is_workbook(file, start):
            return Workbook(path, file, sheet_name)
    except (OSError, ValueError):
        return None
    is_parquet = start.startswith(PARQUET_START) and sheet_name is None
    return ParquetTable(path, file) if is_parquet else None


def _is_workbook(file: Path, start: bytes) -> bool:
    is_named_so = file.suffix.lower() in WORKBOOK_SUFFIXES
    if not start or start.startswith(COMPOUND_FILE_START):  # which Word's old files share
        return is_named_so
    if not start.startswith(_ZIP_START):
        return False
    if is_named_so or _OPEN_SPREADSHEET in start:
        return True
    try:
        with zipfile.ZipFile(file) as archive:
            return not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError):
        return False
