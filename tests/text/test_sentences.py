"""A line that is too long to parse whole is encoded in passages."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run_command

import pytreerae as rae
from pytreerae.text.tree import tree_of_text

pytestmark = pytest.mark.filterwarnings("ignore:.*relation")
BAKERS = "The baker carried a red lantern. " * 900
SAILORS = "The tired sailor slept near the bridge. " * 900


def test_a_long_line_means_all_of_its_parts_and_is_never_called_exact(semantic):
    lines = ["Ada sang.", BAKERS + SAILORS, BAKERS[:33], SAILORS[:40]]
    with pytest.warns(rae.PytreeraeWarning, match="1 of 4 sentences are too long.* rows 1$"):
        short, long, baker, sailor = vectors = semantic.encode(lines)
    np.testing.assert_array_equal(short, semantic.encode(lines[:1])[0])
    assert np.linalg.norm(long) == pytest.approx(1)
    assert min(long @ baker, long @ sailor) > baker @ sailor + 0.15
    with pytest.warns(rae.PytreeraeWarning, match="only the start"):
        back = semantic.decode(vectors)
    assert back[1].method == "cut" and len(back[1]) > 50 and lines[1].startswith(back[1])
    assert semantic.search(lines[1], vectors, 1).rows == [1]


@pytest.mark.parametrize(
    "line", ["東京。" * 3000, "a,b;" * 3000, "x" * 200_001, " " * 9000 + BAKERS]
)
def test_a_long_line_needs_no_spaces_or_stops(semantic, line):
    assert np.linalg.norm(semantic.encode([line], part="meaning")) == pytest.approx(1)


def test_the_command_keeps_every_line(semantic, semantic_path, tmp_path):
    lines = ["Ada sang.", BAKERS, "", "The poet slept."]
    output = tmp_path / "v.npy"
    result = run_command("encode", semantic_path, "-", "-o", output, stdin="\n".join(lines))
    assert "1 of 4 sentences are too long" in result.stderr
    with pytest.warns(rae.PytreeraeWarning, match="too long"):
        np.testing.assert_array_equal(np.load(output), semantic.encode(lines))


def test_an_autoencoder_encodes_a_long_line_and_refuses_to_reconstruct_it(training, native_path):
    settings = {"hidden": 32, "word_size": 16, "epochs": 1, "paraphraser": False}
    model = rae.TreeRAE.train(training[:300], parser=native_path, **settings)
    with pytest.warns(rae.PytreeraeWarning, match="1 of 1 sentences are too long"):
        assert model.encode([BAKERS]).any()
    with pytest.raises(rae.UsageError, match=r"begins 'The baker.* split it into sentences"):
        model.reconstruct([BAKERS])


@given(st.text(" \t\n ab.", max_size=12))
def test_a_flat_tree_keeps_its_text(text):
    assert tree_of_text(text).text == (text if text.strip() else "")
