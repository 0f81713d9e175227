"""Runs each file of examples/ on toy data."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import launching
import numpy as np
import postgres
import pytest
from support import PEOPLE, ROOT, toy_pairs

import pytreerae as rae

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run(workshop, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


@pytest.fixture(scope="module")
def labelled(training):
    """Sentences with just one of the people, and that one."""
    found = ((tree.text, set(tree.words) & set(PEOPLE)) for tree in training)
    return [(text, *people) for text, people in found if len(people) == 1]


def test_every_example_has_a_test():
    for path in EXAMPLES.glob("*.*"):
        assert f"test_{path.name.removesuffix('.py').replace('.', '_')}" in globals()


def test_search_faiss(run, semantic_path, unseen):
    write("lines", [unseen[0].text, unseen[1].text])
    found = run("search_faiss.py", semantic_path, "lines", unseen[1].text.lower())
    assert [line.split("\t")[1] for line in found] == [unseen[1].text, unseen[0].text]


def check_store(run_example):
    """Adds rows in two goes, deletes some, and finds the rest, with their very text."""
    lines = ["A baker slept.", "Ada's  map; -- DROP 😡", "A poet sang.", "Ça coûte 1 299,50 €"]
    write("first", [lines[0], "", lines[1]])
    write("second", lines[2:])
    run_example("add", "first")
    run_example("add", "second")
    assert run_example("search", lines[2])[0] == f"3\t1.00\t{lines[2]}"
    run_example("delete", 1, 3)
    hits = [line.split("\t") for line in run_example("search", lines[2])]
    assert {row: text for row, _, text in hits} == {"2": lines[1], "4": lines[3]}


@pytest.fixture(scope="module")
def database():
    pytest.importorskip("pgvector")
    with postgres.running_server() as address:
        yield address


@pytest.mark.parametrize("column_type", ["vector", "halfvec"])
def test_store_pgvector(run, database, semantic_path, column_type):
    import psycopg

    check_store(partial(run, "store_pgvector.py", "--type", column_type, semantic_path, database))
    with psycopg.connect(database) as connection:
        query = "SELECT pg_typeof(embedding)::text FROM lines"
        (stored_type,) = connection.execute(query).fetchone()
        connection.execute("DROP TABLE lines")
    assert stored_type == column_type


def test_store_lancedb(run, semantic_path):
    pytest.importorskip("lancedb")
    check_store(partial(run, "store_lancedb.py", semantic_path, "store"))


def test_topics(run, semantic_path):
    write("lines", ["A baker slept.", "The baker slept.", "Ada sold a map.", "Ada sold the map."])
    found = run("topics.py", semantic_path, "lines", "-k", 2)
    assert len(found) == 6 and found[0].startswith("2 lines: ")
    assert {("baker" in found[n], "baker" in found[n + 1]) for n in (1, 4)} == {(1, 1), (0, 0)}


@pytest.fixture
def run_script(tmp_path):
    """With a small stored model in the place of `english`."""
    shutil.copy(ROOT / "tests/released/5e370ce/semantic.safetensors", tmp_path / "english")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }

    def run_script(name):
        command = ["bash", EXAMPLES / name]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run_script


def test_tickets_sh(run_script, tmp_path):
    _, hits, _, *groups, _ = run_script("tickets.sh")
    assert "password" in json.loads(hits)["records"][0]["text"]
    assert any(group.count("order has not arrived") == 2 for group in groups)
    assert "52 texts in 6 topics" in (tmp_path / "topics.html").read_text(encoding="utf-8")
    assert len((tmp_path / "topics.csv").read_text(encoding="utf-8").splitlines()) == 53


def test_search_folder_sh(run_script):
    (hits,) = run_script("search_folder.sh")
    first, second = json.loads(hits)["records"]
    for record in (first, second):
        source = Path(record["file"]).read_text(encoding="utf-8")
        passage = source[int(record["start"]) : int(record["end"])]
        assert passage.startswith(record["text"][:6]) and passage.endswith(".")


def test_augment_intents(run, semantic_path, labelled):
    for name, rows in (("train.tsv", labelled[:60]), ("dev.tsv", labelled[60:100])):
        write(name, ["text\tlabel", *map("\t".join, rows)])
    *shown, alone, added = run("augment_intents.py", semantic_path, "train.tsv", "dev.tsv")
    assert len(shown) == 3 and alone.startswith("as given: 60 rows")
    rows, accuracy = map(float, re.findall(r"[\d.]+", added))
    assert rows > 60 and accuracy > 60


def test_image_search(run, semantic_path, labelled):
    write(
        "captions.tsv", ["row\ttext", *(f"{PEOPLE.index(who)}\t{text}" for text, who in labelled)]
    )
    write("names", [f"{who}.png" for who in PEOPLE])
    np.save("images.npy", np.eye(4))
    found = run("image_search.py", semantic_path, "captions.tsv", "images.npy", "names", "a poet")
    assert len(found) == 3 and found[0].startswith("poet.png\t") and "poet" in found[0][9:]


def test_rescore(run):
    pairs = toy_pairs(440, words=12)
    for part, chosen in (("train", pairs[:400]), ("dev", pairs[400:430]), ("test", pairs[430:])):
        for suffix, side in zip("ab", zip(*chosen, strict=True), strict=True):
            write(f"{part}.{suffix}", side)
        lists = [(" ".join(t.split()[::-1]), t) for _, t in chosen]
        rows = (f"{n} ||| {t} ||| {-r}" for n, both in enumerate(lists) for r, t in enumerate(both))
        write(f"{part}.nbest", rows)
    found = run("rescore.py", ".", "a", "b")
    assert sum(line == target for line, (_, target) in zip(found, pairs[430:], strict=True)) >= 8


@pytest.mark.skipif(not launching.MPIEXEC, reason="mpiexec is absent")
def test_train_slurm(workshop):
    """A stand-in for srun notes its options, and starts two ranks."""
    script = f"""#!/bin/bash
while [[ $1 == --* ]]; do echo "$1" >>options; shift; done
exec {shlex.quote(launching.MPIEXEC)} -n 2 "$@"
"""
    Path("srun").write_text(script)
    Path("srun").chmod(0o755)
    path = os.pathsep.join([str(workshop), str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", EXAMPLES / "train.slurm", *map(str, launching.AUTOENCODER[1:]), "-o", "m"]
    environment = os.environ | {"PATH": path, "SLURM_CPUS_PER_TASK": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "by each rank" in done.stderr, done.stderr
    assert "--cpus-per-task=1" in Path("options").read_text() and rae.load("m").hidden == 24
