"""Translation models over line-aligned files."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytreerae.api.loading import load_as
from pytreerae.api.rctm import RCTM, Pair
from pytreerae.api.rescoring import rescored_parts, tune
from pytreerae.arrays import in_lists
from pytreerae.errors import InputError
from pytreerae.formats.lines import lines_of
from pytreerae.formats.nbest import NBestEntry, scan_nbest
from pytreerae.formats.nbest_order import sorted_by_id
from pytreerae.formats.parallel import side_by_side
from pytreerae.formats.source import is_stream, is_typed
from pytreerae.formats.weights import read_weights, write_weights
from pytreerae.jobs.inputs import TreeReader
from pytreerae.models.translation.model import LongSentence
from pytreerae.tasks.rescore.reranking import StrayIds, Tuning

_Lists = list[list[NBestEntry]]
_TRANSLATED_LINES = 512


@contextlib.contextmanager
def read_pairs(
    reader: TreeReader, sides: Sequence[str], labels: str | None
) -> Iterator[Iterator[Pair]]:
    """This rank's pairs, as `RCTM` takes them. One file gives sentences for a language model."""
    with _rows(reader, sides, labels) as rows:
        yield (row if len(sides) == 2 else ("", *row) if labels else row[0] for row in rows)


def in_parts(rows: Iterable[Pair], paths: Sequence[str], size: int) -> Iterator[list[Pair]]:
    """Each line that is typed is a part."""
    return in_lists(rows, 1 if any(map(is_typed, paths)) else size)


def translate_file(
    model: RCTM, reader: TreeReader, source: str, labels: str | None, **options: Any
) -> Iterator[_Lists]:
    with _rows(reader, [source], labels) as rows:
        first = 0
        for part in in_parts(rows, [source], _TRANSLATED_LINES):
            lists = model.translate(part, **options)
            for entry in itertools.chain.from_iterable(lists):
                entry.id += first
            first += len(part)
            yield lists


def tune_files(
    paths: Sequence[str],
    reader: TreeReader,
    source: str,
    nbest: str,
    reference: str,
    labels: str | None,
    output: str,
    **options: Any,
) -> Tuning:
    with _rows(reader, [source, reference], labels, nbest) as stream:
        rows, models = list(stream), [load_as(path, RCTM) for path in paths]
        sources, references = [(row[0], *row[2:]) for row in rows], [row[1] for row in rows]
        entries = scan_nbest(nbest, reader.encoding, reader.skip_invalid)
        result = tune(models, sources, entries, references, **options)
    write_weights(result.weights, output)
    return result


def rescore_files(
    paths: Sequence[str],
    reader: TreeReader,
    source: str,
    nbest: str,
    weights: str,
    labels: str | None,
    threads: int | None,
) -> Iterator[_Lists]:
    models = [load_as(path, RCTM) for path in paths]
    with _rows(reader, [source], labels, nbest) as rows:
        entries = sorted_by_id(scan_nbest(nbest, reader.encoding, reader.skip_invalid))
        yield from rescored_parts(models, rows, entries, read_weights(weights), threads)


@contextlib.contextmanager
def _rows(
    reader: TreeReader, paths: Sequence[str], labels: str | None, *nbest: str
) -> Iterator[Iterator[tuple[str, ...]]]:
    """This rank's rows. A fault that a model finds within the block is given its file and line."""

    files = [reader.sentences(path, is_raw=False) for path in paths]
    if labels:
        files.append(lines_of(labels, reader.encoding, reader.skip_invalid))
    try:
        yield reader.share(side_by_side([*paths, *filter(None, [labels])], files))
    except StrayIds as error:
        raise InputError(nbest[0], None, str(error)) from None
    except LongSentence as error:  # too long only as the model cuts it
        for path in itertools.filterfalse(is_stream, [*paths, *nbest]):
            for number, line in enumerate(lines_of(path, reader.encoding, reader.skip_invalid), 1):
                if error.args[0] in line:
                    raise InputError(path, number, f"the text {error.cause}") from None
        raise
