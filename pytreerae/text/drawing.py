"""Pictures of a tree, as text for a terminal and as SVG. Words are only ever drawn as text."""

from __future__ import annotations

import html
import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MOST_INDENT = 40  # levels; deeper ones are drawn at this one, which bounds a line's length
# In pixels, for a monospace font.
_WORD_SIZE, _LABEL_SIZE, _CELL, _LABEL_CELL = 15, 11, 9.1, 6.7
_GAP, _LEVEL, _LINE = 18, 24, 22
_INK, _FAINT, _WRONG = "#1f2328", "#656d76", "#cf222e"


class Sketch(NamedTuple):
    """Heads count from 1. `recovered` is empty, or has what came back for each word."""

    words: Sequence[str]
    heads: Sequence[int]
    relations: Sequence[str]
    recovered: Sequence[str] = ()


def as_text(sketch: Sketch) -> list[str]:
    """A line for each node, under its head: the word, its relation, and what came back."""
    rows = [
        [branch + _visible(sketch.words[node]), _visible(sketch.relations[node])]
        + ([_compared(sketch.words[node], sketch.recovered[node])] if sketch.recovered else [])
        for node, branch in _branches(sketch.heads)
    ]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def as_svg(sketch: Sketch) -> str:
    """The words in a row with arcs over them, and under each word, what came back."""
    words, heads, relations, recovered = sketch
    widths = [
        _GAP + max(_CELL * _width(word), _CELL * _width(other), _LABEL_CELL * _width(relation))
        for word, other, relation in zip(words, recovered or words, relations, strict=True)
    ]
    edges = list(itertools.accumulate(widths, initial=_GAP / 2))
    centres = [(left + right) / 2 for left, right in itertools.pairwise(edges)]
    levels = _levels(heads)
    base = _LEVEL * max(levels, default=0) + _GAP / 2
    parts = []
    for node, (x, head) in enumerate(zip(centres, heads, strict=True)):
        top = base - _LEVEL * levels[node]
        start = f"M{x:.0f} {top:.0f}"
        if head:
            # A longer arc leaves nearer to the head's centre, so that it crosses no shorter one.
            side = 1 if node >= head else -1
            leaves = centres[head - 1] + side * (3 + 9 / levels[node])
            start = f"M{leaves:.0f} {base:.0f}V{top:.0f}H{x:.0f}"
        parts += [
            f'<path d="{start}V{base:.0f}m-3 -6l3 6l3 -6" fill="none" stroke="{_FAINT}"/>',
            _label(relations[node], x, base + 0.6 * _LINE, _LABEL_SIZE, _FAINT),
            _label(words[node], x, base + 1.5 * _LINE, _WORD_SIZE, _INK),
        ]
        if recovered:
            colour = _FAINT if recovered[node] == words[node] else _WRONG
            parts.append(_label(recovered[node], x, base + 2.5 * _LINE, _WORD_SIZE, colour))
    width, height = edges[-1] + _GAP / 2, base + (3 if recovered else 2) * _LINE
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="monospace" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def as_html(sketches: Iterator[Sketch]) -> Iterator[str]:
    """One page, a piece at a time."""
    yield '<!doctype html>\n<meta charset="utf-8">\n<title>Trees</title>\n'
    yield "<style>figure { margin: 2em 1em; overflow-x: auto }</style>\n"
    for sketch in sketches:
        yield f"<figure>{as_svg(sketch)}</figure>\n" if sketch.words else ""


def _branches(heads: Sequence[int]) -> Iterator[tuple[int, str]]:
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for node, head in enumerate(heads):
        children[head].append(node)
    waiting = [(root, "", "") for root in children[0]]
    while waiting:
        node, branch, indent = waiting.pop()
        yield node, branch
        indent = indent[: 3 * _MOST_INDENT]
        for place, child in enumerate(reversed(children[node + 1])):
            fork, line = ("├─ ", "│  ") if place else ("└─ ", "   ")
            waiting.append((child, indent + fork, indent + line))


def _levels(heads: Sequence[int]) -> list[int]:
    """How high each word's arc runs: above every shorter arc that it overlaps."""
    levels, skyline = [0] * len(heads), [0] * len(heads)
    spans = {node: sorted((node, head - 1)) for node, head in enumerate(heads) if head}
    for node, (left, right) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        levels[node] = 1 + max(skyline[left:right])
        skyline[left:right] = [levels[node]] * (right - left)
    above_all = max(levels, default=0) + 1
    return [level or above_all for level in levels]


def _compared(word: str, recovered: str) -> str:
    return f"{'=' if word == recovered else '≠'} {_visible(recovered)}"


def as_markup(text: str) -> str:
    return html.escape(_visible(text))


def _label(text: str, x: float, y: float, size: int, colour: str) -> str:
    content = as_markup(text)
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{colour}">{content}</text>'


def _visible(text: str) -> str:
    """A control character would command a terminal, or break XML."""
    return "".join(
        "\ufffd" if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c
        for c in text
    )


def _width(text: str) -> int:
    from wcwidth import wcswidth  # slow to import, and only pictures need it

    return wcswidth(_visible(text))
