import itertools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from launching import AUTOENCODER, PATIENCE, TRANSLATOR, start, succeed
from support import INPUTS, blanked, skip_without_hub
from support import command_lines as lines
from support import run_command as run

import pytreerae as rae
from pytreerae.cli.main import main
from pytreerae.jobs.training import TrainingJob


@pytest.fixture
def sentences(unseen, tmp_path, monkeypatch):
    """Five lines, one of them blank, as text and as trees in the working folder."""
    monkeypatch.chdir(tmp_path)
    trees = [*unseen[:2], rae.Tree(), *unseen[2:4]]
    rae.write_conllu(trees, "trees")
    rae.write_conllu(blanked(trees), "blank")
    Path("text").write_text("".join(f"{tree.text}\n" for tree in trees))
    return [tree.text for tree in trees]


def test_lines_stay_aligned_from_text_to_vectors_and_back(sentences, model_path, parser_path):
    run("parse", "text", "--parser", parser_path, "-o", "parsed.gz")
    run("encode", model_path, "parsed.gz", "-o", "vectors")
    assert np.load("vectors").shape == (5, 256)
    assert lines("decode", model_path, "vectors") == sentences
    assert lines("reconstruct", model_path, "text", "--parser", parser_path) == sentences


def test_decoding_through_blank_trees(sentences, model_path, unseen):
    run("encode", model_path, "trees", "-o", "vectors.npy")
    decode = ("decode", model_path, "vectors.npy", "--trees", "blank")
    assert lines(*decode) == sentences
    assert lines(*decode, "--tokens")[0] == " ".join(unseen[0].words)
    records = list(map(json.loads, lines(*decode, "--json")))
    assert [record["text"] for record in records] == sentences
    assert records[0]["distance"] < 1e-5 and records[0]["confidence"] == 1


def test_standard_input_and_the_parser_variable(sentences, model_path, parser_path, monkeypatch):
    monkeypatch.setenv("PYTREERAE_PARSER", str(parser_path))
    for name in ("text", "trees"):
        assert lines("reconstruct", model_path, "-", stdin=Path(name).read_bytes()) == sentences
    assert lines("reconstruct", model_path, "-", stdin=b"") == []
    vectors = run("encode", model_path, "trees", "-o", "-").stdout_bytes
    assert lines("decode", model_path, "-", stdin=vectors) == sentences


def test_blank_lines_alone_need_no_parser(model_path):
    assert lines("reconstruct", model_path, "-", stdin=b"\n \n") == ["", ""]


def test_train_then_info(sentences):
    options = ["--preset", "paper", "--hidden", 8, "--epochs", 2, "--set", "sibling-weight=0.5"]
    result = run(
        "train", "trees", "trees", "--dev", "trees", "-o", "model", "--join-names", *options
    )
    assert result.stdout == "" and result.stderr.count("dev word accuracy") == 2
    info = json.loads(run("info", "model", "--json").stdout)
    assert (info["sentences"], info["preset"], len(info["history"])) == (8, "paper", 2)
    assert (
        info["settings"].items() >= {"hidden": 8, "sibling_weight": 0.5, "join_names": True}.items()
    )
    assert not info["settings"]["train_embeddings"]
    assert "--set hidden" in run("info", "model").stdout


def test_paraphrases_share_their_sentences_line(sentences, model_path):
    output = lines("paraphrase", model_path, "trees", "-n", 2, "--method", "random-tree")
    records = map(
        json.loads,
        lines("paraphrase", model_path, "trees", "-n", 2, "--json", "--method", "random-tree"),
    )
    assert output == ["\t".join(p["text"] for p in record["paraphrases"]) for record in records]
    assert [line.count("\t") for line in output] == [1, 1, 0, 1, 1] and output[2] == ""


def test_evaluate_says_whether_it_copied(sentences, model_path):
    for flags, word in [([], "off"), (["--copy"], "on")]:
        assert ["copying", word] in [
            row.split() for row in lines("evaluate", model_path, "trees", *flags)
        ]
    result = json.loads(run("evaluate", model_path, "trees", "--no-trees", "--json").stdout)
    assert (result["sentences"], result["given_trees"], result["exact_text"]) == (4, False, 1)


def test_broken_sentences_are_skipped_with_a_count(model_path, parser_path):
    result = run("reconstruct", model_path, INPUTS / "conllu/cycle.conllu", "--skip-invalid")
    assert result.stdout == "Herons wait\n\n"
    assert result.stderr.startswith("Warning: skipped 1 broken sentence, first at")
    latin = (INPUTS / "text/latin1.txt", "--parser", parser_path)
    assert "café" in run("parse", *latin, "--encoding", "latin-1").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reconstruct MODEL text", "text: this is text, not CoNLL-U, so it needs a parser"),
        ("reconstruct MODEL absent", "absent: cannot be read"),
        ("reconstruct trees trees", "trees: not a model file"),
        ("reconstruct MODEL MODEL", "line 1: a NUL byte"),
        ("parse text --parser trees", "trees: not a UDPipe"),
        ("decode MODEL text", "text: not a whole .npy"),
        ("decode MODEL narrow.npy", "narrow.npy: the model needs rows of 256"),
        ("decode MODEL nan.npy", "nan.npy: row 1, counting from 0, holds NaN"),
        ("decode MODEL two.npy --trees trees", "two.npy has 2 vectors, but trees has 5 trees"),
        ("encode MODEL trees -o trees", "trees: this is also an input"),
        ("train trees -o absent/model", "absent/model: cannot be written"),
        ("train trees -o .", "it is a folder"),
        ("train trees -o model --vectors absent", "absent: cannot be read"),
        ("train trees -o model --hidden 0", "hidden must be"),
        ("train trees -o model --set threads=2", "no setting 'threads'"),
        ("train trees -o model --init MODEL --set dev=2", "no setting 'dev'"),
        ("rctm train text text -o model --set comm=2", "no setting 'comm'"),
        ("similarity train text -o model --set texts=2", "no setting 'texts'"),
        ("classify evaluate text --folds 2 --set folds=2", "no setting 'folds'"),
        ("show trees -o tree.png", "as .svg or .html"),
        ("info -", "must be a plain file"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(sentences, model_path, arguments, cause):
    np.save("narrow.npy", np.ones((2, 3)))
    np.save("two.npy", np.ones((2, 256)))
    np.save("nan.npy", np.ones((2, 256)) * [[1], [np.nan]])
    before = set(Path().iterdir())
    result = run(*(model_path if word == "MODEL" else word for word in arguments.split()), status=1)
    assert result.stdout == "" and cause in result.stderr and result.stderr.count("\n") == 1
    assert set(Path().iterdir()) == before


def test_a_closed_pipe_ends_the_command_quietly(model_path, corpus, tmp_path):
    rae.write_conllu(corpus, tmp_path / "trees")
    command = [sys.executable, "-m", "pytreerae", "reconstruct", model_path, tmp_path / "trees"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def commands_in(group):
    for name, command in getattr(group, "commands", {}).items():
        yield name
        yield from (f"{name} {inner}" for inner in commands_in(command))


def test_the_list_of_commands_cuts_no_summary_short():
    assert "..." not in run("--help").stdout.partition("Commands:")[2]


def test_a_sentence_in_the_place_of_a_file_gets_a_hint(model_path):
    assert "pipe it in" in run("reconstruct", model_path, "Ada slept.", status=1).stderr
    assert "pipe it in" not in run("reconstruct", model_path, "my text.txt", status=1).stderr


@pytest.mark.skipif(os.name != "posix", reason="closes a stream before the start")
def test_a_closed_output_is_no_error():
    command = [sys.executable, "-m", "pytreerae", "info"]
    assert subprocess.run(command, preexec_fn=lambda: os.close(1)).returncode == 0


@pytest.mark.parametrize("command", list(commands_in(main)))
def test_help_has_an_example(command):
    example = run(*command.split(), "--help").stdout.partition("Example:")[2].split("\n")[1]
    assert f"pytreerae {command}" in example
    words = shlex.split(example.partition("pytreerae ")[2])
    assert all(a != b for a, b in itertools.pairwise(words))
    run(*words, "--help")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("train a --paraphrases b c d -q e", {"paths": "a e", "paraphrases": "b c d"}),
        ("train --paraphrases a --paraphrases b c -", {"paths": "-", "paraphrases": "a b c"}),
        ("train --paraphrases=a --paraphrases=b c", {"paths": "c", "paraphrases": "a b"}),
        ("rctm train --dev a b c d", {"dev": "a b", "sides": "c d"}),
        ("rctm train --dev=a b c d", {"dev": "a b", "sides": "c d"}),
        ("rctm train c d --dev a -", {"dev": "a -", "sides": "c d"}),
        ("rctm train --dev a -q c", {"dev": " a", "sides": "c"}),
        ("rctm train c --dev a b --dev e", {"dev": " e", "sides": "c"}),
    ],
)
def test_an_option_takes_the_names_that_follow_it(line, expected):
    command, words = main, line.split()
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context("train", ["-o", "m", *words]).params
    assert {name: " ".join(given[name]) for name in expected} == expected


def test_help_loads_nothing_heavy():
    script = """
import sys
from pytreerae.cli.main import main
for words in ([], ["train"], ["classify", "train"], ["parse", "train"]):
    main([*words, "--help"], standalone_mode=False)
sys.exit("numpy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def demo_rows(*arguments):
    shown = lines("demo", *arguments)
    return shown, [(line[:16].strip(), line[18:]) for line in shown if line.startswith("  ")]


def test_the_demo_searches_and_gets_its_sentences_back_with_no_network(
    shared_folders, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTREERAE_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    rows = dict(demo_rows()[1])
    assert "flight" in rows["hit 1"] and "tablets" in rows["hit 2"]
    assert rows["original"] == rows["decoded"]


def test_the_demo_writes_and_paraphrases_when_asked(shared_folders):
    skip_without_hub()
    rows = dict(demo_rows("--write")[1])
    assert "tomorrow" in rows["written"]
    assert rows["paraphrase"] not in ("", rows["sentence"])


def test_the_demo_gives_back_a_line_of_ones_own_and_can_keep_an_autoencoder(
    shared_folders, tmp_path, unseen
):
    typed = ["Zażółć gęślą jaźń,  said Quixote's 2nd lawyer. " * 3, "-1"]
    _, rows = demo_rows("-o", tmp_path / "m", "--", *typed)
    for label in ("original", "decoded"):
        assert [text for name, text in rows if name == label] == typed
    model = rae.load(tmp_path / "m")
    assert model.decode(model.encode([unseen[0].text]), unseen[:1]) == [unseen[0].text]


@pytest.mark.parametrize("rows", [1, 2])
def test_decoding_takes_its_trees_a_part_at_a_time(sentences, model_path, monkeypatch, rows):
    monkeypatch.setattr("pytreerae.jobs.vectors._PART_ROWS", rows)
    run("encode", model_path, "trees", "-o", "vectors.npy")
    assert lines("decode", model_path, "vectors.npy", "--trees", "blank") == sentences
    np.save("four.npy", np.load("vectors.npy")[:4])
    result = run("decode", model_path, "four.npy", "--trees", "blank", status=1)
    assert "has 4 vectors, but blank has 5 trees" in result.stderr


BRIEFLY = ("--batch-size", 16, "--threads", 1, "--epochs", 2, "--set", "word_size=8")
TRAINERS = {
    "autoencoder": AUTOENCODER,
    "translator": TRANSLATOR,
    "similarity": ("similarity", "train", "trees", "--composition", "linear", *BRIEFLY),
    **{tool: (tool, "train", "table", *BRIEFLY) for tool in ("classify", "pairs", "acts")},
}


@pytest.fixture(params=TRAINERS)
def trainer(request, workshop, training):
    texts = [tree.text for tree in training[:100]]
    rows = ["conversation\tspeaker\ttext\ttext_a\ttext_b\tlabel"] + [
        f"{n // 5}\t{n % 2}\t{text}\t{text}\t{texts[n - n % 2]}\t{n % 2}"
        for n, text in enumerate(texts)
    ]
    Path("table").write_text("\n".join(rows))
    rae.write_conllu(training[:100], "trees")
    for name in ("source", "target"):
        Path(name).write_text("\n".join(rae.read_lines(name)[:100]))
    return TRAINERS[request.param]


def test_every_training_resumes_and_plots(trainer, monkeypatch):
    run(*trainer, "-o", "whole")
    with monkeypatch.context() as patch:
        # The leader's first checkpoint is renamed into place, and Ctrl-C follows.
        rename = Path.replace
        patch.setattr(Path, "replace", lambda *a: (rename(*a), signal.raise_signal(signal.SIGINT)))
        stopped = run(*trainer, "-o", "m", "--checkpoint-every", 0, status=130)
    assert "go on with --resume" in stopped.stderr and not Path("m").exists()
    assert "going on from" in run(*trainer, "-o", "m", "--resume", "--plot", "m.svg").stderr
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert "loss" in Path("m.svg").read_text() and not list(Path().glob("m.checkpoint*"))


def test_every_training_runs_under_mpi(trainer):
    run(*trainer, "-o", "alone")
    errors = succeed(*trainer, "--sync-every", 1, "-o", "together", ranks=2)
    assert "MB sent a batch" in errors
    alone, together = (rae.load(name).info()["history"] for name in ("alone", "together"))
    assert alone and together == [pytest.approx(epoch, rel=1e-3, abs=2e-3) for epoch in alone]


@pytest.mark.parametrize("trainer", ["classify"], indirect=True)
def test_folds_under_mpi_are_of_the_whole_table(trainer):
    command = (*trainer, "--folds", 2, "-o", "m")
    assert start(*command, ranks=2).communicate(timeout=PATIENCE)[0] == run(*command).stdout


@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        (None, "-o m.png --plot ./m.png", "two outputs"),
        (None, "-o m --plot link.png", "two outputs"),
        ("input.svg", "-o m --plot input.svg", "also an input"),
        ("m.checkpoint", "-o m", "also an input"),
        ("m.checkpoint.critic", "-o m", "also an input"),
    ],
)
def test_no_training_writes_one_file_over_another(trainer, source, arguments, cause):
    place = trainer.index("train") + 1
    if source:
        trainer = (*trainer[:place], shutil.copy(trainer[place], source), *trainer[place + 1 :])
    if "link" in arguments:
        if os.name != "posix":
            pytest.skip("needs a symbolic link")
        Path("link.png").symlink_to("m.checkpoint")
    before = set(Path().iterdir())
    assert cause in run(*trainer, *arguments.split(), status=1).stderr
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize("trainer", ["classify"], indirect=True)
def test_a_model_and_its_folds_do_not_share_the_output(trainer):
    result = run(*trainer, "-o", "-", "--folds", 2, status=1)
    assert result.stdout_bytes == b"" and "cannot share" in result.stderr


@pytest.mark.parametrize("command", ["encode MODEL text", "show text", "train text", "parse text"])
def test_no_command_writes_over_its_parser(sentences, model_path, parser_path, command):
    words = [model_path if word == "MODEL" else word for word in command.split()]
    result = run(*words, "--parser", shutil.copy(parser_path, "own"), "-o", "own", status=1)
    assert "also an input" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_after_the_last_epoch_says_how_to_go_on(trainer, number, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(TrainingJob, "save_file", lambda *_: signal.raise_signal(number))
        stopped = run(*trainer, "-o", "m", status=128 + number)
    assert stopped.stderr.count("go on with --resume") == 1
    assert "going on from epoch 3" in run(*trainer, "-o", "m", "--resume").stderr
