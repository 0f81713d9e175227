"""Chooses the 80,000 lines that the writer of `english` learns from.

    python recipes/english/writer_lines.py DATA > writer-lines.txt
    pytreerae train-writer MODEL writer-lines.txt -o MODEL_WITH_WRITER

They are short single sentences, weighted towards commands, questions and news. None is in a set
that the model is measured on.
"""

from __future__ import annotations

import gzip
import lzma
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Source(NamedTuple):
    """A file, and what to take from it."""

    path: str
    lines: int
    least_words: int = 4
    most_words: int = 16
    prefers_requests: bool = False
    most_numbers: int = 1


SOURCES = [
    Source("text/everyday.txt.xz", 20_000, prefers_requests=True),
    Source("text/assistant.txt.xz", 16_000, prefers_requests=True),
    Source("text/support.txt.xz", 4_000, prefers_requests=True, most_numbers=0),
    Source("text/news.txt.xz", 8_000, least_words=8, most_words=22),
    Source("text/wikipedia.txt.xz", 9_000, least_words=8, most_words=22),
    Source("text/spoken.txt.xz", 4_000),
    Source("text/forum.txt.xz", 4_000),
    Source("dialogue/train.tsv.gz", 6_000, prefers_requests=True),
    Source("text/trivia.txt.xz", 2_000),
    Source("text/health.txt.xz", 2_000),
    Source("ud-ewt/train.conllu.gz", 4_000, most_words=22),
    Source("text/examples.txt.xz", 1_000),
]
HELD_OUT = """
    stsb/*.gz paws/dev*.gz banking77/*.gz hwu64/*.gz retrieval/*/[cq][ou]*.gz wmt/newstest*.en.gz
    wiki-trivia/dev.txt.gz wiki-trivia/test.txt.gz dialogue/dev* dialogue/test*
    ud-ewt/dev* ud-ewt/test*
""".split()
REQUEST = re.compile(
    r"(please|can|could|what|how|when|where|why|is|are|do|does|tell|show|play|find|set|turn|make"
    r"|give|send|get|add|book|check|let|put|open|call|help|i (want|need|would)|i'd|my)\b",
    re.IGNORECASE,
)
CHANCE_OF_OTHERS = 0.3  # that a line which is no request is kept, where those are preferred
SECOND_SENTENCE = re.compile(r"[a-z][.?!] +\w")
NUMBER = re.compile(r"\d+")
NOT_LETTERS = re.compile(r"[\W_]+")


def texts_in(path: Path) -> list[str]:
    """Every sentence of a treebank, or else every field of every line."""
    opener = lzma.open if path.suffix == ".xz" else gzip.open
    with opener(path, "rt", encoding="utf-8") as file:
        lines = file.read().split("\n")[:-1]
    if "conllu" in path.name:
        return [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    return [field for line in lines for field in line.split("\t")]


def key_of(text: str) -> str:
    return NOT_LETTERS.sub("", text.lower())


def suits(line: str, source: Source, random: np.random.Generator) -> bool:
    if not source.least_words <= len(line.split()) <= source.most_words:
        return False
    numbers = len(NUMBER.findall(line))
    if SECOND_SENTENCE.search(line) or numbers > 1 or "[" in line:
        return False
    if source.prefers_requests and not REQUEST.match(line) and random.random() > CHANCE_OF_OTHERS:
        return False
    return numbers <= source.most_numbers


def main(data: Path) -> None:
    held_out = [path for pattern in HELD_OUT for path in data.glob(pattern)]
    seen = {key_of(text) for path in held_out for text in texts_in(path)}
    random = np.random.default_rng(0)
    chosen: list[str] = []
    for source in SOURCES:
        lines = texts_in(data / source.path)
        wanted = len(chosen) + source.lines
        for row in random.permutation(len(lines)).tolist():
            if suits(lines[row], source, random) and key_of(lines[row]) not in seen:
                seen.add(key_of(lines[row]))
                chosen.append(lines[row])
                if len(chosen) == wanted:
                    break
    random.shuffle(chosen)
    sys.stdout.buffer.write("".join(f"{line}\n" for line in chosen).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
