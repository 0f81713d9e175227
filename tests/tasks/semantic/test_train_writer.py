"""`train-writer`, with a tiny teacher and a tiny T5."""

from pathlib import Path

import numpy as np
import pytest
from launching import succeed
from support import run_command
from tiny_encoders import save_encoder
from tiny_t5 import save_t5

import pytreerae as rae
from pytreerae.api.saved import file_of
from pytreerae.api.tree_rae import engine_of
from pytreerae.errors import UsageError
from pytreerae.models.t5.decoder import PromptedDecoder
from pytreerae.models.t5.prompts import Prompt

# The tiny teacher reads only 40 tokens.
pytestmark = pytest.mark.filterwarnings("ignore:.* longer than the model's")
QUICK = ["--examples", 40, "--batch-size", 8, "--set", "rank=2", "-q"]


@pytest.fixture(scope="module")
def folder(training, native_path, tmp_path_factory):
    """It has `model`, which had a teacher, `t5` and `text`."""
    folder = tmp_path_factory.mktemp("writer")
    save_encoder(folder / "teacher")
    save_t5(folder / "t5")
    (folder / "text").write_text("".join(f"{tree.text}\n" for tree in training[:60]))
    sizes = {"view_size": 16, "state_size": 16, "residual_size": 16}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTREERAE_CACHE", str(folder / "cache"))
        model = rae.TreeRAE.train(
            training[:200],
            preset="semantic",
            teacher=folder / "teacher",
            parser=native_path,
            epochs=1,
            paraphraser=False,
            **sizes,
        )
    model.save(folder / "model")
    return folder


def arguments(folder, output):
    inputs = [folder / "model", folder / "text"]
    return ["train-writer", *inputs, "--base", folder / "t5", "-o", output, *QUICK]


def test_the_command_adds_a_writer_and_two_ranks_train_the_same(folder, training, workshop):
    run_command(*arguments(folder, "alone"))
    assert not list(workshop.glob("alone.*"))
    before = rae.load(folder / "model")
    after = rae.load("alone")
    assert np.array_equal(after.encode(training[:3]), before.encode(training[:3]))
    assert engine_of(before).writer is None
    assert engine_of(after).writer is not None
    alone = file_of(after).needed_part("adapter")
    vector = after.encode(training[:1], part="dense")[0]
    assert PromptedDecoder(alone).write([Prompt(vector, ["cat"], [1], "exact")])[0]

    succeed(*arguments(folder, "shared"), ranks=2)
    shared = file_of(rae.load("shared")).needed_part("adapter")
    assert shared.settings["training"]["history"][0]["loss"] == pytest.approx(
        alone.settings["training"]["history"][0]["loss"], rel=0.01
    )
    assert shared.tensors["marks_scales"] == pytest.approx(alone.tensors["marks_scales"], rel=0.2)


def test_it_learns_from_no_private_or_unspellable_line(folder):
    lines = ["", "Write to ann@example.com", "my card is 4111 1111 1111 1111", "a \u4e2d cat"]
    with pytest.raises(UsageError, match="no sentences to train on"):
        rae.load(folder / "model").train_writer(lines, base=folder / "t5")


def test_a_model_with_no_teacher_is_refused(model):
    with pytest.raises(UsageError, match="teacher"):
        model.train_writer(["a cat"], base=Path("absent"))
