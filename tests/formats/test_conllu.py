import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import readers as twin
from support import INPUTS, random_corpus
from support import conllu_row as row

import pytreerae as rae
from pytreerae.formats.conllu import format_tree, is_conllu, scan_conllu
from pytreerae.text.corpus import Columns, corpus_of
from pytreerae.text.tree import MOST_WORDS

REPORTED = INPUTS / "reported/conllu"
GOOD = row(1, "Rain", 2) + row(2, "fell", 0, "root")
FRENCH = rae.Tree(
    ["Près", "de", "le", "pont", "."],
    [0, 4, 4, 1, 1],
    ["root", "case", "det", "obl", "punct"],
    upos=["ADV", "ADP", "DET", "NOUN", "PUNCT"],
    xpos=list("ABCDE"),
    features=["_", "_", "Number=Sing", "_", "_"],
    lemmas=["près", "de", "le", "pont", "."],
    space_after=[True, False, True, False, True],
    multiwords=[(2, 3, "du")],
)


def scan(text, skip_invalid=False):
    (columns,) = scan_conllu("text", [text.encode()], skip_invalid)
    return corpus_of(columns)


@pytest.mark.parametrize("name", ["trees.conllu", "trees.conllu.gz"])
def test_every_field_survives_a_round_trip(name, tmp_path):
    trees = [rae.Tree(), FRENCH, rae.Tree(), rae.Tree(), *random_corpus(20, 9), FRENCH, rae.Tree()]
    rae.write_conllu(trees, tmp_path / name)
    assert rae.read_conllu(tmp_path / name) == trees
    assert FRENCH.text == "Près du pont."


def test_the_scanner_matches_the_twin_wherever_blocks_and_parts_end():
    text = "".join(map(format_tree, [*random_corpus(50, 12), FRENCH, FRENCH]))
    parts = list(scan_conllu("text", text.encode().splitlines(keepends=True), False, 30))
    assert len(parts) > 5
    assert corpus_of(Columns.concatenate(parts)) == scan(text) == twin.read_conllu(text)


def test_a_real_treebank_matches_the_twin(data):
    path = data / "ud-ewt/dev.conllu.gz"
    corpus = rae.read_conllu(path)
    assert (len(corpus), corpus.word_count) == (2001, 25147)
    assert corpus == twin.read_conllu(gzip.decompress(path.read_bytes()).decode())


@pytest.mark.parametrize(
    "text",
    [
        GOOD + "\n \n\t\t\t\n\n" + GOOD,
        GOOD + "\n\ufeff# joined\n" + GOOD,
        GOOD + "\ufeff" + GOOD,
        "# a header\n\n" + GOOD + "# next\n" + GOOD + "\n# a footer\n",
        (GOOD + "\n" + GOOD).replace("\n", " \t\r\n"),
        GOOD + "\n" + row("0.1", "it", "_") + GOOD,
    ],
)
def test_untidy_files_read_like_clean_ones(text):
    assert scan(text) == scan(GOOD + "\n" + GOOD)


BROKEN = [
    (row(1, "a", 0) + row(3, "b", 1), 2, "out of sequence"),
    (row(2, "a", 0), 1, "out of sequence"),
    (row(1, "a", 0) + row("two", "b", 1), 2, "not a number"),
    (row(1, "a", 0) + row(2, "b", 3), 2, "out of range"),
    (row(1, "a", 0) + row(2, "b", -1), 2, "not a word's number"),
    (row(1, "a", 0) + row(2, "b", 2**32 + 1), 2, "not a word's number"),
    (row(1, "a", 0) + row(2, "b", 2), 2, "cycle"),
    (row(1, "a", 3) + row(2, "b", 3) + row(3, "c", 2), 2, "cycle"),
    (row(1, "a", 0) + row(2, "", 1), 2, "FORM is empty"),
    (row(1, "a\tb", 0) + row(2, "c", 1), 1, "found 11"),
]


@pytest.mark.parametrize(("text", "line", "cause"), BROKEN)
def test_broken_sentences_are_refused_or_skipped(text, line, cause):
    with pytest.raises(rae.InputError, match=cause) as caught:
        scan(GOOD + "\n" + text)
    assert caught.value.line == line + 3
    for gap in ("\n", ""):
        with pytest.warns(
            rae.PytreeraeWarning, match=f"skipped 1 broken sentence.*line {line + 3}"
        ):
            assert scan(GOOD + "\n" + text + gap + GOOD, True) == [
                *scan(GOOD),
                rae.Tree(),
                *scan(GOOD),
            ]


def test_a_sentence_past_the_limit_is_refused():
    with pytest.raises(rae.InputError, match="more than 20,000 words"):
        scan("".join(row(n + 1, "a", n) for n in range(MOST_WORDS + 1)))


@pytest.mark.filterwarnings("ignore:skipped")
@given(st.data())
def test_damaged_files_give_valid_trees_or_a_refusal(data):
    text = list(format_tree(FRENCH) * 2)
    for _ in range(3):
        text[data.draw(st.integers(0, len(text) - 1))] = data.draw(
            st.text("0129-.\t\n_#", max_size=2)
        )
    trees = list(scan("".join(text), skip_invalid=True))
    try:
        assert scan("".join(text)) == trees
    except rae.InputError:
        assert rae.Tree() in trees


def test_conllu_is_told_by_its_content():
    for text in (GOOD, "# a comment\n\n" + GOOD, "# empty\n\n", GOOD.replace("\t", " ")):
        assert is_conllu(text.encode())
    for text in ("Rain fell.", "#rain\n", "1\tRain fell.", "1 2 3 4 5 6 7 8 9 10", "\n"):
        assert not is_conllu(text.encode())


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def trees():
        yield FRENCH
        raise KeyboardInterrupt

    (path := tmp_path / "out.conllu").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        rae.write_conllu(trees(), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.conllu", "old")]


def test_offsets_give_the_spacing():
    (tree,) = rae.read_conllu(REPORTED / "stanza_offsets.conllu")
    assert tree.text == "Ann's well-known shop isn't open (yet)."
    spans = [("a", "0:1"), ("b", "1:2"), ("c", "3:4")]
    text = "".join(row(n + 1, w, n, misc=f"TokenRange={span}") for n, (w, span) in enumerate(spans))
    assert [tree.text for tree in scan(text + "\n" + text)] == ["ab c"] * 2


def test_a_token_of_white_space_is_no_word():
    (tree,) = rae.read_conllu(REPORTED / "spacy_space_token.conllu")
    assert tree.words == ["We", "won", "today", "."] and tree.heads == [2, 0, 2, 2]
    assert tree.text == "We won today."
    glued, tagged = row(2, "a", 1, misc="SpaceAfter=No"), "3\t_\t_\tSPACE\t_SP\t_\t1\tdep\t_\t_\n"
    text = (
        row(1, " ", 0) + glued + tagged + row("4-5", "du", "_") + row(4, "de", 3) + row(5, "le", 4)
    )
    tree, empty = scan(text + "\n" + row(1, "  ", 0))
    assert (tree.text, tree.heads, tree.multiwords) == ("a du", [0, 1, 2], [(2, 3, "du")])
    assert empty == rae.Tree()


def test_corenlps_own_columns_are_refused_with_its_option():
    with pytest.raises(rae.InputError, match=r"line 1: .*found 7.*CoreNLP.*conllu"):
        rae.read_conllu(REPORTED / "corenlp_7col.conll")
    assert is_conllu(b"1\tRain\train\tNN\t0\tROOT\n")
