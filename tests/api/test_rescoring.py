import json
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from support import command_lines as lines
from support import run_command as run
from support import toy_pairs

import pytreerae as rae
from pytreerae.formats.nbest import format_entry
from pytreerae.tasks.rescore import mert


def toy_list(pairs):
    """The right translation hides among shuffled ones, which the list's own score prefers."""
    random, entries = np.random.default_rng(0), []
    for number, (_, target) in enumerate(pairs):
        words = target.split()
        texts = [" ".join(words[1:] + words[:1]), " ".join(words[1:]), target, ""]
        for rank, text in enumerate(texts):
            entries.append(
                rae.NBestEntry(number, text, {"F": random.normal(size=2).tolist()}, -rank)
            )
    return entries


def write_files(name, pairs):
    for suffix, column in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
        Path(f"{name}.{suffix}").write_text("\n".join(column) + "\n")
    Path(f"{name}.nbest").write_text("\n".join(map(format_entry, toy_list(pairs))))


@pytest.fixture
def files(translator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    translator.save("model")
    write_files("dev", toy_pairs(80, seed=1))
    write_files("test", toy_pairs(30, seed=2))


def test_tuning_then_rescoring_finds_the_right_hypotheses(files):
    run("rctm", "train", "dev.tgt", "--dev", "test.tgt", "--kind", "kn", "-o", "kn")
    tuned = run(*"rctm tune model dev.src dev.nbest dev.tgt --with kn -o weights".split())
    assert "100.00 tuned" in tuned.stderr
    names = {"Total", "F", "F[1]", "Length", "RCTM0", "Unknown0", "RCTM1", "Unknown1"}
    assert json.loads(Path("weights").read_text()).keys() == names

    rescore = "rctm rescore model test.src test.nbest --with kn --weights weights".split()
    best = lines(*rescore)
    assert sum(map(str.__eq__, best, rae.read_lines("test.tgt"))) >= 28
    Path("again").write_text(run(*rescore, "--nbest").stdout)
    entries = rae.read_nbest("again")
    assert [entry.text for entry in entries[::4]] == best and len(entries) == 120
    assert entries[0].score >= entries[1].score and len(entries[0].features["F"]) == 2
    assert "for 2 model(s), not 1" in run(*rescore[:5], "--weights", "weights", status=1).stderr


def test_a_source_with_no_hypotheses_keeps_its_line(translator):
    entries = [rae.NBestEntry(1, "t2 t1")]
    lists = rae.rescore(translator, ["s1", "s1 s2", "s3"], entries, {"RCTM0": 1})
    assert list(map(len, lists)) == [0, 1, 0] and entries[0].features == {}
    assert rae.tune(translator, ["s1", "s1 s2"], entries, ["t1", "t2 t1"]).bleu_after > 0


def test_the_other_commands(files):
    run(*"rctm train dev.src dev.tgt --dev test.src test.tgt --kind rctm2 -o small".split())
    figures = json.loads(run(*"rctm perplexity small test.src test.tgt --json".split()).stdout)
    assert (
        figures["perplexity"]
        == json.loads(run("info", "small", "--json").stdout)["history"][-1]["dev_perplexity"]
    )
    by_word = [
        line.split() for line in lines(*"rctm score small test.src test.tgt --words".split())
    ]
    assert sum(map(len, by_word)) == figures["words"]
    assert sum(float(x) for line in by_word for x in line) == pytest.approx(
        figures["log_probability"], abs=0.1
    )

    best = lines("rctm", "translate", "model", "-", stdin="s1 s2\n\ns3 s4 s5\n")
    assert best == ["t2 t1", "", "t4 t3 t5"]
    Path("list").write_text(run("rctm", "translate", "model", "test.src", "-n", 3).stdout)
    assert [entry.id for entry in rae.read_nbest("list")] == sorted([*range(30)] * 3)
    assert len(lines("rctm", "translate", "model", "test.src", "--sample")) == 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rctm train dev.src test.tgt -o new", "80 here and 30 in test.tgt"),
        ("rctm train dev.src -o new", "needs a source"),
        ("rctm score model dev.src dev.tgt --labels test.src", "80 here and 30 in test.src"),
        (
            "rctm tune model test.src dev.nbest test.tgt -o new",
            "ids from 0 to 79, but there are 30",
        ),
        ("rctm rescore model dev.src dev.nbest --weights dev.src", "dev.src, line 1: not JSON"),
        ("rctm translate model dev.src --temperature 0", "above 0"),
        ("encode model dev.src -o new", "translation model, not a model that makes vectors"),
    ],
)
def test_a_mistake_gets_one_line(files, arguments, cause):
    result = run(*arguments.split(), status=1)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not Path("new").exists()


def test_the_line_search_is_exact():
    random = np.random.default_rng(0)
    scores, slopes = random.normal(size=(2, 12, 6))
    matches = np.sort(random.integers(1, 9, (12, 6, 4)))[..., ::-1]
    statistics = np.concatenate([np.full((12, 6, 2), 10), matches, np.full((12, 6, 4), 9)], axis=2)
    features = np.stack([scores, slopes], axis=2)

    def bleu(step):
        return mert._corpus_bleu(features, statistics, np.array([1, step]))

    assert bleu(mert._best_step(scores, slopes, statistics)) >= max(
        map(bleu, np.linspace(-30, 30, 3000))
    )
    row = statistics[0, 0].tolist()
    expected = sacrebleu.BLEU.compute_bleu(row[2:6], row[6:], 10, 12).score
    assert mert.bleu_of(np.array([10, 12, *row[2:]])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("0||| a b  ||| d: 1 2 lm: -3 ||| -4", (0, "a b", {"d": [1, 2], "lm": [-3]}, -4)),
        ("1 ||| a ||| F= 1 ||| 2 ||| 0-0 ||| 0=0", (1, "a", {"F": [1]}, 2, ["0-0", "0=0"])),
        (
            "2 ||| a ||| WordScores= -1 -2 ||| F0= 1 ||| 2",
            (2, "a", {"F0": [1]}, 2, ["WordScores= -1 -2"]),
        ),
        ("3 ||| a ||| 1 2 ||| 3", (3, "a", {"Features": [1, 2]}, 3)),
        ("4 ||| a ||| -3", (4, "a", {}, -3)),
        ("5 ||| a |||  ||| -3", (5, "a", {}, -3)),
        ("6 ||| a ||| 7 ||| F= 1 ||| 2", (6, "a ||| 7", {"F": [1]}, 2)),
    ],
)
def test_odd_lines_of_a_list(line, entry, tmp_path):
    (tmp_path / "list").write_text(line)
    assert rae.read_nbest(tmp_path / "list") == [rae.NBestEntry(*entry)]


@pytest.mark.parametrize(
    "line", ["1 ||| cut", "1 ||| a ||| F= 1", "1 ||| a ||| F= nan ||| 2", "a ||| b"]
)
def test_broken_lines_of_a_list_are_refused_or_skipped(line, tmp_path):
    (tmp_path / "list").write_text(f"0 ||| a ||| F= 1 ||| 2\n{line}\n")
    with pytest.raises(rae.InputError, match="line 2"):
        rae.read_nbest(tmp_path / "list")
    with pytest.warns(rae.PytreeraeWarning, match="skipped 1"):
        assert len(rae.read_nbest(tmp_path / "list", skip_invalid=True)) == 1


def test_a_broken_score_never_turns_the_features_into_text(tmp_path):
    (tmp_path / "list").write_text("0 ||| a ||| F= 1 ||| 2,5\n")
    with pytest.raises(rae.InputError, match="line 1: the field after the features is not a score"):
        rae.read_nbest(tmp_path / "list")


def test_the_real_lists(data):
    moses = rae.read_nbest(data / "nbest/moses.fr-en.nbest.gz")
    assert (len(moses), moses[-1].id, len({(e.id, e.text) for e in moses})) == (1000, 9, 195)
    assert len({tuple(map(len, entry.features.values())) for entry in moses}) == 1
    marian = rae.read_nbest(data / "nbest/marian.en-de.nbest.gz")
    assert [entry.id for entry in marian] == sorted([*range(100)] * 5)
    assert all(list(entry.features) == ["F0"] and entry.score < 0 for entry in marian)
    assert not any("|||" in entry.text for entry in moses + marian)
