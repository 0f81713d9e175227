from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import chain, command_lines, random_corpus, run_command

import pytreerae as rae
from pytreerae.text.drawing import Sketch, _levels, as_svg, as_text

HOSTILE = rae.Tree(["<script>", "a&b", "\x1b[2J"], [0, 1, 1], ["root", '"><b>', "dep"])


def texts_of(svg):
    return [element.text for element in ElementTree.fromstring(svg) if element.text]


def test_the_terminal_shows_each_node_under_its_head_with_what_came_back():
    words, relations = ["The", "犬", "ran", "."], ["det", "nsubj", "root", "punct"]
    assert as_text(Sketch(words, [2, 3, 0, 3], relations, ["The", "cat", "ran", "."])) == [
        "ran        root   = ran",
        "├─ 犬      nsubj  ≠ cat",
        "│  └─ The  det    = The",
        "└─ .       punct  = .",
    ]


def test_words_stay_text(tmp_path):
    assert texts_of(HOSTILE._repr_svg_())[:4] == ["root", "<script>", '"><b>', "a&b"]
    rae.write_conllu([HOSTILE, rae.Tree()], tmp_path / "trees")
    run_command("show", tmp_path / "trees", "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page
    assert "\x1b" not in page + run_command("show", tmp_path / "trees").stdout


def test_arcs_that_overlap_run_at_different_heights():
    for tree in random_corpus(30, 12):
        levels = _levels(tree.heads)
        arcs = [(*sorted((n, h - 1)), levels[n]) for n, h in enumerate(tree.heads) if h]
        gaps = [(gap, level) for left, right, level in arcs for gap in range(left, right)]
        assert len(set(gaps)) == len(gaps)


def test_a_long_chain_and_an_empty_tree_are_drawn():
    tree = chain(5000)
    sketch = Sketch(tree.words, tree.heads, tree.relations)
    assert len(texts_of(as_svg(sketch))) == 10_000 and max(map(len, as_text(sketch))) < 150
    assert texts_of(rae.Tree()._repr_svg_()) == []


def test_show_with_a_model(workshop, model_path):
    rae.write_conllu([rae.Tree(["The", "zyzzyva"], [2, 0], ["det", "root"])], "one")
    assert "≠" in command_lines("show", model_path, "one")[0]
    run_command("show", model_path, "one", "-o", "one.svg")
    assert len(texts_of(Path("one.svg").read_text(encoding="utf-8"))) == 6
    assert "holds one sentence" in run_command("show", "dev", "-o", "dev.svg", status=1).stderr


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_training_draws_its_curves(workshop):
    train = ("train", "trees", "--dev", "dev", "--preset", "paper", "--hidden", 8, "-o", "m")
    assert "must end in" in run_command(*train, "--plot", "curves.doc", status=1).stderr
    assert not Path("m").exists()
    run_command(*train, "--plot", "curves.svg")
    assert Path("curves.svg").read_text(encoding="utf-8").count('id="axes_') >= 2
