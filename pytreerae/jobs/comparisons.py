"""The paper's Table 1: each sentence beside its reconstruction and its paraphrase."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pytreerae.api.tree_rae import TreeRAE, engine_of, reading_with
from pytreerae.formats import pages
from pytreerae.jobs.inputs import TreeReader
from pytreerae.tasks.semantic.engine import SemanticEngine
from pytreerae.text.corpus import Corpus
from pytreerae.text.decoded import Decoded


class Comparison(NamedTuple):
    """A row of the table. Where the model has no answer, the text is blank.

    Attributes:
        original: The sentence that was read.
        reconstruction: What comes back from its vector, with nothing copied from the original.
        paraphrase: The sentence said another way.
    """

    original: str
    reconstruction: str
    paraphrase: str


def compare_file(
    model: TreeRAE,
    reader: TreeReader,
    path: str,
    *,
    method: str | None,
    seed: int,
    threads: int | None,
) -> Iterator[list[Comparison]]:
    """Reconstructs and paraphrases each sentence of an input.

    Args:
        model: One of any preset. A semantic one needs a writer.
        reader: How to read the input.
        path: The input.
        method: As for `TreeRAE.paraphrase`. The paper preset's default is "random-tree".
        seed: Chooses the trees of "random-tree".
        threads: How many to use.

    Yields:
        For each part of the input, a row for each sentence, blank ones included.

    Raises:
        UsageError: The model has no writer, or cannot honour the method.
    """
    for trees in reader.parts(path):
        reading_model = reading_with(model, reader.parser_in_use())
        reconstructions = _reconstructions(reading_model, trees, threads)
        paraphrases = reading_model.paraphrase(trees, method=method, seed=seed, threads=threads)
        yield [
            Comparison(tree.text, str(reconstruction), str(found[0]) if found else "")
            for tree, reconstruction, found in zip(trees, reconstructions, paraphrases, strict=True)
        ]


def write_comparisons(rows: Iterable[Comparison], output: str) -> None:
    """Writes the rows as a page, but for those of blank lines."""
    headings = [name.capitalize() for name in Comparison._fields]
    table = pages.table(headings, (row for row in rows if row.original))
    pages.write_page(output, "Reconstructions and paraphrases", table)


def _reconstructions(model: TreeRAE, trees: Corpus, threads: int | None) -> list[Decoded]:
    if not isinstance(engine_of(model), SemanticEngine):
        return model.reconstruct(trees, copy=False, threads=threads)
    # A semantic vector's form is a copy of the text, so the writer gets only the meaning.
    meanings = model.encode(trees, part="meaning", threads=threads)
    return model.decode(meanings, method="fluent", threads=threads)
