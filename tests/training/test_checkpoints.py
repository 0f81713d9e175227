"""No run is lost: signals, kills, full disks, and going on."""

import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from interrupting import interrupt_at
from launching import (
    AUTOENCODER,
    SEMANTIC,
    TRANSLATOR,
    await_change,
    finish,
    pid_of,
    start,
    succeed,
)
from support import STORED, run_command, toy_pairs

import pytreerae as rae
from pytreerae.formats.model_file import read_model_file
from pytreerae.text.synthetic import synthetic_corpus
from pytreerae.threads import core_quota
from pytreerae.training import loop

needs_posix = pytest.mark.skipif(os.name != "posix", reason="POSIX signals and limits")
TINY = {"hidden": 16, "word_size": 8, "batch_size": 16}
# Slows the steps, so that a signal lands inside the run on any machine.
SLOWLY = """
import time
from pytreerae.training import loop
scale = loop._Training._rate_scale
loop._Training._rate_scale = lambda *arguments: time.sleep(0.004) or scale(*arguments)
"""
RUNS = {
    "autoencoder": (AUTOENCODER, 1),
    "translator": (TRANSLATOR, 1),
    "exact": ((*TRANSLATOR, "--sync-every", 1), 2),
    "halved": ((*AUTOENCODER, "--exchange-bits", 16, "--batch-factor", 2), 2),
}


@needs_posix
@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("autoencoder", signal.SIGINT),
        ("translator", signal.SIGTERM),
        ("exact", signal.SIGINT),
        ("halved", signal.SIGTERM),
    ],
)
def test_a_signal_saves_and_the_run_ends_with_the_same_bytes(workshop, name, number):
    command, ranks = (*RUNS[name][0], "--epochs", 8), RUNS[name][1]
    succeed(*command, "-o", "whole", ranks=ranks)
    process = start(*command, "-o", "m", ranks=ranks, prelude=SLOWLY)
    await_change("m.checkpoint", process)
    time.sleep(0.03)
    process.send_signal(number)
    status, errors = finish(process)
    assert errors.count("Stopped and saved") == 1 and "Traceback" not in errors
    assert not Path("m").exists() and (ranks > 1 or status == 128 + number)
    assert "going on from" in succeed(*command, "-o", "m", "--resume", ranks=ranks)
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not list(workshop.glob("*m.*"))


@needs_posix
@pytest.mark.parametrize("name", ["translator", "halved"])
def test_kills_at_random_moments_lose_nothing(workshop, name):
    command, ranks = (*RUNS[name][0], "--epochs", 16), RUNS[name][1]
    succeed(*command, "-o", "whole", ranks=ranks)
    draw, resumed = random.Random(0), (*command, "-o", "m", "--resume", "--checkpoint-every", 0)
    for _ in range(8):
        process = start(*resumed, ranks=ranks, prelude=SLOWLY)
        await_change("m.checkpoint", process)
        time.sleep(0.05 * draw.random())
        os.kill(pid_of(draw.randrange(ranks)), signal.SIGKILL)
        assert finish(process)[0] != 0
    succeed(*command, "-o", "m", "--resume", ranks=ranks)
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not list(workshop.glob(".m*.part"))


def test_a_lesser_network_has_a_checkpoint_of_its_own(training, tmp_path, monkeypatch):
    settings = {"dialogue": (training[:400], training[1:401]), **TINY}
    options = {"checkpoint": tmp_path / "c", "resume": True, **settings}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 1, "responder ")
        rae.TreeRAE.train(training[:400], **options)
    assert (
        json.loads(read_model_file(tmp_path / "c.responder").settings["position"])["batches"] == 2
    )
    rae.TreeRAE.train(training[:400], **options).save(tmp_path / "resumed")
    rae.TreeRAE.train(training[:400], **settings).save(tmp_path / "whole")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize("stage", ["", "writer "])
def test_a_semantic_model_goes_on_from_any_stage(workshop, monkeypatch, stage):
    run_command(*SEMANTIC, "-o", "whole")
    with monkeypatch.context() as patch:
        interrupt_at(patch, 3, stage)
        run_command(*SEMANTIC, "-o", "m", status=130)
    assert f"going on from {stage}epoch 1" in run_command(*SEMANTIC, "-o", "m", "--resume").stderr
    assert Path("m").read_bytes() == Path("whole").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda trees: (trees[:100], {"hidden": 20}), "hidden was 16, not 20"),
        (lambda trees: (trees[:100], {"seed": 1, "epochs": 3}), "epochs was 2, not 3; seed was 0"),
        (lambda trees: (trees[1:100] + trees[:1], {}), "the training text differs"),
        (lambda trees: (trees[:100], {"dev": trees[:5]}), "the dev text differs"),
        (
            lambda trees: (trees[:100], {"vectors": rae.WordVectors(["the"], np.ones((1, 8)))}),
            "word vectors differs",
        ),
    ],
)
def test_another_run_is_refused_by_name(training, tmp_path, change, cause):
    rae.TreeRAE.train(training[:100], checkpoint=tmp_path / "c", **TINY)
    trees, options = change(training)
    with pytest.raises(rae.InputError, match=cause):
        rae.TreeRAE.train(trees, checkpoint=tmp_path / "c", resume=True, **TINY | options)


def test_a_checkpoint_is_not_replaced_or_taken_for_a_model_in_silence(tmp_path):
    options = {"checkpoint": tmp_path / "c", "hidden": 8, "epochs": 1}
    rae.RCTM.train(toy_pairs(30), **options)
    with pytest.raises(rae.InputError, match="a checkpoint, not a model"):
        rae.load(tmp_path / "c")
    with pytest.warns(rae.PytreeraeWarning, match="unfinished run"):
        rae.RCTM.train(toy_pairs(30), **options)
    (tmp_path / "c").write_bytes((tmp_path / "c").read_bytes()[:-9])
    with pytest.raises(rae.InputError, match="cut short"):
        rae.RCTM.train(toy_pairs(30), resume=True, **options)


@pytest.mark.parametrize("name", ["v2-autoencoder", "v2-translator", "v3-autoencoder"])
def test_checkpoints_of_every_format_version_still_go_on(tmp_path, name):
    models = STORED
    for path in models.glob(f"{name}.checkpoint*"):
        shutil.copy(path, tmp_path)
    options = {"checkpoint": tmp_path / f"{name}.checkpoint", "resume": True}
    if name.endswith("autoencoder"):
        model = rae.TreeRAE.train(
            synthetic_corpus(40), hidden=6, word_size=4, max_slots=4, batch_size=8, **options
        )
    else:
        model = rae.RCTM.train(
            toy_pairs(40), kind="rctm2", hidden=4, epochs=2, batch_size=8, **options
        )
    recorded = json.loads((models / "recorded_losses.json").read_text())[f"{name}.checkpoint"]
    assert [epoch["loss"] for epoch in model.info()["history"]] == pytest.approx(recorded, rel=1e-3)


@needs_posix
def test_a_full_disk_leaves_the_last_good_files_whole(workshop, monkeypatch):
    with monkeypatch.context() as patch:
        interrupt_at(patch, 5)
        run_command(*AUTOENCODER, "-o", "m", status=130)
    Path("m").write_text("an older model")
    good = Path("m.checkpoint").read_bytes()
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    status, errors = finish(start(*AUTOENCODER, "-o", "m", "--resume", prelude=full))
    assert status == 1 and "training goes on" in errors and "Error: m: cannot be written" in errors
    assert Path("m.checkpoint").read_bytes() == good and Path("m").read_text() == "an older model"
    assert not list(workshop.glob(".*"))


@pytest.mark.parametrize("every", [0, 300])
def test_a_loss_that_is_not_finite_spares_the_checkpoint(workshop, monkeypatch, every):
    with monkeypatch.context() as patch:
        patch.setattr(loop._Training, "_rate_scale", lambda _, step: 1.0 if step < 50 else np.nan)
        result = run_command(*AUTOENCODER, "-o", "m", "--checkpoint-every", every, status=1)
    assert "not finite" in result.stderr
    run_command(*AUTOENCODER, "-o", "m", "--resume")
    run_command(*AUTOENCODER, "-o", "whole")
    assert Path("m").read_bytes() == Path("whole").read_bytes()


def test_a_path_that_cannot_be_written_is_refused_before_training(training, tmp_path, capsys):
    with pytest.raises(rae.Error, match="cannot be written"):
        rae.TreeRAE.train(training, checkpoint=tmp_path / "absent/c", progress=True)
    assert "epoch" not in capsys.readouterr().err


def test_early_stopping_keeps_the_best_epoch_even_across_a_break(tmp_path, monkeypatch):
    pairs, dev = toy_pairs(60), toy_pairs(60, seed=1)
    dev[::3] = [
        (source, target) for (source, _), (_, target) in zip(dev[::3], dev[1::3], strict=True)
    ]  # so that dev turns worse
    options = {
        "dev": dev,
        "hidden": 32,
        "epochs": 60,
        "min_count": 1,
        "patience": 3,
        "batch_size": 4,
    }
    model = rae.RCTM.train(pairs, **options)
    figures = [epoch["dev_perplexity"] for epoch in model.info()["history"]]
    assert len(figures) == np.argmin(figures) + 4 < 60
    assert model.perplexity(dev).perplexity == pytest.approx(min(figures))

    options |= {"checkpoint": tmp_path / "c", "resume": True}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 15 * len(figures) - 5)
        rae.RCTM.train(pairs, **options)
    assert rae.RCTM.train(pairs, **options).score(dev) == model.score(dev)
    with pytest.raises(rae.UsageError, match="needs a dev set"):
        rae.RCTM.train(pairs, patience=2)


def test_an_autoencoder_goes_on_with_new_words(model, model_path, unseen, tmp_path):
    new = [rae.Tree(["Zeppelin", "waited"], [2, 0], ["nsubj", "root"])] * 50
    rae.write_conllu(new, tmp_path / "new")
    run_command(
        "train", tmp_path / "new", "--init", model_path, "-o", tmp_path / "m", "--epochs", 1
    )
    further = rae.load(tmp_path / "m")
    assert set(further.vocabulary) == {*model.vocabulary, "zeppelin"}
    trees = unseen[:20] + new[:1]
    assert further.decode(further.encode(trees)) == [tree.text for tree in trees]
    with pytest.raises(rae.UsageError, match="hidden cannot change"):
        rae.TreeRAE.train(new, init=model, hidden=9)


def test_a_translator_goes_on_with_new_text(translator):
    backwards = [(source, " ".join(target.split()[::-1])) for source, target in toy_pairs(600)]
    before = translator.score(backwards)
    further = rae.RCTM.train(backwards[50:], init=translator, epochs=3)
    assert (
        further.perplexity(backwards[:50]).perplexity
        < translator.perplexity(backwards[:50]).perplexity / 2
    )
    assert translator.score(backwards) == before


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        (
            "4:memory:/\n3:cpu,cpuacct:/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 1024),
    ],
)
def test_a_cgroups_quota_limits_the_threads(tmp_path, groups, files, cores):
    for name, content in (files | {"groups": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert core_quota(tmp_path / "groups", tmp_path) == cores
