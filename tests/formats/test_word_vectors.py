import numpy as np
import pytest
from reference import readers as twin

import pytreerae as rae


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "vectors"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rae.read_vectors(path, **options)

    return read


def binary(rows, count=None, newline=b""):
    records = [word + b" " + np.array(row, "<f4").tobytes() + newline for word, row in rows]
    return f"{count or len(rows)} {len(rows[0][1])}\n".encode() + b"".join(records)


def test_every_spelling_of_a_number_matches_the_twin(read):
    random = np.random.default_rng(0)
    numbers = random.normal(size=(4000, 60)) * 10.0 ** random.integers(-9, 9, (4000, 60))
    spellings = ["{:.5f}", "{:.5g}", "{!r}", "{:+.3E}", "{:.0f}", "{:.17f}"] * 10
    text = "".join(
        f"w{i % 3900} {' '.join(map(str.format, spellings, row))}\n"
        for i, row in enumerate(numbers.tolist())
    )
    vectors, expected = read(text), twin.read_vectors(text, 60)
    assert vectors.words == list(expected)
    np.testing.assert_array_equal(vectors.vectors, np.array(list(expected.values()), np.float32))


@pytest.mark.parametrize("newline", [b"", b"\n"])
def test_a_long_binary_file(read, newline):
    numbers = np.random.default_rng(0).standard_normal((6000, 50), np.float32)
    vectors = read(binary([(b"w%d" % i, row) for i, row in enumerate(numbers)], newline=newline))
    assert vectors.words == [f"w{i}" for i in range(6000)]
    np.testing.assert_array_equal(vectors.vectors, numbers)


def test_only_the_wanted_words_are_kept(read):
    vectors = read("a 1 1\nb 2 2\nc 3 3\nd 4 4\nd 5 5\n", keep={"d", "z"}, others=1)
    assert (vectors.words, vectors.vectors.tolist()) == (["a", "d"], [[1, 1], [4, 4]])
    assert read("a 1 1\n", keep=set()).vectors.shape == (0, 2)


def test_odd_words(read):
    vectors = read(b"7 .5 1.\n\n  2 3\n. . . 4 5\nnan 6 7\nb\xff 8 9")
    assert vectors.words == ["7", " ", ". . .", "nan", "b\ufffd"]
    assert vectors.vectors.tolist() == [[0.5, 1], [2, 3], [4, 5], [6, 7], [8, 9]]


def test_a_wrong_count_warns(read):
    with pytest.warns(rae.PytreeraeWarning, match="says 5 words, but the file has 1"):
        assert read("5 2\na 1 2\n").words == ["a"]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "no vectors"),
        ("0 5\n", None, "no vectors"),
        ("<html>\n", 1, "found 0 numbers"),
        ("a\t1\t2\n", 1, "with spaces between"),
        ("a 1 2\nb nan 2\n", 2, "NaN or infinity"),
        ("a 1 2\nb 1 1e39\n", 2, "NaN or infinity"),
        ("a 1 2\nb 1,5 2\n", 2, "too few numbers"),
        ("a 1 2\nb 1 2x\n", 2, "too few numbers"),
        ("a 1 2\nb\0 1 2\n", 2, "NUL"),
        ("1 99999999999\n", 1, "from 1 to 16,384"),
        (binary([(b"a", [1, 2])], count=2), None, "ends early, after 1 of 2"),
        (binary([(b"a", [1, 2]), (b"b", [1, 2])])[:-1], None, "ends early"),
        (binary([(b"a", [1, np.inf])]), None, "NaN or infinity"),
    ],
)
def test_refusals(read, content, line, cause):
    with pytest.raises(rae.InputError, match=cause) as caught:
        read(content)
    assert caught.value.line == line
