"""Passages hold all of a document's text, end with sentences, and point into its source."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytreerae.text.blocks import plain_blocks
from pytreerae.text.html_blocks import html_blocks
from pytreerae.text.markdown_blocks import markdown_blocks
from pytreerae.text.passages import passages_of


def plain(source):
    return plain_blocks(io.StringIO(source, newline=""))


def texts(blocks, size):
    return [passage.text for passage in passages_of(blocks, size)]


def cut(read, source, size=1):
    """Each passage's text, and what its offsets point to."""
    return [(text, source[start:end]) for start, end, text in passages_of(read(source), size)]


PIECES = ["It is. ", "Dr. Who", "so", " ", "\n", "\r\n", "\n\n", "? ", "好。", "- ", "\xa0", "🙂"]
MARKS = ["<p>", "</p>", "<", "&amp;", "&#", "<![x", "# ", "*", "`", "```", "[a](b)", "|", "\\", ">"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(1, 60))
def test_plain_passages_are_their_source_and_leave_nothing_out(source, size):
    found = cut(plain, source, size)
    assert all(text == " ".join(written.split()) != "" for text, written in found)
    assert "".join("".join(text.split()) for text, _ in found) == "".join(source.split())


@pytest.mark.parametrize("read", [html_blocks, markdown_blocks])
@given(st.lists(st.sampled_from(PIECES + MARKS), max_size=30).map("".join))
def test_any_markup_gives_offsets_in_order(read, source):
    offsets = [offset for start, end, _ in passages_of(read(source), 1) for offset in (start, end)]
    assert [0, *offsets, len(source)] == sorted([0, *offsets, len(source)])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Smith paid $3.50, e.g. for tea.", '"Why?" she asked.', "No one knew."],
        ["the wing stalls .", "see fig. 3 for the drag ."],
        ["你好。", "再见。"],
    ],
)
def test_cuts_fall_at_the_ends_of_sentences(sentences):
    assert texts(plain(" ".join(sentences)), 1) == sentences


def test_passages_are_even_and_end_with_paragraphs_where_they_can():
    sentence = "The cat sat on the mat. "
    assert [text.count(".") for text in texts(plain(sentence * 6), 5 * 24)] == [3, 3]
    source = f"{sentence * 4}\n\n{sentence * 2}"
    assert [text.count(".") for text in texts(plain(source), 5 * 24)] == [4, 2]


@pytest.mark.parametrize("unit", ["word ", "字"])
def test_an_endless_sentence_is_cut_into_even_parts(unit):
    source = unit * (2100 // len(unit))
    parts = texts(plain(source), 1000)
    assert len(parts) == 3 and all(680 < len(part) < 720 for part in parts)
    assert unit[4:].join(parts) == source.strip()


def test_a_long_file_is_not_held_whole():
    lines = iter(["The cat sat on the mat and then it slept.\n"] * 10_000)
    assert next(passages_of(plain_blocks(lines), 200)).start == 0
    assert len(list(lines)) > 5000


def test_a_heading_opens_a_passage():
    source = "# Guide\n\n## Cards\n\nThey come by post.\n\nPINs\n----\nThey do not."
    assert texts(markdown_blocks(source), 500) == [
        "Guide Cards They come by post.",
        "PINs They do not.",
    ]


def test_html_gives_what_a_reader_sees():
    source = """<!doctype html><title>Shop</title><style>p { x: y }</style>\r
    <nav><nav>Home</nav>Away</nav><h1>Caf&eacute;</h1><script>if (a<b) "</p>"</script>
    <p>Fish &amp; <b>chi</b>ps<br>cost &lt; 5. Is 1 < 2?<!-- no --><![if x]><p>Yes
    <table><tr><td>a</td><td>b</td></table>"""
    assert cut(html_blocks, source) == [
        ("Café", "Caf&eacute;"),
        ("Fish & chips cost < 5.", "Fish &amp; <b>chi</b>ps<br>cost &lt; 5."),
        ("Is 1 < 2?", "Is 1 < 2?"),
        ("Yes", "Yes"),
        ("a b", "a</td><td>b"),
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markdown_gives_what_a_reader_sees(line_end):
    source = """---
title: x
---
[![badge](a.svg)](b.html) See **the** [guide](http://x.org/a_(1).html). Use `a_b*c` &amp; 2\\*3.

> Quoted
> twice.

```sh
run  --fast
```

| a | b |
| - | - |
| 1 | <i>2</i> |

<p>Some HTML.</p>
""".replace("\n", line_end)
    assert cut(markdown_blocks, source) == [
        ("See the guide.", "See **the** [guide](http://x.org/a_(1).html)."),
        ("Use a_b*c & 2*3.", "Use `a_b*c` &amp; 2\\*3."),
        ("Quoted twice.", f"Quoted{line_end}> twice."),
        ("run --fast", "run  --fast"),
        ("a b", "a | b"),
        ("1 2", "1 | <i>2"),
        ("Some HTML.", "Some HTML."),
    ]
