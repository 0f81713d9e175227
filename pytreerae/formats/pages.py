"""Pages of HTML that need no other file and no script. Users' text is only ever written as text."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pytreerae.formats.output import open_output
from pytreerae.formats.source import PathLike
from pytreerae.text.drawing import as_markup

_STYLE = """<style>
body { font: 16px/1.4 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.1em; margin: 1.5em 0 .4em } ul { margin: 0 } small, figcaption { color: #656d76 }
figure { display: inline-block; vertical-align: top; width: 11em; margin: 0 .5em .5em 0 }
figcaption { font-size: .8em; overflow-wrap: anywhere } img { max-width: 100% }
table { border-collapse: collapse; table-layout: fixed; width: 100% }
th, td { padding: .4em .6em; border-bottom: 1px solid #d0d7de; text-align: start }
td { vertical-align: top; overflow-wrap: anywhere }
</style>
"""


class Picture(NamedTuple):
    jpeg: bytes | None
    caption: str


def write_page(path: PathLike, title: str, pieces: Iterable[str]) -> None:
    with open_output(path) as file:
        file.write(
            f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n{_STYLE}'.encode()
        )
        file.writelines(piece.encode() for piece in pieces)


def figures(pictures: Iterable[Picture], heading: str = "") -> Iterator[str]:
    yield f"<h2>{as_markup(heading)}</h2>\n" if heading else ""
    for jpeg, caption in pictures:
        data = base64.b64encode(jpeg or b"").decode()
        image = data and f'<img alt="" src="data:image/jpeg;base64,{data}">'
        yield f"<figure>{image}<figcaption>{as_markup(caption)}</figcaption></figure>\n"


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """The pieces of a table of texts, whose columns are equally wide."""
    yield "<table>\n"
    yield _table_row("th", headings)
    for row in rows:
        yield _table_row("td", row)
    yield "</table>\n"


def _table_row(tag: str, texts: Iterable[str]) -> str:
    cells = "".join(f'<{tag} dir="auto">{as_markup(text)}</{tag}>' for text in texts)
    return f"<tr>{cells}</tr>\n"
