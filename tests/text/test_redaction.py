"""What counts as a long number or an address, and how a corpus hides it."""

import pytest
from support import tree_of

from pytreerae.text.corpus import columns_of, corpus_of
from pytreerae.text.redaction import lines_with_each_word, private_spans, redacted


@pytest.mark.parametrize(
    "secret",
    [
        *["48213", "4111 1111 1111 1111", "555-867-5309", "555 - 867 - 5309", "415) 555-0132"],
        *["ann.lee+x@example.org", "ann @ example . org", "https://example.org/a?b=1"],
        *["www.example.org", "example.org/reset/x", "192.168.0.17", "00:1a:2b:3c:4d:5e"],
        *["john . doe @ example . com", "https : / / example . com / a / b", "www . example . org"],
        *["221B Baker Street", "12 oak avenue", "SW1A 1AA"],
    ],
)
def test_a_secret_is_found_whole(secret):
    text = f"it is {secret} now"
    assert secret in [text[start:end] for start, end in private_spans(text)]


@pytest.mark.parametrize(
    "text",
    ["in 1994", "1914-1918", "10,000 or 2,000,000", "£4.99 and 12,345.67", "3.1416", "24/7 and/or"],
)
def test_common_numbers_are_no_secret(text):
    assert not private_spans(text)


def test_a_huge_word_is_searched_in_good_time():
    assert not private_spans("a" * 200_000 + "/ @")


def test_hidden_words_leave_no_string_behind():
    lines = [
        "call/VB/0/root 555/CD/1/obj 8675309/CD/1/obj Ann/NNP/1/obj",
        "call/VB/0/root Bo/NNP/1/obj",
    ]
    trees = columns_of(map(tree_of, lines))
    assert [tree.text for tree in corpus_of(redacted(trees))] == ["call <unk> <unk> Ann", "call Bo"]
    hidden = redacted(trees, {w for w, n in lines_with_each_word(trees).items() if n > 1})
    assert sorted(hidden.forms.names) == ["<unk>", "call"]
