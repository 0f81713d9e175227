"""Chooses the lines that the encoder of `english` learns from.

    python recipes/english/choose_lines.py DATA > lines.txt

It favours lines with rare word pieces, and takes none that a test or dev set has.
"""

import gzip
import lzma
import re
import sys
from pathlib import Path

import numpy as np

from pytreerae.models.bert.encoder import BertEncoder

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
LINES_BY_SOURCE = {
    "text/wikipedia.txt.xz": 200_000,
    "text/everyday.txt.xz": 45_000,
    "text/assistant.txt.xz": 20_000,
    "text/fiction.txt.xz": 10_000,
    "text/health.txt.xz": 22_000,
    "text/definitions.txt.xz": 40_000,
    "text/examples.txt.xz": 30_000,
    "text/trivia.txt.xz": 40_000,
    "text/spoken.txt.xz": 22_000,
    "text/forum.txt.xz": 30_000,
    "text/support.txt.xz": 22_000,
    "text/news.txt.xz": 17_000,
    "dialogue/train.tsv.gz": 20_000,
    "ud-ewt/train.conllu.gz": 11_000,
}
HELD_OUT = """
    stsb/*.gz paws/*.gz banking77/*.gz hwu64/*.gz retrieval/*/corpus.tsv.gz
    retrieval/*/queries.tsv.gz wiki-trivia/dev.txt.gz wiki-trivia/test.txt.gz wmt/newstest*.en.gz
    dialogue/dev* dialogue/test* ud-ewt/dev* ud-ewt/test*
"""
MOST_PIECES = 64
BATCH_LINES = 20_000


def letters_of(text):
    """What stays the same when a text is cased, spaced or punctuated otherwise."""
    return re.sub(r"[\W_]+", "", text.lower())


def texts_in(path):
    """Each line, each cell of a table, or the text of each tree."""
    with (lzma if path.suffix == ".xz" else gzip).open(path, "rt", encoding="utf-8") as file:
        lines = file.read().split("\n")[:-1]
    if "conllu" in path.name:
        return [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    return [cell for line in lines for cell in line.split("\t")]


def in_drawn_order(lines, tokenizer, random):
    """The lines that are not too long. Those with rare pieces tend to come first."""
    starts = range(0, len(lines), BATCH_LINES)
    batches = [tokenizer.encode(lines[start : start + BATCH_LINES], 128) for start in starts]
    ids = np.concatenate([batch.ids for batch in batches])
    lengths = np.concatenate([np.diff(batch.offsets) for batch in batches])
    rarities = np.bincount(ids)[ids] ** -0.75
    mean_rarities = np.add.reduceat(rarities, np.cumsum(lengths) - lengths) / lengths
    scores = 1.5 * np.log(mean_rarities) + random.gumbel(size=len(lines))
    return [lines[row] for row in np.argsort(-scores) if lengths[row] <= MOST_PIECES]


def main(data):
    held_out = [path for pattern in HELD_OUT.split() for path in data.glob(pattern)]
    seen = {letters_of(text) for path in held_out for text in texts_in(path)}
    tokenizer = BertEncoder.open(TEACHER).tokenizer
    random = np.random.default_rng(0)
    chosen = []
    for source, count in LINES_BY_SOURCE.items():
        end = len(chosen) + count
        for line in in_drawn_order(list(dict.fromkeys(texts_in(data / source))), tokenizer, random):
            if len(chosen) < end and letters_of(line) not in seen:
                seen.add(letters_of(line))
                chosen.append(line)
    random.shuffle(chosen)
    print("\n".join(chosen))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
