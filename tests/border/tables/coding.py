"""The calls of bindings/coding.cpp."""

from border.arguments import anything, below, ints, itself, number, one_of, runs
from pytreerae import _core


def automaton():
    """The root has two edges, and the other state one."""
    rare = 0x110000
    return [
        ints(0, 2, 3, holds=one_of([0, 2, 3])),
        ints(
            97, rare, 97, holds=lambda s: below(rare)(s[0]) and s[1] == rare and 0 <= s[2] <= rare
        ),
        ints(5, 9, 5, holds=lambda ends: below(2**16 - 1)(ends - 1) and ends[0] < ends[1]),
        ints(1, 0, 1, holds=below(2)),
        ints(0, 0, holds=one_of([0, 0], [1, 0])),
        number(1, 0, 1),
    ]


def coding(*, compresses):
    code = itself(_core.TextCode(*(argument.value for argument in automaton())))
    points = ints(
        97, 98, 97, holds=below(0x110000) if compresses else anything, output=not compresses
    )
    coded = ints([1, 2], [3, 4], dtype="u1", shapes=lambda n, _: n == 2, output=compresses)
    return [code, *[points, ints(0, 1, 3, holds=runs(0)), coded][:: 1 if compresses else -1]]


CALLS = {
    "TextCode": automaton,
    "TextCode.compress": lambda: coding(compresses=True),
    "TextCode.expand": lambda: coding(compresses=False),
}
COMPUTE_NOTHING = ["TextCode"]
