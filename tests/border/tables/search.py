"""The calls of bindings/search.cpp."""

import numpy as np

from border.arguments import Argument, array, choice, fenced, floats, halves, number, real


def stored_rows(count, **options):
    """Rows of five numbers, which may also be float16 or int8."""
    plain = floats(count, 5, **options)

    def spoilings():
        yield "float16", fenced(plain.value.astype(np.float16)), True
        for name, value, is_taken in plain.spoilings():
            yield name, value, is_taken or name == "int8"

    return Argument(plain.value, spoilings)


def five_wide(_, columns):
    return columns == 5


CALLS = {
    "top_k": lambda: [
        floats(2, 5, shapes=five_wide),
        floats(4, 5),
        floats(4, optional=True),
        number(2, 1, 4),
    ],
    "keep_nearest": lambda: [
        stored_rows(9),
        stored_rows(4, shapes=five_wide),
        choice(0, takes=[2**40], refuses=[None, 1.5, -1, 2**63 - 1]),
        array(np.zeros((9, 2), np.int64), output=True),
        floats(9, 2, output=True),
    ],
    "near_pairs": lambda: [
        stored_rows(4, shapes=five_wide),
        stored_rows(9, shapes=five_wide, optional=True),
        real(),
    ],
}
CAUSES = [
    ("top_k", lambda: {0: halves(2, 0), 1: halves(4, 0)}, "no columns"),
    ("keep_nearest", lambda: {3: np.zeros((9, 0), np.int64), 4: halves(9, 0)}, "no columns"),
]
