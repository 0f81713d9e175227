"""The semantic preset: a vector that means the sentence, and gives it back."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import INPUTS, QUICK_SEMANTIC, command_lines, random_corpus, run_command

import pytreerae as rae
from pytreerae.tasks.search import stored

MESSY = rae.read_lines(INPUTS / "messy.txt")
NO_WRITER = QUICK_SEMANTIC | {"writer_epochs": 0}


def cosine(model, a, b):
    return float(np.dot(*model.encode([a, b])))


def as_int8(vectors):
    return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


@pytest.mark.filterwarnings("ignore:.*relation")
@pytest.mark.parametrize("store", [np.float32, np.float16, lambda v: 37.0 * v.astype(float)])
def test_messy_lines_come_back_as_stores_keep_them(semantic, store):
    vectors = semantic.encode(MESSY)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    back = semantic.decode(store(vectors))
    assert back == MESSY and all(line.exact and line.method == "exact" for line in back)


def test_short_lines_come_back_from_eight_bits(semantic, unseen):
    assert semantic.decode(as_int8(semantic.encode(unseen))) == [tree.text for tree in unseen]


@example([" \t", "\u3000a\r", "\ud83d", "\U000f0000\U00108000"])
@given(st.lists(st.text(st.characters(exclude_characters="\n\0"), max_size=40), max_size=4))
def test_any_unicode_comes_back(semantic, lines):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*relation")
        back = semantic.decode(semantic.encode(lines).astype(np.float16), method="exact")
    assert back == [line if line.strip() else "" for line in lines]


@pytest.mark.filterwarnings("ignore:.*relation")
def test_any_tree_comes_back_with_its_crossing_edges(semantic):
    trees = random_corpus(50, 12)
    for tree, back in zip(trees, semantic.decode(semantic.encode(trees)), strict=True):
        assert (back, back.tree.heads, back.tree.relations) == (
            tree.text,
            tree.heads,
            tree.relations,
        )


@pytest.mark.filterwarnings("ignore:.*relation")
def test_a_line_that_is_too_long_is_reported_and_never_called_exact(semantic):
    line = " ".join(f"x{n * n}" for n in range(300))
    with pytest.warns(rae.PytreeraeWarning, match="1 of 2 sentences are too long.* rows 1"):
        vectors = semantic.encode(["The baker slept.", line])
    with pytest.warns(rae.PytreeraeWarning, match="only the start"):
        short, long = semantic.decode(vectors)
    assert short.exact and not long.exact and long.method == "cut"
    assert len(long) > 50 and line.startswith(long)


def test_the_meaning_part_rules_the_cosine(semantic, unseen):
    whole, meanings = semantic.encode(unseen), semantic.encode(unseen, part="meaning")
    assert whole.shape == (100, semantic.hidden) == (100, 512) and meanings.shape == (100, 256)
    np.testing.assert_allclose(whole @ whole.T, meanings @ meanings.T, atol=0.025)


def test_roles_and_negation_count_for_more_than_case(semantic):
    line = "The baker found the sailor."
    same = cosine(semantic, line, line.upper())
    assert same > 0.97
    assert cosine(semantic, line, "The sailor found the baker.") < same - 0.04
    assert cosine(semantic, line, "The baker never found the sailor.") < same - 0.12


def test_a_misspelt_word_stays_near(semantic):
    line = "The shepherd polished the lantern."
    near, far = (cosine(semantic, line, line.replace("lantern", w)) for w in ("lanterns", "oboes"))
    assert near > far


def test_results_depend_neither_on_threads_nor_on_neighbours(semantic, unseen):
    vectors = semantic.encode(unseen, threads=3)
    np.testing.assert_array_equal(semantic.encode(unseen[7:8], threads=1), vectors[7:8])
    points = vectors[:20] + vectors[20:40]
    assert semantic.decode(points[3:4], threads=1) == semantic.decode(points, threads=3)[3:4]


def test_a_loaded_or_unpickled_model_is_the_same(semantic, semantic_path, unseen):
    for other in (rae.load(semantic_path), pickle.loads(pickle.dumps(semantic))):
        np.testing.assert_array_equal(other.encode(unseen), semantic.encode(unseen))
        assert other.respond(unseen[:3]) == semantic.respond(unseen[:3])


def test_another_models_vectors_are_not_called_exact(semantic, training):
    other = rae.TreeRAE.train(training[:100], **NO_WRITER)
    with pytest.warns(rae.PytreeraeWarning, match="5 of 5 vectors hold no exact sentence"):
        back = other.decode(semantic.encode(training[:5]))
    assert [(line, line.method, line.exact) for line in back] == [("", "none", False)] * 5


@pytest.fixture(scope="module")
def taught(training):
    """Pairs that say that a lantern is a kettle."""
    trees = [tree for tree in training if "lantern" in tree.words]
    return [(tree.text, tree.text.replace("lantern", "kettle")) for tree in trees]


def test_pairs_teach_what_is_alike(training, native_path, taught):
    options = NO_WRITER | {"parser": native_path, "epochs": 4}
    alone, paired = (rae.TreeRAE.train(training[:300], pairs=p, **options) for p in (None, taught))
    assert cosine(paired, "lantern", "kettle") > cosine(alone, "lantern", "kettle") + 0.3


def test_pairs_read_alike_from_a_file_a_frame_and_rows(training, native_path, taught, tmp_path):
    rows = [(a, b, n % 2) for n, (a, b) in enumerate(taught[:40])]
    frame = pd.DataFrame(rows, columns=["text_a", "text_b", "label"])[["label", "text_b", "text_a"]]
    frame.to_csv(tmp_path / "pairs.csv", index=False)
    first, *others = (
        rae.TreeRAE.train([], pairs=pairs, parser=native_path, **NO_WRITER).encode(training[:3])
        for pairs in (rows, frame, tmp_path / "pairs.csv", [rows])
    )
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pairs": [("a", "b", 0)]}, "no like pairs"),
        ({"pairs": [("a", "b")], "preset": "default"}, "needs preset"),
        ({"form_size": 12}, "multiple of 8"),
        ({"hidden": 300, "form_size": 64}, "the sum of"),
    ],
)
def test_mistakes_in_training_are_named(training, options, cause):
    with pytest.raises(rae.UsageError, match=cause):
        rae.TreeRAE.train(training[:9], **NO_WRITER | options)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_search_and_duplicates_are_exact_across_blocks(
    semantic, unseen, tmp_path, monkeypatch, dtype
):
    monkeypatch.setattr(stored, "_BLOCK_BYTES", 10_000)
    vectors = semantic.encode([*unseen, rae.Tree(), unseen[3]]).astype(dtype)
    np.save(path := tmp_path / "stored.npy", vectors)
    unit = vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True).clip(1e-9)
    cosines = semantic.encode(unseen[10:20]) @ unit.T
    found = semantic.search(unseen[10:20], path, 3)
    assert [hits.rows for hits in found] == np.argsort(-cosines, kind="stable")[:, :3].tolist()
    assert semantic.search(unseen[10].text, vectors, 3) == found[0]
    assert 100 not in semantic.search(unseen[0], path, 500).rows
    assert semantic.search("", path) == ([], [])
    expected = np.argwhere(np.triu(unit @ unit.T >= 0.35, 1)).tolist()
    assert [list(p[:2]) for p in semantic.duplicates(path, 0.35, keep_opposites=True)] == expected
    assert len(expected) > 5 and [pair[:2] for pair in semantic.duplicates(path, 1)] == [(3, 101)]


def test_commands_search_and_print_with_no_copy_of_the_text(semantic_path, unseen, tmp_path):
    lines, stored = [unseen[0].text, "", "Zoë  paid €5.", unseen[0].text], tmp_path / "v.npy"
    text = "".join(line + "\n" for line in lines).encode()
    run_command("encode", semantic_path, "-", "-o", stored, stdin=text)
    assert command_lines("decode", semantic_path, stored) == lines
    found = command_lines("search", semantic_path, stored, "-", "-k", 1, "--decode", stdin=text)
    assert found[:3] == [f"0\t1.0000\t{lines[0]}", "", f"2\t1.0000\t{lines[2]}"]
    pairs = command_lines("duplicates", semantic_path, stored, "--decode")
    assert pairs == [f"0\t3\t1.0000\t{lines[0]}\t{lines[0]}"]

    run_command("encode", semantic_path, "-", "-o", stored, "--part", "meaning", stdin=text)
    assert np.load(stored).shape == (4, 256)
    assert "3 of 4 vectors hold no exact" in run_command("decode", semantic_path, stored).stderr
    np.save(stored, np.ones((2, 7)))
    assert "v.npy" in run_command("duplicates", semantic_path, stored, status=1).stderr


def test_the_encode_command_names_a_line_that_is_too_long(semantic_path, tmp_path):
    (tmp_path / "{x}").write_text("Ada sang.\n" * 4 + "".join(map(str, range(400))) + "\n")
    errors = run_command("encode", semantic_path, tmp_path / "{x}", "-o", tmp_path / "v").stderr
    assert "{x}: 1 of 5 sentences are too long" in errors and "are rows 4" in errors


def test_other_tools_start_from_the_model(semantic, semantic_path, training, tmp_path):
    texts = [t.text for t in training if ("letter" in t.words) != ("violin" in t.words)]
    labels = ["letter" if "letter" in text else "violin" for text in texts]
    classifier = rae.Classifier.train(texts[:100], labels[:100], init=semantic)
    classifier.save(tmp_path / "c")
    assert rae.load(tmp_path / "c").evaluate(texts[100:], labels[100:]).accuracy > 0.9

    pairs = [(text, texts[n + n % 2].replace("The", "A")) for n, text in enumerate(texts[:80])]
    model = rae.PairClassifier.train(pairs[:40], [1, 0] * 20, init=semantic)
    assert model.predict(pairs[40:]) == ["1", "0"] * 20

    meanings = semantic.encode(texts[:5], part="meaning")
    np.testing.assert_array_equal(
        rae.SentenceVectorizer(semantic).fit_transform(texts[:5]), meanings
    )
    (printed,) = command_lines("similarity", "compare", semantic_path, *texts[:2])
    assert float(printed) == pytest.approx(meanings[0] @ meanings[1], abs=1e-3)

    pd.DataFrame({"text": texts, "label": labels})[:16].to_csv(table := tmp_path / "t.csv")
    run_command("classify", "train", table, "--init", semantic_path, "-o", tmp_path / "d")
    assert command_lines("classify", "predict", tmp_path / "d", table) == labels[:16]


@pytest.mark.filterwarnings("ignore:.*relation")
def test_a_form_may_end_inside_the_name_of_a_strange_relation(semantic):
    trees = [
        rae.Tree(["the"] * size, range(size), ["root", *["quite:unheard-of"] * (size - 1)])
        for size in range(2, 40)
    ]
    assert semantic.decode(semantic.encode(trees)) == [tree.text for tree in trees]
