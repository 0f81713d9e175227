"""The page of topics, as headless Chromium shows it."""

import io
import itertools
import os

import numpy as np
import pytest
from browser import CHROMIUM, Browser
from PIL import Image, ImageColor

from pytreerae.arrays import unit_rows
from pytreerae.formats.topics_page import ShownTopic, write_topics_page
from pytreerae.tasks.search.topic_map import map_of

pytestmark = pytest.mark.skipif(
    CHROMIUM is None or os.name != "posix", reason="Chromium is absent; Debian's package will do"
)

MARKUP = '</script><!--<script><img src="a.png" onerror="document.title=1"> &amp; (a+'
NAMES = [
    MARKUP,
    "W" * 200,
    "My card is late. " * 4,
    "我的卡还没有到" * 5,
    "How do I change my PIN?",
]
SIZES = [20, 12, 10, 7, 1]
TEXTS = [MARKUP, *(f"Line {row} is {'odd' if row % 2 else 'even'}." for row in range(1, 50))]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    members = [range(*ends) for ends in itertools.pairwise(np.cumsum([0, *SIZES]).tolist())]
    topics = [
        ShownTopic(name, len(rows), rows, [TEXTS[row] for row in rows])
        for name, rows in zip(NAMES, members, strict=True)
    ]
    meanings = unit_rows(np.random.default_rng(0).standard_normal((50, 8)))
    path = tmp_path_factory.mktemp("page") / "topics.html"
    write_topics_page(path, MARKUP, topics, map_of(meanings, members, NAMES), members=3)
    return path


@pytest.fixture
def page(browser, path):
    browser.open(path, height=1000)
    yield browser
    assert not browser.reported("Runtime.exceptionThrown") + browser.reported("Log.entryAdded")
    requests = browser.reported("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [path.as_uri()]
    assert browser.evaluate("document.images.length") == 0


def of_each(page, selector, expression):
    elements = f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility())"
    return page.evaluate(f"{elements}.map(e => {expression})")


def texts_of(page, selector):
    return of_each(page, selector, "e.textContent")


def boxes_of(page, selector):
    """Left, top, right and bottom."""
    sides = "['left', 'top', 'right', 'bottom'].map(side => e.getBoundingClientRect()[side])"
    return np.array(of_each(page, selector, sides))


def place_of(page, topic, member):
    return boxes_of(page, "canvas")[0, :2] + page.evaluate(f"dotOf(topics[{topic}], {member})")


def test_it_shows_its_title_the_sizes_and_names_that_do_not_overlap(page):
    assert texts_of(page, "h1") == [MARKUP] == [page.evaluate("document.title")]
    assert texts_of(page, ".name") == texts_of(page, ".label") == NAMES
    bars = boxes_of(page, ".bar span")
    widths = bars[:, 2] - bars[:, 0]
    assert np.allclose(widths / widths[0], np.array(SIZES) / SIZES[0], atol=0.01)

    starts, ends = np.hsplit(boxes_of(page, ".label"), 2)
    overlaps = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
    assert (overlaps > 0).all(axis=2).sum() == len(NAMES)
    (map_box,) = boxes_of(page, "#map")
    assert (starts >= map_box[:2]).all() and (ends <= map_box[2:]).all()


def test_a_dot_is_drawn_shows_its_text_and_opens_its_topic(page):
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    for topic, member, row in [(0, 0, 0), (1, 3, 23), (4, 0, 49)]:
        x, y = place_of(page, topic, member)
        colour = page.evaluate(f"topics[{topic}].colour")
        assert picture.getpixel((int(x), int(y))) == ImageColor.getrgb(colour)
        page.point_at(x, y)
        assert texts_of(page, "#tip *") == [TEXTS[row], f"Row {row}, in topic {topic + 1}"]
    page.point_at(5, 5)
    assert texts_of(page, "#tip") == []

    page.click(*boxes_of(page, "#zoom-in")[0, :2] + 5)
    assert page.evaluate("view.scale > view.fittedScale")
    page.click(*boxes_of(page, "#zoom-fit")[0, :2] + 5)
    page.click(*place_of(page, 0, 0))
    assert texts_of(page, "li") == TEXTS[:10]
    page.click(*boxes_of(page, ".more")[0, :2] + 5)
    assert texts_of(page, "li") == TEXTS[:20]


def test_the_filter_keeps_texts_with_all_its_words(page):
    page.type_into("#filter", "EVEN 4")
    assert texts_of(page, "#matches") == ["9 of 50 texts match"]
    assert texts_of(page, ".size") == ["2 of 20", "1 of 12", "2 of 10", "4 of 7"]
    assert texts_of(page, "li") == TEXTS[42:49:2]
    page.type_into("#filter", "(a+")
    assert texts_of(page, "li") == [MARKUP] and texts_of(page, "mark") == ["(a+"]
    page.type_into("#filter", " ")
    assert texts_of(page, ".size b") == list(map(str, SIZES))


def test_it_fits_a_phone(browser, path):
    browser.open(path, width=380, height=700)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380
