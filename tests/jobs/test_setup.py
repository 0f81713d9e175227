"""`setup english`, against a server that the test starts."""

import re
import signal
from pathlib import Path

import launching
import numpy as np
import pytest
from serve_data import QUICK_SETUP, serving
from support import command_lines, run_command

import pytreerae as rae
from pytreerae.formats.downloads import cache_folder, data_folder, model_place
from pytreerae.formats.training_data import english_files, read_data_files

SETUP = ("setup", "english", "--sources", "served/sources.tsv", *QUICK_SETUP)
LINE = "The baker mended a violin 🎻."


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(Path("served"), size=60) as server:
        yield server


def edit_sources(old, new):
    table = Path("served/sources.tsv")
    table.write_text(re.sub(old, new, table.read_text(), count=1))


def test_the_name_then_stands_for_the_model(server):
    with pytest.raises(rae.InputError, match="not been set up; run `pytreerae setup english`"):
        rae.load("english")
    told = run_command(*SETUP, "-o", "copy").stderr
    assert told.startswith("The licence of UD English-EWT: CC BY-SA 4.0")
    assert told.index("Not free for commercial use") < told.index("Step 1 of 4")
    assert re.search("writer epoch 1/.*(min|minute) left", told)
    assert Path("copy").read_bytes() == model_place("english").read_bytes()
    assert not list((cache_folder() / "setup").iterdir())

    model = rae.load("english")
    assert model.decode(model.encode([LINE])) == [LINE] and model.info()["pairs"] > 0
    Path("lines").write_text(LINE + "\n", encoding="utf-8")
    run_command("encode", "english", "lines", "-o", "v.npy")
    assert command_lines("decode", "english", "v.npy") == [LINE]
    assert "\tbaker\t" in run_command("parse", "lines", "--parser", "english").stdout
    assert re.search("licence of GloVe 6B +PDDL", run_command("info", "english").stdout)
    assert rae.SentenceVectorizer("english").fit_transform([LINE]).any()
    result = run_command("encode", "english", "lines", "-o", model_place("english"), status=1)
    assert "also an input" in result.stderr

    # Stored vectors need their model, so it is never replaced.
    asked, stored = len(server.asked), model_place("english").read_bytes()
    assert "already set up" in run_command(*SETUP).stderr
    assert "its vectors need it" in run_command(*SETUP, "--commercial", status=1).stderr
    run_command(*SETUP, "--commercial", "-o", "free")
    assert set(rae.load("free").info()["licences"]) == {"UD English-EWT", "GloVe 6B"}
    assert (len(server.asked), model_place("english").read_bytes()) == (asked, stored)


def test_a_file_of_that_name_comes_first_but_a_folder_does_not(
    tmp_path, monkeypatch, semantic, model
):
    monkeypatch.chdir(tmp_path)
    data_folder().mkdir()
    semantic.save(model_place("english"))
    Path("english").mkdir()
    assert rae.load("english").parser
    Path("english").rmdir()
    model.save("english")
    assert not rae.load("english").parser


def test_commercial_use_fetches_nothing_that_forbids_it(server):
    assert "commercial use: left out" in run_command(*SETUP, "--commercial").stderr
    assert sorted(server.asked) == ["/treebank.0", "/vectors.0"]


def test_it_goes_on_after_any_interruption_and_ends_with_the_same_bytes(server, monkeypatch):
    run_command(*SETUP)
    whole = model_place("english").read_bytes()
    monkeypatch.setenv("PYTREERAE_CACHE", "second")
    monkeypatch.setenv("PYTREERAE_HOME", "second-data")
    Path("served/vectors.0").rename("away")
    assert "404" in run_command(*SETUP, status=1).stderr
    Path("away").rename("served/vectors.0")
    server.asked.clear()
    for stage, number in (("parser epoch 3/", signal.SIGKILL), ("writer epoch 1/", signal.SIGINT)):
        prelude = f"""
from pytreerae.training.run import Run
say = Run.say
Run.say = lambda run, text: text.startswith({stage!r}) and os.kill(os.getpid(), {int(number)}) or say(run, text)
"""
        status, told = launching.finish(launching.start(*SETUP, prelude=prelude))
        assert status and not model_place("english").exists()
    assert "going on from parser epoch 3" in told and "run this again to go on" in told
    told = run_command(*SETUP).stderr
    assert "going on from writer epoch 2" in told and "parser epoch" not in told
    assert model_place("english").read_bytes() == whole and "/treebank.0" not in server.asked


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("http://", "file://", "sources.tsv, line 2: the address must be an http"),
        ("GloVe 6B", "", "line 3: the source must be a name"),
        ("sha256:", "", "line 2: the checksum must be sha256: or md5:"),
        ("\tyes\t", "\tperhaps\t", "line 2: the commercial must be yes or no"),
        ("\ttreebank\t", "\tvectors\t", "needs a file in the group treebank"),
        ("\twmt21-cs-en\t", "\tother\t", "'other' needs a second file"),
        ("treebank.0", "vectors.0", "wrong checksum"),
    ],
)
def test_a_bad_table_of_sources_is_refused(server, old, new, cause):
    edit_sources(old, new)
    assert cause in run_command(*SETUP, status=1).stderr
    assert not model_place("english").exists()


def test_mistakes_in_the_options_come_before_any_download(server):
    assert "no setting 'epoch'" in run_command(*SETUP, "--set", "epoch=1", status=1).stderr
    run_command(*SETUP, "-o", "absent/model", status=1)
    assert not server.asked


def test_the_list_reads_back_as_the_public_files(tmp_path):
    (tmp_path / "list").write_text(run_command("setup", "english", "--list").stdout)
    assert read_data_files(tmp_path / "list") == english_files()
    assert len(command_lines("setup", "english", "--list", "--commercial")) == 3


def test_the_public_files_are_those_of_the_reference_list(data):
    rows = np.loadtxt(data / "pairs/downloads.tsv", str, delimiter="\t", skiprows=1)
    wanted = {(group, address, f"sha256:{digest}") for group, address, digest, _ in rows}
    assert {file[3:] for file in english_files()[2:]} == wanted


def test_the_time_left_follows_the_pace_but_not_a_leap(monkeypatch):
    from pytreerae.training import time_left

    clock = iter([0, 0, 1200, 1200])
    monkeypatch.setattr(time_left.time, "monotonic", lambda: next(clock))
    left = time_left.TimeLeft({"a": 1200, "b": 600})
    assert left.at("a") == "about 30 min left"
    assert left.at("a", 0.5) == "about 20 min left"  # as when it is resumed
    assert left.at("a", 1) == "about 20 min left"  # at half the pace
    assert left.at("b", 1) == "under a minute left"
