"""From public data to a stored model that goes by a name."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pytreerae import _core
from pytreerae.api.installation import __version__
from pytreerae.errors import Error, InputError, UsageError, argument
from pytreerae.formats.conllu import read_conllu
from pytreerae.formats.downloads import cache_folder, model_place
from pytreerae.formats.fetching import fetch_data
from pytreerae.formats.model_file import ModelFile, read_model_file, write_model_file
from pytreerae.formats.output import check_writable, make_folder
from pytreerae.formats.parallel import scan_aligned
from pytreerae.formats.source import PathLike
from pytreerae.formats.training_data import TREEBANK, VECTORS, DataFile, allowed
from pytreerae.models.meaning.train import PairTable
from pytreerae.progress import say
from pytreerae.tasks.parse.parser import TextParser, carrying
from pytreerae.tasks.parse.train import train_native
from pytreerae.tasks.semantic.config import semantic_config
from pytreerae.tasks.semantic.corpora import Corpora
from pytreerae.tasks.semantic.stages import train_on
from pytreerae.text.corpus import Columns, Corpus, Strings
from pytreerae.training.run import Run, RunOptions
from pytreerae.training.time_left import TimeLeft

_PARSER_EPOCHS = 20
_CHECKPOINT_SECONDS = 60
Rows = list[tuple[str, ...]]  # the sentences of each say the same


def set_up(
    name: str,
    files: Sequence[DataFile],
    commercial: bool,
    output: PathLike | None,
    settings: dict[str, Any],
    threads: int | None,
) -> Path:
    """The model's path. A stored model is never replaced, since only it can read its vectors."""
    semantic_config(settings)
    files = _chosen(files, commercial)
    place = model_place(name)
    recipe = _digest([[(file.group, file.checksum) for file in files], settings])
    model = read_model_file(place) if place.exists() else None
    if model and model.settings.get("training", {}).get("recipe") != recipe:
        if output is None:
            cause = (
                f"{name} is already set up, from other data or settings, and its vectors need it"
            )
            raise Error(f"{cause}. Move {place} away, or name another file by {argument('output')}")
        model = None
    make_folder(place.parent)
    check_writable(output or place, [place] if output else [])
    # Another release or instruction set would not arrive at the same trees.
    work = cache_folder() / "setup" / _digest([recipe, __version__, _core.active_isa()])
    if model:
        say(f"{name} is already set up.")
    else:
        say("You can stop at any time; run this again to go on.")
        make_folder(work)
        options = RunOptions(
            checkpoint=work / "model.checkpoint",
            resume=True,
            checkpoint_seconds=_CHECKPOINT_SECONDS,
            threads=threads,
            progress=True,
        )
        with options.start() as run:
            model = _train(files, settings, work, run)
        licences = {file.source: file.licence for file in files}
        model.settings["training"] |= {"recipe": recipe, "licences": licences}
    if not place.exists():
        write_model_file(model, place)
    if output:
        write_model_file(model, output)
    shutil.rmtree(work, ignore_errors=True)
    return Path(output or place)


def _chosen(files: Sequence[DataFile], commercial: bool) -> list[DataFile]:
    """Prints the licences. Refuses a list that cannot be trained on."""
    for source, licence, is_free in dict.fromkeys(file[:3] for file in files):
        remark = "left out" if commercial else f"{argument('commercial', True)} leaves it out"
        remark = "" if is_free == "yes" else f" Not free for commercial use: {remark}."
        say(f"The licence of {source}: {licence}.{remark}")
    files = allowed(files, commercial)
    groups = [file.group for file in files]
    if TREEBANK not in groups or groups.count(VECTORS) > 1:
        raise UsageError(
            f"the data needs a file in the group {TREEBANK}, and at most one in {VECTORS}"
        )
    for group in groups:
        if group not in (TREEBANK, VECTORS) and groups.count(group) < 2:
            raise UsageError(f"the group {group!r} needs a second file, whose lines say the same")
    return files


def _digest(plain: object) -> str:
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def _train(files: list[DataFile], settings: dict[str, Any], work: Path, run: Run) -> ModelFile:
    say(f"Step 1 of 4: fetching {len(files)} file(s).")
    groups: dict[str, list[Path]] = {}
    for file in files:
        groups.setdefault(file.group, []).append(fetch_data(file, file.group == VECTORS))
    (vectors,) = groups.pop(VECTORS, [None])
    treebank = sum(map(read_conllu, groups.pop(TREEBANK)), Corpus())
    sources: dict[str, Rows] = {}
    for group, source in {file.group: file.source for file in files}.items():
        sources.setdefault(source, []).extend(scan_aligned(groups.get(group, []), None, False))
    paired = sum(line.count(" ") + 2 for rows in sources.values() for r in rows for line in r)
    left = _time_left(treebank.word_count, paired, semantic_config(settings).writer_words)
    run = dataclasses.replace(run, time_left=left)

    say(f"Step 2 of 4: training the parser on {len(treebank):,} trees; {left.at('tokenizer')}.")
    parser = _parser(treebank, vectors, work, run)
    say(f"Step 3 of 4: parsing about {paired + treebank.word_count:,} words; {left.at('parsing')}.")
    corpora = _corpora(parser, treebank, [rows for rows in sources.values() if rows])
    say(f"Step 4 of 4: training the meaning, the writer and the paraphraser; {left.at('meaning')}.")
    run = dataclasses.replace(run, title="meaning ")
    if vectors and not corpora.tables:  # so little plain text only blurs the word vectors
        settings = {"epochs": 0} | settings
    parse = parser.parse_on_current_threads
    file = train_on(corpora, settings=settings, run=run, vectors=vectors, parse=parse)
    return carrying(file, parser)


def _time_left(treebank_words: int, paired_words: int, writer_words: int) -> TimeLeft:
    """The factors are seconds for a million words, on two cores."""
    gold, paired, threads = treebank_words / 1e6, paired_words / 1e6, _core.thread_count()
    costs = {
        "tokenizer": 60 * gold,
        "parser": 40 * gold * _PARSER_EPOCHS,
        "parsing": 13 * (gold + paired),
        "meaning": 16 * (gold + paired),
        "writer": 75 * min(writer_words / 1e6, 12 * (gold + paired)),
        "critic": 22 * paired,
    }
    return TimeLeft({stage: cost * (2 / threads) ** 0.7 for stage, cost in costs.items()})


def _parser(treebank: Corpus, vectors: Path | None, work: Path, run: Run) -> TextParser:
    path = work / "parser.safetensors"
    try:
        return TextParser.from_file(read_model_file(path))
    except InputError:  # it has not been trained yet
        run = dataclasses.replace(run, checkpoint=work / "parser.checkpoint", title="parser ")
    settings = {"epochs": _PARSER_EPOCHS}
    file = train_native(treebank, dev=None, vectors=vectors, settings=settings, run=run)
    write_model_file(file, path)
    return TextParser.from_file(file)


def _corpora(parser: TextParser, treebank: Corpus, sources: list[Rows]) -> Corpora:
    """A table for each source, with every two sentences of a row that differ."""
    parser = parser.with_jobs(_core.thread_count())
    text = parser.parse(tree.text for tree in treebank)
    tables, prose = [], [text]
    for rows in sources:
        distinct = (dict.fromkeys(filter(None, map(str.strip, row))) for row in rows)
        pairs = (pair for row in distinct for pair in itertools.combinations(row, 2))
        lines = Strings.of(itertools.chain.from_iterable(pairs))
        trees = parser.parse(lines.names, progress=True)
        prose.append(trees)
        first, second = map(trees.take, lines.ids.reshape(-1, 2).T)
        tables.append(PairTable(first, second, np.ones(len(first.lengths), bool)))
    return Corpora(text=text, tables=tables, prose=_as_written(Columns.concatenate(prose)))


def _as_written(trees: Columns) -> Columns:
    """Those whose last mark touches its word. Tokenised text and fragments spoil a writer."""
    rows = np.flatnonzero(trees.lengths > 1)
    return trees.take(rows[~trees.space_after[trees.offsets[rows + 1] - 2]])
