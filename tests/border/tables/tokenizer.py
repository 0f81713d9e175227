"""The calls of bindings/tokenizer.cpp."""

from border.arguments import below, choice, halves, ints
from pytreerae._core import LookupTable
from pytreerae.models.parser.characters import describe

TEXT = "é.\nb\n"


def text():
    return choice(TEXT, takes=["\ud800\0\nb\n"], refuses=[None, TEXT.encode(), list(TEXT)])


def description():
    wrong = [lambda _: None, lambda _: (1, 2), lambda _: (1, 2, -1), lambda _: (1, 2, "3")]
    return choice(describe, refuses=[None, *wrong])


def seams():
    return ints(3, 7, dtype="i8", shapes=lambda _: True)


def spans():
    def are_within_lines(rows):
        return all(0 <= a < b <= len(TEXT) and "\n" not in TEXT[a:b] for a, b in rows.tolist())

    return ints([0, 2], [3, 4], holds=are_within_lines, shapes=lambda _, columns: columns == 2)


def scores():
    refused = [LookupTable(halves(*shape)) for shape in [(1, 3), (3, 3), (4, 2), (4, 4)]]
    return choice(
        LookupTable(halves(4, 3)), takes=[LookupTable(halves(2, 3))], refuses=[None, *refused]
    )


CALLS = {
    "open_gaps": lambda: [text(), description(), seams()],
    "gap_features": lambda: [
        text(),
        description(),
        ints(1, 4, 2, 0, holds=below(len(TEXT)), shapes=lambda _: True),
    ],
    "token_features": lambda: [text(), description(), spans()],
    "mark_tokens": lambda: [text(), description(), seams(), scores(), spans()],
    "cut_words": lambda: [
        text(),
        ints(1, 2, 0, 1, 0, dtype="u1"),
        choice(
            {0: ["a", "b"]}, takes=[{}, {-1: ["a"]}, {3: [""]}], refuses=[None, {0: []}, {0: [1]}]
        ),
    ],
}
