"""The calls of bindings/search.cpp."""

from border.arguments import floats, halves, number

CALLS = {
    "top_k": lambda: [
        floats(2, 5, shapes=lambda _, columns: columns == 5),
        floats(4, 5),
        floats(4, optional=True),
        number(2, 1, 4),
    ],
}
CAUSES = [("top_k", lambda: {0: halves(2, 0), 1: halves(4, 0)}, "no columns")]
