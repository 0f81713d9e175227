"""What only the real weights of `english` can show."""

import re

import numpy as np
import pytest
from support import INPUTS, skip_without_hub

import pytreerae as rae
from pytreerae.formats.packaged_models import packaged_file

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
LINES = ["My card never arrived.", "How do I change my PIN?", "我的卡还没有到", "🙂", ""]


@pytest.fixture(scope="module")
def english():
    return rae.TreeRAE(packaged_file("english"))


@pytest.fixture
def pretrained(shared_folders):
    skip_without_hub(TEACHER)


def strangers(count, width):
    return np.random.default_rng(0).normal(size=(count, width)).astype(np.float32)


def test_another_encoders_vectors_of_the_dense_width_are_refused(english):
    with pytest.raises(rae.UsageError, match="is another model's vector"):
        english.search(LINES[0], strangers(8, 384))


@pytest.mark.parametrize("part", ["dense", "meaning"])
def test_its_own_parts_are_searched_even_beside_one_odd_row(english, part):
    vectors = english.encode(LINES, part=part)
    vectors = np.vstack([vectors, strangers(1, vectors.shape[1])])
    assert list(english.search(LINES[1], vectors, k=1).rows) == [1]


def test_the_teachers_vectors_are_searched(english, pretrained):
    vectors = rae.load(TEACHER).encode(LINES)
    assert list(english.search(LINES[1], vectors, k=1).rows) == [1]


def test_a_stranger_gives_a_blank_that_says_why(english):
    with pytest.warns(rae.PytreeraeWarning, match="look like no vectors of this model"):
        assert english.decode(strangers(1, 384), method="exact") == [""]


def test_an_unknown_width_is_told_of_bridges(english):
    with pytest.raises(rae.UsageError, match=r"rows of 1024 or 704 or 384 numbers.*bridge"):
        english.decode(strangers(1, 768))


def test_a_number_that_was_put_together_is_not_passed_off(english, pretrained):
    meaning = english.encode(["Patient 4471 must not take 50 mg of warfarin."], part="meaning")
    (written,) = english.decode(meaning, rounds=1)
    assert "warfarin" in written.lower()
    assert set(re.findall(r"\d+", written)) <= {"4471", "50"}


def test_a_topics_name_has_no_markup(english, pretrained):
    lines = (INPUTS / "everyday" / "topics_html.txt").read_text(encoding="utf-8").splitlines()
    topics = english.topics(lines, 3)
    assert sorted(sorted(topic.rows) for topic in topics) == np.arange(15).reshape(3, 5).tolist()
    assert not any("<" in topic.sentence for topic in topics)
