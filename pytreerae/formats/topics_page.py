"""The page of topics: one file that asks the network for nothing.

Its chart and the nearest members are plain HTML, so they show where scripts are off. Users' text
reaches the page escaped, or as JSON that the script only ever sets as text; and the page's policy
lets no other script run.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any, NamedTuple

from pytreerae.arrays import Array
from pytreerae.formats.output import open_output
from pytreerae.formats.source import PathLike
from pytreerae.text.drawing import as_markup

LABEL_LINE_HEIGHT = 18
_LONGEST_TEXT = 2000
_COLOURS = """
    #2f6fd0 #d9600f #178a5b #c6355f #7a52c7 #a87a00 #0c8a9c #b0479f #5f8a1a #96573a #4a55a8 #cc4237
""".split()


class Island(NamedTuple):
    """A topic on the map: its centre and radius, the room for its name, and its dots' offsets."""

    x: float
    y: float
    radius: float
    label_width: float
    label_lines: int
    dots: Array


class TopicMap(NamedTuple):
    """The islands of the first topics. Each dot has a square of the side `spacing` to itself."""

    width: float
    height: float
    spacing: float
    islands: list[Island]


class ShownTopic(NamedTuple):
    """A topic's name and size, and the rows and texts of the members to show, nearest first."""

    name: str
    size: int
    rows: Sequence[int]
    texts: Sequence[str]


def write_topics_page(
    path: PathLike, title: str, topics: Sequence[ShownTopic], topic_map: TopicMap, members: int
) -> None:
    """Writes the page, whole or not at all.

    Args:
        path: The file to write.
        title: The page's heading.
        topics: Largest first.
        topic_map: Where the first of them lie.
        members: How many of each topic's texts show without the script.
    """
    with open_output(path) as file:
        for piece in _pieces(title, topics, topic_map, members):
            file.write(piece.encode(errors="replace"))


def _pieces(
    title: str, topics: Sequence[ShownTopic], topic_map: TopicMap, members: int
) -> Iterator[str]:
    script = _asset("topics_page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    total = sum(topic.size for topic in topics)
    yield f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{as_markup(title)}</title>
<style>
{_asset("topics_page.css")}</style>
<header>
<div><h1>{as_markup(title)}</h1><p>{_summary(topics, topic_map)}</p></div>
<div id="search" hidden>
<input id="filter" type="search" placeholder="Filter by words" aria-label="Filter by words">
<p id="matches" role="status"></p>
</div>
</header>
<main>
<section id="chart" aria-label="Topics by size">
"""
    for number, topic in enumerate(topics):
        yield _chart_row(number, topic, total, largest=topics[0].size, members=members)
    yield """</section>
<figure id="figure" hidden>
<div id="map"><canvas role="img" aria-label="A map of the topics"></canvas></div>
<figcaption><span>Each text has a dot: point at it to read it, and zoom in where dots merge. Click a
topic to list its texts. Like topics tend to lie near each other, but distances are rough.</span>
<span id="zoom"><button id="zoom-in" aria-label="Zoom in">+</button><button id="zoom-out" \
aria-label="Zoom out">−</button><button id="zoom-fit">Fit</button></span></figcaption>
</figure>
</main>
<div id="tip" role="tooltip" hidden><p dir="auto"></p><small></small></div>
<script id="data" type="application/json">"""
    measures = [topic_map.width, topic_map.height, topic_map.spacing]
    yield '{{"width":{:.0f},"height":{:.0f},"spacing":{:.3f},"topics":['.format(*measures)
    for number, topic in enumerate(topics):
        island = topic_map.islands[number] if number < len(topic_map.islands) else None
        yield ("," if number else "") + _as_json(_record_of(number, topic, island))
    yield f"]}}</script>\n<script>{script}</script>\n</html>\n"


def _summary(topics: Sequence[ShownTopic], topic_map: TopicMap) -> str:
    total = sum(topic.size for topic in topics)
    shown = sum(len(topic.rows) for topic in topics)
    summary = f"{_counted(total, 'text')} in {_counted(len(topics), 'topic')}."
    if shown < total:
        summary += f" The map, the lists and the filter have an even sample of {shown:,}."
    if len(topic_map.islands) < len(topics):
        summary += f" The map has the {len(topic_map.islands):,} largest topics."
    return summary


def _chart_row(number: int, topic: ShownTopic, total: int, largest: int, members: int) -> str:
    share = topic.size / total
    percentage = f"{share:.0%}" if share >= 0.005 else "&lt;1%"
    items = "".join(f'<li dir="auto">{as_markup(_cut(t))}</li>' for t in topic.texts[:members])
    return f"""<details style="--colour: {_colour_of(number)}"><summary>
<span class="number">{number + 1}</span><span class="name" dir="auto">{as_markup(topic.name)}</span>
<span class="bar" style="width: {topic.size / largest:.2%}"><span></span></span>
<span class="size"><b>{topic.size:,}</b> <small>{percentage}</small></span>
</summary><ul>{items}</ul></details>
"""


def _record_of(number: int, topic: ShownTopic, island: Island | None) -> dict[str, Any]:
    record: dict[str, Any] = {
        "colour": _colour_of(number),
        "rows": list(topic.rows),
        "texts": list(map(_cut, topic.texts)),
    }
    if island:
        record["island"] = {
            "x": round(island.x, 1),
            "y": round(island.y, 1),
            "radius": round(island.radius, 1),
            "labelWidth": round(island.label_width),
            "labelLines": island.label_lines,
            "dots": island.dots.round(2).ravel().tolist(),
        }
    return record


def _as_json(record: dict[str, Any]) -> str:
    """With no `<`, so that nothing in it can end the element."""
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _asset(name: str) -> str:
    return resources.files("pytreerae.formats").joinpath(name).read_text(encoding="utf-8")


def _colour_of(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
