"""The calls of bindings/lexicon.cpp."""

from border.arguments import below, choice, ints, itself, longs
from pytreerae import _core
from pytreerae.models.parser.characters import describe

EDIT = (0, "", True, 1, "y")


def words():
    takes = [["", "\n"], ["\ud800", "a" * 1000]]
    return choice(["Ada", "é"], takes=takes, refuses=[None, "ab", ["a", None], ["a", b"b"]])


def description():
    return choice(describe, refuses=[None, lambda _: None, lambda _: (1, 2)])


def edits():
    refused = [None, [EDIT[:4]], [(-1, *EDIT[1:])], [(0, "", True, -1, "")], [(0, 1, True, 1, "")]]
    return choice(
        [EDIT], takes=[[], [EDIT, EDIT], [(9, "\n", False, 2**31 - 1, "")]], refuses=refused
    )


CALLS = {
    "spelling_features": lambda: [words(), description()],
    "Lexicon": lambda: [
        words(),
        choice(str.lower, refuses=[None, len]),
        ints(3, 7, dtype="i8", shapes=lambda _: True),
    ],
    "Lexicon.read": lambda: [
        itself(_core.Lexicon(["<unk>", "ada"], str.lower, longs(3, 7))),
        words(),
        choice(lambda form: (form, form), refuses=[None, str.lower, lambda form: (form, None)]),
        description(),
    ],
    "Lemmatizer": lambda: [edits()],
    "Lemmatizer.lemmas": lambda: [
        itself(_core.Lemmatizer([EDIT])),
        words(),
        ints(0, 1, 1, holds=below(2)),
        ints(0, 0, 5, holds=below(2**31 - 1)),
    ],
}
COMPUTE_NOTHING = ["Lexicon", "Lemmatizer"]
