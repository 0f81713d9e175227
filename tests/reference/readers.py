"""Twins of the Cython scanners, for well-formed text."""

from __future__ import annotations

import re

from pytreerae.text.tree import Tree


def read_lines(text: str) -> list[str]:
    lines = re.split("\r?\n", text)
    return lines if lines[-1] else lines[:-1]


def read_vectors(text: str, width: int) -> dict[str, list[float]]:
    vectors: dict[str, list[float]] = {}
    for line in read_lines(text):
        word, *numbers = line.rstrip(" ").rsplit(" ", width)
        vectors.setdefault(word, [float(number) for number in numbers])
    return vectors


def read_conllu(text: str) -> list[Tree]:
    return [_read_tree(read_lines(block)) for block in re.split("\n\n+", text) if block]


def _read_tree(lines: list[str]) -> Tree:
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    words = [row for row in rows if row[0].isdigit()]
    space_after = ["SpaceAfter=No" not in row[9].split("|") for row in words]
    multiwords = []
    for row in rows:
        if "-" in row[0]:
            first, last = map(int, row[0].split("-"))
            multiwords.append((first, last, row[1]))
            space_after[first - 1 : last - 1] = [False] * (last - first)
            space_after[last - 1] &= "SpaceAfter=No" not in row[9].split("|")
    forms, lemmas, upos, xpos, features, heads, relations = (
        [row[column] for row in words] for column in range(1, 8)
    )
    return Tree(
        forms,
        [int(head) for head in heads],
        relations,
        upos=upos,
        xpos=xpos,
        features=features,
        lemmas=lemmas,
        space_after=space_after,
        multiwords=multiwords,
    )
