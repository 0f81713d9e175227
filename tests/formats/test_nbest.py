"""N-best lists as other decoders write them."""

import pytest
from support import INPUTS

import pytreerae as rae
from pytreerae.formats.nbest import format_entry

REPORTED = INPUTS / "reported/nbest"
CLEAN = rae.read_nbest(REPORTED / "clean.nbest")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "list").write_bytes(text.encode())
        return rae.read_nbest(tmp_path / "list", **options)

    return read


def test_scores_of_words_among_the_features_are_set_aside(read):
    entries = rae.read_nbest(REPORTED / "marian_wordscores.nbest")
    assert read("\n".join(map(format_entry, entries))) == entries
    assert [entry.extras.pop()[:16] for entry in entries[:2]] == [
        "WordScores= -0.6",
        "WordScores= -0.9",
    ]
    assert [(e.text, e.features, e.score) for e in entries] == [
        (e.text, e.features, e.score) for e in CLEAN
    ]
    assert read("0 ||| a ||| 0-0 ||| WordScores= -1 -inf F0= 1 F1= 2 ||| 3") == [
        rae.NBestEntry(0, "a", {"F0": [1], "F1": [2]}, 3, ["0-0", "WordScores= -1 -inf"])
    ]


@pytest.mark.parametrize("end", ["\r", "\r\r\n"])
def test_a_list_may_have_odd_line_ends(read, end):
    assert read((REPORTED / "clean.nbest").read_text().replace("\n", end)) == CLEAN


def test_a_list_of_sentence_pieces_reads_as_its_words():
    assert rae.read_nbest(REPORTED / "marian_spm.nbest") == CLEAN


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("un ho@@ m@@ me mar@@", "un homme mar"),
        ("<s> un homme </s> <pad> <pad>", "un homme"),
        ("<pad> ▁caf <0xC3> <0xA9> ▁ <unk>", "café <unk>"),
        ("un hom￭ me ￭.", "un homme."),
        ("un |0-0| homme |1-2|", "un homme"),
        ("</s>", ""),
        *((text, text) for text in ("a @@ b@@c  d", "<s>old</s> | a▁b <0x41>")),
    ],
)
def test_a_decoders_marks_are_no_words(read, written, text):
    for line in (f"0 ||| {written} ||| F= 1 ||| 2", f"H-0\t-1\t{written}"):
        assert [entry.text for entry in read(line)] == [text]


def test_sockeye_counts_from_one_and_gives_costs(read):
    expected = [rae.NBestEntry(entry.id, entry.text, {}, entry.score) for entry in CLEAN]
    assert rae.read_nbest(REPORTED / "sockeye.jsonl") == expected
    assert read(
        '{"sentence_id": 1, "translation": "", "score": -Infinity}\n'
        '{"sentence_id": 2, "translation": "a", "translations": ["a", "b"], "scores": [1, 2]}\n'
        '{"sentence_id": 3, "translation": "c\\nd"}'
    ) == [rae.NBestEntry(1, "a", {}, -1), rae.NBestEntry(1, "b", {}, -2), rae.NBestEntry(2, "c d")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"sentence_id": 0, "translations": []}', "from 1 up"),
        ('{"sentence_id": 2, "translations": ["a"], "scores": [1, 2]}', "have 2 scores"),
        ('{"sentence_id": 2, "translations": ["a"], "scores": [NaN]}', "not a finite"),
        ('{"sentence_id": 2, "translations": [7]}', "expected Sockeye's"),
        ('{"sentence_id": 2, "transl', "expected Sockeye's"),
    ],
)
def test_a_broken_line_of_sockeye_is_refused_or_skipped(read, line, cause):
    text = '{"sentence_id": 1, "translation": "a"}\n' + line
    with pytest.raises(rae.InputError, match=f"line 2: .*{cause}"):
        read(text)
    with pytest.warns(rae.PytreeraeWarning, match="skipped 1"):
        assert read(text, skip_invalid=True) == [rae.NBestEntry(0, "a")]


def test_a_list_without_ids_is_named_with_the_forms_that_are_read():
    with pytest.raises(rae.InputError, match=r"line 1: .*OpenNMT.*Moses.*fairseq.*Sockeye"):
        rae.read_nbest(REPORTED / "opennmt_score_text.txt")
