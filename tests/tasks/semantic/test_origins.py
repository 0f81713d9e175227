"""Text that a model wrote is never shown as the user's own, and foreign vectors are refused."""

import json

import numpy as np
import pytest
from support import INPUTS, QUICK_SEMANTIC, command_lines, run_command

import pytreerae as rae

pytestmark = pytest.mark.filterwarnings("ignore:.*relation")
EVERYDAY = INPUTS / "everyday"
NOTES = rae.read_lines(EVERYDAY / "notes.txt")
MESSY = [line for line in rae.read_lines(INPUTS / "messy.txt") if line.strip()]


def by_largest(vectors):
    return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def unscaled(vectors):
    return np.rint(127 * vectors).astype(np.int8)


def rounded_and_normalised(vectors):
    rounded = by_largest(vectors).astype(np.float32)
    return rounded / np.linalg.norm(rounded, axis=1, keepdims=True)


def bfloat16(vectors):
    return ((vectors.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


def by_column(vectors):
    """As faiss's SQ8 gives them back."""
    least, span = vectors.min(axis=0), np.ptp(vectors, axis=0)
    return least + span * np.rint(255 * (vectors - least) / span) / 255


def four_bits(vectors):
    return np.rint(7 * vectors / np.abs(vectors).max(axis=1, keepdims=True))


def one_number_lost(vectors):
    return vectors * (np.arange(vectors.shape[1]) != vectors.shape[1] - 9)


@pytest.fixture(scope="module")
def lines(semantic, unseen):
    """Of all depths that the form has."""
    digits = "".join(str(n * n) for n in range(200))
    codes = [f"Order {digits[:length]} is late." for length in range(20, 500, 10)]
    with pytest.warns(rae.PytreeraeWarning):
        codes = [str(line) for line in semantic.reconstruct(codes) if line.exact]
    return [*MESSY[:40], *codes, *(tree.text for tree in unseen[:20])]


@pytest.fixture(scope="module")
def other(training, native_path):
    """Of the same width."""
    settings = QUICK_SEMANTIC | {"writer_epochs": 0, "paraphraser": False}
    return rae.TreeRAE.train(training[:100], parser=native_path, **settings)


@pytest.mark.parametrize(
    "store",
    [by_largest, unscaled, rounded_and_normalised, bfloat16, by_column, four_bits, one_number_lost],
)
def test_a_vector_that_storage_has_damaged_gives_its_text_or_a_blank(semantic, lines, store):
    stored = store(semantic.encode(lines))
    with pytest.warns(rae.PytreeraeWarning, match="give a blank: their form is damaged"):
        back = semantic.decode(stored)
    assert all(text in (line, "") for text, line in zip(back, lines, strict=True))
    blanks = [row for row, text in enumerate(back) if not text]
    assert blanks and {back[row].method for row in blanks} == {"none"}
    assert semantic.decode(stored[blanks[:1]], method="fluent")[0].method == "fluent"


@pytest.mark.parametrize("store", [np.float32, np.float16])
@pytest.mark.parametrize("weights", [(1, 1), (2, 1), (1, 1, 1), (1, 1, -1)])
def test_a_blend_is_written(semantic, unseen, store, weights):
    vectors = semantic.encode(unseen)
    blends = sum(weight * vectors[20 * n : 20 * n + 20] for n, weight in enumerate(weights))
    assert {text.method for text in semantic.decode(store(blends))} == {"fluent"}


@pytest.mark.filterwarnings("ignore:.*give a blank")
def test_a_midpoint_in_eight_bits_is_seldom_taken_for_a_damaged_vector(semantic, unseen):
    vectors = semantic.encode(unseen)
    written = semantic.decode(by_largest(vectors[:50] + vectors[50:]))
    assert sum(text.method == "fluent" for text in written) >= 45


def test_a_meaning_is_written_with_zeros_in_place_of_its_form(semantic, unseen):
    vectors = semantic.encode(unseen[:5])
    vectors[:, 256:] = 0
    assert {text.method for text in semantic.decode(vectors)} == {"fluent"}


@pytest.mark.parametrize("part", ["meaning", "damaged"])
def test_search_and_duplicates_print_exact_text_or_a_blank(semantic, semantic_path, tmp_path, part):
    vectors = semantic.encode([*NOTES, NOTES[0]], part="all" if part == "damaged" else part)
    np.save(path := tmp_path / "v.npy", four_bits(vectors) if part == "damaged" else vectors)
    search = "search", semantic_path, path, "-", "-k", 1, "--decode"
    result = run_command(*search, stdin=NOTES[1])
    assert result.stdout.startswith("1\t") and result.stdout.endswith("\t\n")
    assert "do not hold their exact text" in result.stderr
    (record,) = map(json.loads, command_lines(*search, "--json", stdin=NOTES[1]))
    assert (record["texts"], record["exact"]) == ([""], [False])
    pairs = command_lines("duplicates", semantic_path, path, "--threshold", 1, "--decode", "--json")
    assert [(pair["texts"], pair["exact"]) for pair in map(json.loads, pairs)] == [
        (["", ""], [False, False])
    ]


def test_json_says_that_a_text_is_exact(semantic, semantic_path, tmp_path):
    np.save(path := tmp_path / "v.npy", semantic.encode(NOTES))
    search = "search", semantic_path, path, "-", "-k", 1, "--decode", "--json"
    (record,) = map(json.loads, command_lines(*search, stdin=NOTES[0]))
    assert (record["texts"], record["exact"]) == ([NOTES[0]], [True])


@pytest.mark.filterwarnings("ignore:.*cosines do not follow", "ignore:.*unknown to the model")
def test_an_autoencoder_prints_no_guess_as_stored_text(model, model_path, unseen, tmp_path):
    vectors = model.encode([unseen[0], unseen[0], unseen[0]])
    vectors[2] += 0.3 * model.encode(unseen[1:2])[0]
    np.save(path := tmp_path / "v.npy", vectors)
    pairs = command_lines("duplicates", model_path, path, "--threshold", 0, "--decode")
    assert [pair.split("\t")[3:] for pair in pairs[:2]] == [
        [unseen[0].text, unseen[0].text],
        [unseen[0].text, ""],
    ]


@pytest.mark.parametrize("store", [np.float32, np.float16, by_largest])
def test_another_models_vectors_are_refused(semantic, other, unseen, store):
    foreign = store(other.encode(unseen[:10]))
    for vectors in (foreign, np.vstack([store(semantic.encode(unseen[:10])), foreign])):
        with pytest.raises(rae.UsageError, match="is another model's vector"):
            semantic.search("The baker slept.", vectors)
        with pytest.raises(rae.UsageError, match="is another model's vector"):
            semantic.duplicates(vectors)
    with pytest.warns(rae.PytreeraeWarning, match="give a blank: they are another model's"):
        assert semantic.decode(foreign) == [""] * 10


@pytest.mark.parametrize("width", [256, 512])
def test_another_tools_vectors_are_refused_by_their_file(semantic_path, tmp_path, width):
    np.save(path := tmp_path / "v.npy", np.random.default_rng(0).normal(size=(9, width)))
    for command in (["search", semantic_path, path, "-"], ["duplicates", semantic_path, path]):
        errors = run_command(*command, stdin="The baker slept.", status=1).stderr
        assert "v.npy" in errors and "use the model that made them" in errors


@pytest.mark.parametrize("store", [unscaled, bfloat16, four_bits])
def test_rounded_vectors_and_blends_can_still_be_searched(semantic, lines, store):
    vectors = semantic.encode(lines)
    stored = store(np.vstack([vectors, vectors[1:] + vectors[:-1]]))
    assert semantic.search(lines[3], stored, 1).rows == [3]


@pytest.mark.parametrize("name", ["differ_opposite.tsv", "differ_sign.tsv"])
def test_opposites_are_not_duplicates(semantic, name):
    for row in rae.read_lines(EVERYDAY / name):
        first, second = row.split("\t")[:2]
        vectors = semantic.encode([first, second, first.upper()])
        assert len(semantic.duplicates(vectors, -1, keep_opposites=True)) == 3
        assert [pair[:2] for pair in semantic.duplicates(vectors, -1)] == [(0, 2)], row


def test_pairs_that_cannot_be_checked_are_counted(semantic):
    meanings = semantic.encode(["The baker slept.", "the baker slept"], part="meaning")
    with pytest.warns(rae.PytreeraeWarning, match="1 of 1 near pairs .* were not compared"):
        assert len(semantic.duplicates(meanings, 0.5)) == 1
