"""Sentences from any point: the writer, topics, the bridge and responses."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
from PIL import Image
from support import PEOPLE, QUICK_SEMANTIC, command_lines, run_command

import pytreerae as rae
from pytreerae.models.writer.surface import Surface
from pytreerae.text.corpus import columns_of
from pytreerae.text.tree import flat_tree

THINGS = "letter basket lantern map ladder violin kettle blanket".split()
MARKUP = "<script>alert(1)</script>"


def test_the_meaning_alone_gives_most_sentences_again(semantic, training, unseen):
    short = [tree.text for tree in unseen if len(tree) <= 10]
    written = semantic.decode(semantic.encode(short, part="meaning"))
    assert all(line.method == "fluent" and not line.exact for line in written)
    assert np.mean([a == b for a, b in zip(short, written, strict=True)]) > 0.6
    assert not set(short) & {tree.text for tree in training}


def test_a_method_can_be_forced_and_n_gives_distinct_sentences(semantic, unseen):
    vectors = semantic.encode(unseen[:6])
    assert {line.method for line in semantic.decode(vectors, method="fluent")} == {"fluent"}
    for tree, found in zip(unseen[:6], semantic.decode(vectors, n=4), strict=True):
        assert len(set(found)) == 4 and found[0] == tree.text
        assert [line.method for line in found] == ["exact", *["fluent"] * 3]
    with pytest.warns(rae.PytreeraeWarning, match="no exact sentence"):
        for share in (0.4, 0.49, 0.5, 0.51):
            blends = share * vectors[1:] + (1 - share) * vectors[:-1]
            assert semantic.decode(blends, method="exact") == [""] * 5


def test_an_offset_swaps_a_word(semantic):
    a, b, c = semantic.encode(
        [f"The {x}." for x in ("poet sold a map", "poet sold a drum", "nurse found a map")]
    )
    assert semantic.decode([c - a + b]) == ["The nurse found a drum."]


def test_a_path_has_exact_ends_and_written_sentences_between(semantic, semantic_path):
    ends = "The baker slept  (zzz).", "Ada painted a red boat."
    path = semantic.interpolate(*ends, steps=4)
    assert (path[0], path[-1]) == ends
    assert [line.method for line in path] == ["exact", "fluent", "fluent", "exact"]
    assert command_lines("interpolate", semantic_path, *ends, "--steps", 4) == path


def test_any_point_gives_a_sentence(semantic):
    points = np.random.default_rng(0).normal(size=(20, semantic.hidden)) * 1e20
    with pytest.warns(rae.PytreeraeWarning, match="20 of 20 vectors look like no vectors of"):
        assert all(line[0].isupper() for line in semantic.decode(points))


def test_a_model_with_no_parser_writes_too(training):
    model = rae.TreeRAE.train(training[:300], **QUICK_SEMANTIC | {"writer_epochs": 1})
    assert all(model.decode(model.encode(training[:4], part="meaning")))


def test_neighbours_keep_the_case_and_spacing_that_they_had():
    words = ["<unk>", "a", "new", "york", "hat", "-", "box", "."]
    lines = ["a new hat - box ."] * 3 + ["a New York hat ."] * 2
    trees = [
        flat_tree(w := line.split(), [x not in ("hat", "-", "box") for x in w]) for line in lines
    ]
    ids = np.int32([words.index(word.lower()) for tree in trees for word in tree.words])
    surface = Surface.learn(columns_of(trees), ids, words)
    written = [flat_tree(*surface.written(ids)).text for ids in ([2, 3, 4, 5, 6, 7], [1, 2, 6])]
    assert written == ["New York hat-box.", "A new box"]


@pytest.fixture(scope="module")
def two_topics():
    lines = [f"The {person} polished the violin." for person in PEOPLE]
    return [*lines, "", *(f"{name} waited near the river." for name in ("Ada", "Hiro", "Noor"))]


def test_topics_are_written_for_their_clusters(semantic, two_topics):
    first, second = semantic.topics(two_topics, 2)
    assert (sorted(first.rows), sorted(second.rows)) == ([0, 1, 2, 3], [5, 6, 7])
    assert "polished the violin" in first.sentence and "near the river" in second.sentence
    assert first.cosines == sorted(first.cosines, reverse=True)
    assert len(semantic.topics(two_topics[:1] * 3, 5)) == 1 and semantic.topics([""]) == []


def test_the_topics_command_prints_them(semantic_path, two_topics, tmp_path):
    (path := tmp_path / "lines").write_text("\n".join([*two_topics, MARKUP]))
    found = list(map(json.loads, command_lines("topics", semantic_path, path, "-k", 3, "--json")))
    assert [topic["size"] for topic in found] == [4, 3, 1] and found[2]["nearest"] == [MARKUP]


def test_a_response_fits_its_prompt(semantic, semantic_path):
    prompts = [f"A {person} mended the rope." for person in PEOPLE]
    expected = [f"The {person} arrived." for person in PEOPLE]
    assert command_lines("respond", semantic_path, "-", stdin="\n".join(prompts)) == expected
    true, others = (semantic.score_responses(prompts, side) for side in (expected, expected[::-1]))
    assert min(true) > max(others)


def features_of(texts):
    """Another encoder, which sees only people and things."""
    return np.array([[word in text for word in PEOPLE + THINGS] for text in texts], np.float32)


@pytest.fixture(scope="module")
def scenes():
    """For training, and others."""
    lines = [f"The {person} carried the {thing}." for person in PEOPLE for thing in THINGS]
    return [line for n, line in enumerate(lines) if n % 7], lines[::7]


@pytest.fixture(scope="module")
def bridge(semantic, scenes):
    return rae.Bridge.train(semantic, scenes[0], features_of(scenes[0]), hidden=16, epochs=150)


def test_a_bridge_finds_and_describes_vectors_that_it_has_not_met(bridge, scenes):
    unseen, outside = scenes[1], 5 * features_of([*scenes[1], "", *scenes[0]])
    assert [hits.rows for hits in bridge.search(unseen, outside, 1)] == [[n] for n in range(5)]
    assert bridge.write(outside[:6]) == [*unseen, ""]
    assert bridge.write(outside[:5], encoder=features_of) == unseen
    assert [len(set(found)) for found in bridge.write(outside[:2], 3)] == [3, 3]


def test_the_callers_encoder_ranks_the_candidates(bridge, scenes):
    wanted = features_of(scenes[1][:1])
    second = bridge.write(wanted, 2)[0][1]
    only_second = lambda texts: [wanted[0] * (1 if t == second else -1) for t in texts]  # noqa: E731
    assert bridge.write(wanted, encoder=only_second) == [second]
    with pytest.raises(rae.UsageError, match="the encoder gave 1 vectors"):
        bridge.write(wanted, encoder=lambda texts: wanted)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("text,row\nAda sang.,0\nAda slept.,3\n", "t.csv, line 3: .*no row '3'"),
        ("text,row\nAda sang.,-1\n", "t.csv, line 2: .*no row '-1'"),
        ("text\nAda sang.\nAda slept.\n", "t.csv: there are 2 texts, but .* has 3 rows"),
    ],
)
def test_a_table_must_fit_its_vectors(semantic_path, tmp_path, table, cause):
    (tmp_path / "t.csv").write_text(table)
    np.save(tmp_path / "x.npy", np.eye(3))
    inputs = semantic_path, tmp_path / "t.csv", tmp_path / "x.npy"
    errors = run_command("bridge", "train", *inputs, "-o", tmp_path / "b", status=1).stderr
    assert re.search(cause, errors), errors


def picture(colour):
    Image.new("RGB", (8, 6), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture(params=["folder", "zip"])
def album(request, tmp_path):
    files = {"b/red.png": picture("red"), "a<i>.PNG": picture("blue"), "b/cut.jpg": b"\xff\xd8"}
    files |= {"notes.txt": b"", "__MACOSX/._red.png": b""}
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
            (path := tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return tmp_path / request.param


def test_the_bridge_commands_print_or_make_galleries(bridge, scenes, album, tmp_path):
    lines, given = [scenes[1][0], "", scenes[1][1]], [tmp_path / "b", tmp_path / "x.npy"]
    bridge.save(given[0])
    np.save(given[1], features_of(lines))
    assert command_lines("bridge", "write", *given) == lines
    found = command_lines("bridge", "search", *given, "-", stdin=lines[2])
    assert found[0].split("\t")[::2] == ["2", "0"]
    gallery = "--images", album, "-o", tmp_path / "page.html"
    for command, shown in (
        (["write", *given], lines[2]),
        (["search", *given, "-"], "a&lt;i&gt;.PNG"),
    ):
        assert not run_command("bridge", *command, *gallery, stdin=MARKUP).stdout
        page = (tmp_path / "page.html").read_text()
        assert page.count("<img") == 2 and shown in page and "<script" not in page
