"""From files and folders of documents to a table of their passages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pytreerae.errors import Error, InputError, warn
from pytreerae.formats.document_files import document_blocks, document_files
from pytreerae.formats.output import check_writable
from pytreerae.formats.table_output import check_table_name, write_table
from pytreerae.jobs.inputs import TreeReader
from pytreerae.progress import progress_bar, say
from pytreerae.text.passages import Passage, passages_of

_COLUMNS = {"file": str, "start": int, "end": int, "text": str}


def write_passages(reader: TreeReader, *, paths: Sequence[str], output: str, size: int) -> None:
    """Writes a row for each passage, and at the end says how many there are.

    Args:
        reader: How to read the files. With `skip_invalid`, one that is not text is passed over.
        paths: Files, and folders to look through.
        output: The table to write.
        size: The most characters in a passage of several sentences.

    Raises:
        Error: A file cannot be read, none has any text, or the table cannot be written.
    """
    check_table_name(output)
    files = document_files(paths)
    check_writable(output, files)
    counts: dict[str, int] = {}  # of the passages in each file that was read

    def rows() -> Iterator[tuple[str, int, int, str]]:
        with progress_bar("cutting", "files", len(files), reader.progress) as bar:
            for file in files:
                passages = _passages_in(reader, file, size)
                if passages is not None:
                    counts[file] = 0
                    for passage in passages:
                        counts[file] += 1
                        yield file, *passage
                bar.update()
        if not any(counts.values()):
            raise Error("there is no text in these files, so no table was written")

    write_table(output, _COLUMNS, rows())
    blank_files = [file for file, count in counts.items() if not count]
    if blank_files:
        warn(f"{len(blank_files):,} file(s) have no text, such as {blank_files[0]}")
    say(f"{sum(counts.values()):,} passage(s) from {len(counts) - len(blank_files):,} file(s)")


def _passages_in(reader: TreeReader, file: str, size: int) -> Iterable[Passage] | None:
    """None if the file is skipped, which it is whole or not at all."""
    if not reader.skip_invalid:
        return passages_of(document_blocks(file, reader.encoding), size)
    try:
        return list(passages_of(document_blocks(file, reader.encoding), size))
    except InputError as error:
        warn(f"skipped {str(error).partition(', or pass ')[0]}")
        return None
