import multiprocessing
import os
import pickle
import random
import re
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pytest
from support import QUICK_PARSER, run_command

import pytreerae as rae
from pytreerae.formats.downloads import cache_folder
from pytreerae.models.udpipe.cache import ParseCache
from pytreerae.models.udpipe.engine import Engine


def test_text_becomes_trees(parser_path, unseen):
    trees = rae.Parser(parser_path, jobs=1).parse(tree.text for tree in unseen)
    assert [tree.text for tree in trees] == [tree.text for tree in unseen]
    assert sum(a.heads == b.heads for a, b in zip(trees, unseen, strict=True)) > 50


def test_there_is_one_tree_for_each_line(parser_path):
    lines = [
        "",
        "Ada\rslept.",
        " \u00a0",
        "\ufeffAda\u2028slept.\n",
        "Ada\0slept.",
        "Ada slept. Noor sang.",
    ]
    texts = [tree.text for tree in rae.Parser(parser_path).parse(lines)]
    assert texts == ["", "Ada slept.", "", "Ada slept.", "Ada slept.", "Ada slept. Noor sang."]
    assert rae.Parser(parser_path).parse([]) == []


def test_the_pool_keeps_the_order(parser_path, training):
    lines = [tree.text for tree in training[:1100]] + [""]
    pooled = rae.Parser(parser_path, jobs=3, cache=False).parse(lines)
    assert pooled == rae.Parser(parser_path, jobs=1, cache=False).parse(lines)
    assert not cache_folder().exists()


UNGUARDED = """
import multiprocessing, os, sys, pytreerae as rae
parser, lines = rae.Parser(sys.argv[1], jobs=2, cache=False), [f"Line {n}." for n in range(70)]
"""


@pytest.mark.skipif(os.name != "posix", reason="forks and kills")
@pytest.mark.parametrize(
    "ending",
    [
        "print(len(parser.parse(lines)))",
        "print(len(multiprocessing.get_context('fork').Pool(1).apply(parser.parse, [lines])))",
        "next(parts := parser._parser.scan('', lines * 99, part_size=2))\n"
        "print(70, flush=True)\n"
        "os.kill(os.getpid(), 9)",
    ],
    ids=["plain", "in a pool of the user's", "killed"],
)
def test_the_processes_suit_any_script_and_end_with_it(parser_path, tmp_path, ending):
    (work := tmp_path / "work").mkdir()
    (work / "random.py").write_text("raise SystemExit('the working folder was imported')")
    (tmp_path / "script.py").write_text(UNGUARDED + ending)
    command = [sys.executable, tmp_path / "script.py", parser_path]
    # This waits until every process has let go of the pipes.
    result = subprocess.run(command, cwd=work, capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("70\n", "")


def test_the_cache_is_keyed_by_text_and_parser(parser_path, monkeypatch, tmp_path):
    parsed, parse = [], Engine.parse
    monkeypatch.setattr(
        Engine, "parse", lambda self, lines: parsed.extend(lines) or parse(self, lines)
    )
    first = rae.Parser(parser_path).parse(["Ada slept.", "Noor sang."])
    second = rae.Parser(parser_path).parse(["Noor sang.", "Hiro waited.", "Ada slept."])
    assert (second[2], second[0]) == tuple(first)
    assert parsed == ["Ada slept.", "Noor sang.", "Hiro waited."]
    (other := tmp_path / "other.udpipe").write_bytes(parser_path.read_bytes() + b"\0")
    rae.Parser(other).parse(["Ada slept."])
    assert len(parsed) == 4


def test_the_cache_drops_what_was_used_least_recently():
    cache, noise = ParseCache(b"parser", most_bytes=300_000), random.Random(0)
    cache.put({"kept": "rows", "dropped": "rows"})
    for turn in range(30):
        cache.put({f"{turn}.{line}": noise.randbytes(400).hex() for line in range(70)})
        assert cache.get(["kept"]) == {"kept": "rows"}
    assert cache.get(["dropped"]) == {}
    assert cache.path.stat().st_size < 400_000


def test_each_host_has_a_cache_of_its_own(monkeypatch):
    def on(host):
        monkeypatch.setattr("socket.gethostname", lambda: host)
        return ParseCache(b"parser")

    on("first").put({"line": "rows"})
    assert on("second").get(["line"]) == {} and on("first").get(["line"]) == {"line": "rows"}
    os.utime(on("second").path, (0, 0))
    assert on("third").get(["line"]) == {}
    assert set(cache_folder().iterdir()) == {on("first").path, on("third").path}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_writes_the_cache_parses(parser_path, monkeypatch):
    parser, writing = rae.Parser(parser_path), threading.Event()
    slowly = "pytreerae.models.udpipe.cache._bytes_used"
    monkeypatch.setattr(slowly, lambda _: writing.set() or time.sleep(0.3) or 0)
    (thread := threading.Thread(target=parser.parse, args=[["Ada slept."]])).start()
    writing.wait()
    child = multiprocessing.get_context("fork").Process(target=parser.parse, args=[["Noor sang."]])
    child.start()
    child.join(15)
    child.kill()
    thread.join()
    assert child.exitcode == 0


def test_a_damaged_cache_is_passed_over_and_replaced(parser_path):
    cache_folder().mkdir()
    ParseCache(b"").path.write_bytes(b"not a database" * 100)
    with pytest.warns(rae.PytreeraeWarning, match="without the cache"):
        trees = rae.Parser(parser_path).parse(["Ada slept."])
    assert rae.Parser(parser_path).parse(["Ada slept."]) == trees


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_model_is_refused_by_name(parser_path, tmp_path, jobs):
    (tmp_path / "cut").write_bytes(parser_path.read_bytes()[:500])
    (tmp_path / "page").write_text("<html>")
    for name, cause in [("cut", "cut short"), ("page", "not a UDPipe"), ("absent", "No such file")]:
        with pytest.raises(rae.InputError, match=f"{name}: .*{cause}"):
            rae.Parser(tmp_path / name, jobs=jobs).parse([f"Line {n}." for n in range(100)])


def test_a_line_past_the_limit_is_refused(parser_path):
    with pytest.raises(rae.InputError, match="line 2: the line has more than 5,000 words"):
        rae.Parser(parser_path).parse(["Ada slept.", "rope " * 5001])


def test_a_single_string_is_not_parsed_letter_by_letter(parser_path):
    with pytest.raises(TypeError, match="in a list"):
        rae.Parser(parser_path).parse("Ada slept.")


def test_a_parser_pickles(parser_path):
    parser = rae.Parser(parser_path, cache=False)
    trees = parser.parse(["Ada slept."])
    assert pickle.loads(pickle.dumps(parser)).parse(["Ada slept."]) == trees


def test_running_text_is_split_into_sentences(parser_path, unseen, monkeypatch):
    parser, texts = rae.Parser(parser_path), [tree.text for tree in unseen[:40]]
    wrapped = textwrap.fill(" ".join(texts), 50, break_on_hyphens=False)
    whole = list(parser.split(f"A title\n\n{wrapped}"))
    assert whole[0] == "A title" and " ".join(whole[1:]) == " ".join(texts)
    assert len(set(whole) & set(texts)) >= 30
    monkeypatch.setattr("pytreerae.models.parsing._SPLIT_CHARACTERS", 400)
    assert list(parser.split(wrapped.split("\n"))) == whole[1:]
    monkeypatch.setattr("pytreerae.models.parsing._LINE_PIECE", re.compile(r".{1,90}(?: |\Z)"))
    assert list(parser.split(" ".join(texts))) == whole[1:]


def test_parse_trains_a_parser_and_still_reads_a_file_named_train(workshop, unseen, parser_path):
    Path("train").write_text(f"{unseen[0].text} {unseen[1].text}\n")
    stages = [part for name, value in QUICK_PARSER.items() for part in (f"--{name}-options", value)]
    run_command("parse", "train", "dev", "-o", "new.udpipe", *stages)
    assert rae.Parser("new.udpipe").parse([unseen[0].text])[0].text == unseen[0].text
    run_command("parse", "train", "--parser", parser_path, "--split", "-o", "parsed")
    assert [tree.heads for tree in rae.read_conllu("parsed")] == [t.heads for t in unseen[:2]]
    wrong = run_command(
        "parse", "train", "dev", "-o", "x", "--tokenizer-options", "epochs=x", status=1
    )
    assert "UDPipe could not train" in wrong.stderr and not Path("x").exists()
