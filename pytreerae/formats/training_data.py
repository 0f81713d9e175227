"""The public files that `setup` trains on, and tables that name others in their place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from pytreerae.errors import InputError
from pytreerae.formats.downloads import DOWNLOADS
from pytreerae.formats.pair_files import pair_files
from pytreerae.formats.source import PathLike
from pytreerae.formats.table import scan_table

TREEBANK, VECTORS = "treebank", "vectors"  # the files of any other group are line-aligned
_RULES = {
    "source": (".+", "a name"),
    "licence": (".+", "some words, such as `not stated`"),
    "commercial": ("yes|no", "yes or no"),
    "group": (".+", f"{TREEBANK}, {VECTORS}, or a name for some line-aligned files"),
    "address": (r"https?://\S+", "an http or https address"),
    "checksum": ("sha256:[0-9a-f]{64}|md5:[0-9a-f]{32}", "sha256: or md5:, and the digest"),
}


class DataFile(NamedTuple):
    source: str
    licence: str
    commercial: str  # "yes" if the licence allows that use
    group: str
    address: str
    checksum: str  # as ALGORITHM:DIGEST


def english_files() -> list[DataFile]:
    """The treebank, the word vectors, and then the line-aligned files."""
    named = [("UD English-EWT", TREEBANK, "ewt-train"), ("GloVe 6B", VECTORS, "glove-100")]
    files = []
    for source, group, name in named:
        entry = DOWNLOADS[name]
        files.append(DataFile(source, entry.licence, "yes", group, entry.url, entry.checksum))
    for source, licence, group, address, checksum in pair_files():
        files.append(DataFile(source, licence, "no", group, address, checksum))
    return files


def read_data_files(path: PathLike) -> list[DataFile]:
    """From a table with a column for each field."""
    files = []
    for row in scan_table(path, DataFile._fields):
        file = DataFile(*map(str.strip, row.cells))
        file = file._replace(commercial=file.commercial.lower(), checksum=file.checksum.lower())
        for column, (pattern, wanted) in _RULES.items():
            if not re.fullmatch(pattern, cell := getattr(file, column)):
                raise InputError(path, row.line, f"the {column} must be {wanted}, not {cell!r}")
        files.append(file)
    return files


def allowed(files: Iterable[DataFile], commercial: bool) -> list[DataFile]:
    return [file for file in files if file.commercial == "yes" or not commercial]
