"""Translation models over line-aligned files."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytreerae.api.loading import load_as
from pytreerae.api.rctm import RCTM, translator_of
from pytreerae.api.rescoring import tune
from pytreerae.api.saved import running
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
from pytreerae.models.translation.rows import Pair, source_rows
from pytreerae.tasks.rescore.reranking import StrayIds, Tuning, rerank, scored_parts

_Lists = list[list[NBestEntry]]
_TRANSLATED_LINES = 512


@contextlib.contextmanager
def read_pairs(
    reader: TreeReader, sides: Sequence[str], labels: str | None
) -> Iterator[Iterator[Pair]]:
    """This rank's pairs, as `RCTM` takes them.

    Args:
        reader: How to read the files.
        sides: The source and the target, or for a language model, the target alone.
        labels: A file with a label for each line.

    Raises:
        InputError: The files are broken or not equally long, or within the block, a model finds a
            sentence too long.
    """
    with _rows(reader, sides, labels) as rows:
        if len(sides) == 2:
            yield rows
        elif labels:
            yield (("", target, label) for target, label in rows)
        else:
            yield (target for (target,) in rows)


def in_parts(rows: Iterable[Pair], paths: Sequence[str], size: int) -> Iterator[list[Pair]]:
    """The rows of some files in lists of that size, or one at a time if they are being typed."""
    return in_lists(rows, 1 if any(map(is_typed, paths)) else size)


def translate_file(
    model: RCTM, reader: TreeReader, *, source: str, labels: str | None, **options: Any
) -> Iterator[_Lists]:
    """Translates each sentence of a file.

    Args:
        model: The translator.
        reader: How to read the files.
        source: The sentences.
        labels: A file with a label for each.
        **options: For `RCTM.translate`.

    Yields:
        For each part of the file, a list for each sentence, whose ids count from the file's start.
    """
    with _rows(reader, [source], labels) as rows:
        first_id = 0
        for part in in_parts(rows, [source], _TRANSLATED_LINES):
            lists = model.translate(part, **options)
            for entry in itertools.chain.from_iterable(lists):
                entry.id += first_id
            first_id += len(part)
            yield lists


def tune_files(
    model_paths: Sequence[str],
    reader: TreeReader,
    *,
    source: str,
    nbest: str,
    reference: str,
    labels: str | None,
    output: str,
    seed: int,
    threads: int | None,
) -> Tuning:
    """Tunes the weights for rescoring, and writes them.

    Args:
        model_paths: The models whose scores join the list's features.
        reader: How to read the files.
        source: The sentences that were translated.
        nbest: The list of their translations.
        reference: A right translation of each.
        labels: A file with a label for each.
        output: Where to write the weights.
        seed: Chooses the points that the search starts from.
        threads: How many to use. By default there is one for each core.
    """
    with _rows(reader, [source, reference], labels, nbest=nbest) as rows:
        sources = []
        references = []
        for source_text, reference_text, *label in rows:
            sources.append((source_text, *label))
            references.append(reference_text)
        models = [load_as(path, RCTM) for path in model_paths]
        entries = scan_nbest(nbest, reader.encoding, reader.skip_invalid)
        result = tune(models, sources, entries, references, seed=seed, threads=threads)
    write_weights(result.weights, output)
    return result


def rescore_files(
    model_paths: Sequence[str],
    reader: TreeReader,
    *,
    source: str,
    nbest: str,
    weights: str,
    labels: str | None,
    threads: int | None,
) -> Iterator[_Lists]:
    """Ranks an n-best list again, by the file of `weights` that `tune_files` wrote.

    The other arguments are as there.

    Yields:
        For each part of the source, a list for each sentence, best first.
    """
    models = [load_as(path, RCTM) for path in model_paths]
    with _rows(reader, [source], labels, nbest=nbest) as rows:
        entries = sorted_by_id(scan_nbest(nbest, reader.encoding, reader.skip_invalid))
        translators = [translator_of(model) for model in models]
        parts = rerank(scored_parts(translators, source_rows(rows), entries), read_weights(weights))
        while True:
            with running(*models, threads=threads):  # not around the yield, where the caller runs
                part = next(parts, None)
            if part is None:
                return
            yield part


@contextlib.contextmanager
def _rows(
    reader: TreeReader, paths: Sequence[str], labels: str | None, nbest: str = ""
) -> Iterator[Iterator[tuple[str, ...]]]:
    """This rank's rows. A fault that a model finds within the block is given its file and line."""
    names = list(paths)
    files = [reader.sentences(path, is_raw=False) for path in paths]
    if labels:
        names.append(labels)
        files.append(lines_of(labels, reader.encoding, reader.skip_invalid))
    try:
        yield reader.share(side_by_side(names, files))
    except StrayIds as error:
        raise InputError(nbest, None, str(error)) from None
    except LongSentence as error:  # too long only as the model cuts it
        sentence = error.args[0]
        for path in [*paths, nbest]:
            if not path or is_stream(path):
                continue
            for number, line in enumerate(lines_of(path, reader.encoding, reader.skip_invalid), 1):
                if sentence in line:
                    raise InputError(path, number, f"the text {error.cause}") from None
        raise
