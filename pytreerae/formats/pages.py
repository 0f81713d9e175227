"""Pages of HTML that need no other file and no script. Users' text is only ever written as text."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pytreerae.arrays import Array
from pytreerae.formats.output import open_output
from pytreerae.formats.source import PathLike
from pytreerae.text.drawing import as_markup

_STYLE = """<style>
body { font: 16px/1.4 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.1em; margin: 1.5em 0 .4em } ul { margin: 0 } small, figcaption { color: #656d76 }
figure { display: inline-block; vertical-align: top; width: 11em; margin: 0 .5em .5em 0 }
figcaption { font-size: .8em; overflow-wrap: anywhere } img { max-width: 100% }
text { font-weight: bold; text-anchor: middle; stroke: white; stroke-width: 4; paint-order: stroke }
</style>
"""
_WIDTH, _HEIGHT, _MARGIN = 960, 560, 24


class Picture(NamedTuple):
    jpeg: bytes | None
    caption: str


class Region(NamedTuple):
    """A topic on the map. Places are from 0 to 1."""

    sentence: str
    size: int
    members: Sequence[str]
    places: Array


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


def topic_map(regions: Sequence[Region]) -> Iterator[str]:
    colours = [f"hsl({round(137.5 * number) % 360} 65% 42%)" for number in range(len(regions))]
    points = [
        region.places * (_WIDTH - 2 * _MARGIN, _HEIGHT - 2 * _MARGIN) + _MARGIN
        for region in regions
    ]
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">\n'
    for region, colour, region_points in zip(regions, colours, points, strict=True):
        dots = "".join(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3"/>' for x, y in region_points)
        title = f"<title>{as_markup(region.sentence)}</title>"
        yield f'<g fill="{colour}" opacity=".45">{title}{dots}</g>\n'
    for number, (colour, region_points) in enumerate(zip(colours, points, strict=True), 1):
        x, y = region_points.mean(axis=0)
        label = f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}">{number}</text>'
        yield f'<a href="#{number}">{label}</a>\n'
    yield "</svg>\n"
    for number, (region, colour) in enumerate(zip(regions, colours, strict=True), 1):
        heading = f"{number}. {as_markup(region.sentence)} <small>{region.size:,} sentences</small>"
        members = "".join(f"<li>{as_markup(member)}</li>" for member in region.members)
        yield f'<h2 id="{number}" style="color: {colour}">{heading}</h2>\n<ul>{members}</ul>\n'
