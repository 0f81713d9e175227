"""`english` comes with the package, and works at once with no network."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import INPUTS, ROOT, command_lines, run_command

import pytreerae as rae
from pytreerae.formats import packaged
from pytreerae.formats.downloads import data_folder
from pytreerae.formats.model_file import read_model_file
from pytreerae.formats.packaged_models import packaged_file, packaged_name
from pytreerae.text.redaction import private_spans

FOLDER = packaged.packaged_folder("english")
OLD_ENGLISH = ROOT / "tests/released/5e370ce/semantic.safetensors"


@pytest.fixture(autouse=True)
def no_hub(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no-hub"))


@pytest.fixture(scope="module")
def english():
    return rae.TreeRAE(packaged_file("english"))


def test_it_is_small_enough():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 32e6


def test_first_use_puts_it_in_the_data_folder_even_from_two_threads():
    with ThreadPoolExecutor(2) as pool:
        models = list(pool.map(rae.load, ["english"] * 2))
    assert [file.name for file in data_folder().iterdir()] == ["english.safetensors"]
    assert packaged_name(read_model_file("english")) == "english"
    assert models[0].hidden == 1024


def test_it_works_where_the_data_folder_cannot_be_made(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PYTREERAE_HOME", str(tmp_path / "file/home"))
    assert rae.load("english").encode(["Hello."]).any()


def test_a_user_keeps_the_english_of_an_earlier_release(tmp_path):
    data_folder().mkdir(parents=True)
    shutil.copy(OLD_ENGLISH, data_folder() / "english.safetensors")
    told = run_command("setup", "english", "-o", tmp_path / "new", status=1).stderr
    assert "It stays in use" in told
    assert rae.load("english").hidden == rae.load(OLD_ENGLISH).hidden
    assert packaged_name(read_model_file(tmp_path / "new")) == "english"


def test_a_damaged_part_is_named(tmp_path):
    shutil.copy(FOLDER / packaged.HEADER, tmp_path)
    (tmp_path / "form.xz").write_bytes((FOLDER / "form.xz").read_bytes()[:1000])
    with pytest.raises(rae.Error, match=r"form\.xz is damaged"):
        packaged.unpack(tmp_path, tmp_path / "model")


def test_it_holds_no_long_number_or_address():
    file = packaged_file("english")
    for name in ("parser/vocabulary.forms", "paraphraser/vocabulary.forms"):
        counts = file.tensors[name.replace("forms", "counts")]
        trained = [word for word, count in zip(file.strings(name), counts, strict=True) if count]
        shown = [word for word in trained if not re.fullmatch(r"<hidden \d+>", word)]
        assert [word for word in shown if private_spans(word)] == []


def test_it_searches_by_meaning(english):
    lines = ["The physician examined the child.", "The train left early.", "I like pizza."]
    queries = ["a doctor checks a kid", "railway departure", "favourite food"]
    found = english.search(queries, english.encode(lines), 1)
    assert [hits.rows for hits in found] == [[0], [1], [2]]


def test_roles_and_negation_count(english):
    lines = ["The dog bit the man.", "The man was bitten by the dog.", "The man bit the dog."]
    active, passive, reverse, negated = english.encode([*lines, "The dog did not bite the man."])
    assert active @ reverse < 0.93 and active @ negated < active @ passive


def test_messy_lines_come_back_from_eight_bits(english):
    lines = [line for line in rae.read_lines(INPUTS / "messy.txt") if len(line) <= 60]
    vectors = english.encode(lines)
    stored = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    assert english.decode(stored) == lines


@pytest.mark.parametrize("path", sorted(INPUTS.glob("everyday/same_*.tsv")), ids=lambda p: p.stem)
def test_two_spellings_are_near(english, path):
    for line in rae.read_lines(path):
        first, second = english.encode(line.split("\t"))
        assert first @ second >= 0.9, line


@pytest.mark.parametrize("path", sorted(INPUTS.glob("everyday/differ_*.tsv")), ids=lambda p: p.stem)
def test_opposites_are_not_duplicates(english, path):
    for line in rae.read_lines(path):
        assert english.duplicates(english.encode(line.split("\t")), 0.5) == [], line


def test_markup_makes_no_topic(english):
    with pytest.warns(rae.PytreeraeWarning, match="named by one of its members"):
        topics = english.topics(rae.read_lines(INPUTS / "everyday/topics_html.txt"), 3)
    assert sorted(sorted(topic.rows) for topic in topics) == [
        list(range(start, start + 5)) for start in (0, 5, 10)
    ]


def test_the_commands_encode_search_and_decode(shared_folders, tmp_path):
    vectors = tmp_path / "v.npy"
    run_command("encode", "english", INPUTS / "everyday/tickets.csv", "-o", vectors)
    texts = command_lines("decode", "english", vectors)
    (hit,) = command_lines("search", "english", vectors, "-", "-k", 1, "--decode", stdin=texts[2])
    assert len(texts) == 3 and hit == f"2\t1.0000\t{texts[2]}"
