"""`compare`, and the recipe that ends in it."""

import html
import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from support import ROOT, command_lines, run_command
from toy_files import write_toy_files

import pytreerae as rae


@pytest.fixture
def trees(unseen, paper_model, tmp_path, monkeypatch):
    """Four sentences and a blank, in the file `trees`, beside the model `paper`."""
    monkeypatch.chdir(tmp_path)
    trees = [*unseen[:2], rae.Tree(), *unseen[2:4]]
    rae.write_conllu(trees, "trees")
    paper_model.save("paper")
    return trees


def columns_of(*arguments, **options):
    lines = command_lines("compare", *arguments, "--json", **options)
    records = [json.loads(line) for line in lines]
    return {name: [record[name] for record in records] for name in records[0]}


def test_the_paper_preset_copies_nothing_and_paraphrases_through_random_trees(trees, paper_model):
    paraphrases = paper_model.paraphrase(trees, method="random-tree", seed=3)
    columns = columns_of("paper", "trees", "--seed", 3)
    assert columns == {
        "original": [tree.text for tree in trees],
        "reconstruction": paper_model.reconstruct(trees, copy=False),
        "paraphrase": ["".join(found) for found in paraphrases],
    }
    assert columns["paraphrase"] != columns_of("paper", "trees")["paraphrase"]


@pytest.mark.parametrize("fixture", ["model_path", "semantic_path"])
def test_an_unknown_word_is_not_copied_into_the_reconstruction(fixture, native_path, request):
    model_path = request.getfixturevalue(fixture)
    arguments = (model_path, "-", "--parser", native_path)
    line = "The baker saw Zyxwv.\n"
    assert "Zyxwv" in run_command("reconstruct", *arguments, stdin=line).stdout
    (reconstruction,) = columns_of(*arguments, stdin=line)["reconstruction"]
    assert reconstruction and "zyxwv" not in reconstruction.lower()


def test_text_and_page_hold_the_same_rows_and_none_for_a_blank_line(trees):
    rows = [row for row in zip(*columns_of("paper", "trees").values(), strict=True) if row[0]]
    cells = [cell for row in rows for cell in row]
    lines = command_lines("compare", "paper", "trees")
    labels = ["original", "reconstruction", "paraphrase", ""]
    assert [line[:16].strip() for line in lines] == labels * 4
    assert [line[16:] for line in lines if line] == cells

    assert run_command("compare", "paper", "trees", "-o", "page.html").stdout == ""
    page = Path("page.html").read_text(encoding="utf-8")
    assert list(map(html.unescape, re.findall("<td[^>]*>(.*?)</td>", page))) == cells


def test_markup_in_a_sentence_stays_text_on_the_page(trees, native_path):
    arguments = ("paper", "-", "--parser", native_path, "-o", "page.html")
    run_command("compare", *arguments, stdin="Ada <script>alert(1)</script> & slept.\n")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "Ada &lt;script&gt;alert(1)&lt;/script&gt; &amp; slept." in page
    assert "<script" not in page


def test_what_cannot_be_done_is_refused_and_leaves_no_page(trees, semantic_path):
    refused = run_command("compare", "paper", "trees", "-o", "page.html", "--json", status=2)
    assert "cannot go with --json" in refused.stderr
    arguments = (semantic_path, "trees", "--method", "random-tree", "-o", "page.html")
    assert "--preset paper" in run_command("compare", *arguments, status=1).stderr
    assert not Path("page.html").exists()


@pytest.mark.skipif(os.name != "posix", reason="the recipe is a shell script")
def test_the_recipe_makes_the_table_and_its_figures(workshop, training, native_path):
    write_toy_files(training, count=40)
    shutil.copy(native_path, "english")  # which spares unpacking the real one
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    command = ["bash", ROOT / "recipes/paper/make.sh", "my work", "trees", "dev", "glove-100"]
    environment = os.environ | {"PATH": path, "SIZES": "50"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("reconstruction  ") == 5
    assert Path("my work/table.html").read_text(encoding="utf-8").count("<tr>") == 1 + 40

    few, whole = (line.split("\t") for line in done.stdout.splitlines()[-2:])
    assert (few[0], whole[0]) == ("50", "601")
    scores = json.loads(Path("my work/paper.json").read_text(encoding="utf-8"))
    names = ["word_accuracy", "known_word_accuracy", "baseline_known_word_accuracy"]
    assert whole[1:4] == [f"{scores[name]:.4f}" for name in names]
