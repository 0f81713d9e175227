import copy
import json
import os
import pickle
import shutil

import numpy as np
import pytest
import safetensors.numpy
from support import STORED
from targets import load_and_use

import pytreerae as rae
from pytreerae.formats import model_file
from pytreerae.text.synthetic import synthetic_corpus

RECORDED = json.loads((STORED / "recorded.json").read_text())
RECORDED_SCORES = json.loads((STORED / "recorded_scores.json").read_text())
RECORDED_SEMANTIC = json.loads((STORED / "recorded_semantic.json").read_text(encoding="utf-8"))
RECORDED_TOOLS = json.loads((STORED / "recorded_tools.json").read_text())


@pytest.mark.filterwarnings("ignore:.*did not decode exactly")
@pytest.mark.parametrize("name", RECORDED)
def test_files_of_every_format_version_still_open(name):
    model = rae.load(STORED / name)
    trees = rae.read_conllu(STORED / "trees.conllu")
    expected = RECORDED[name]
    np.testing.assert_allclose(model.encode(trees), expected["vectors"], atol=1e-4)
    assert [s.tokens for s in model.reconstruct(trees, copy=False)] == expected["tokens"]
    assert model.info()["format_version"] == expected["format_version"]
    assert all(model.paraphrase(trees, n=3, method="random-tree"))
    if "responses" in expected:
        found = max(model.paraphrase(synthetic_corpus(5)))
        assert found and {"fluency", "rescorer"} <= found[0].scores.keys()
        responses = model.score_responses(trees, trees)
        assert responses == pytest.approx(expected["responses"], abs=1e-3)
    else:
        assert model.paraphrase(trees) == model.paraphrase(trees, method="random-tree")


@pytest.mark.filterwarnings("ignore:the model has no label")
@pytest.mark.parametrize("name", RECORDED_SCORES)
def test_translation_models_of_every_format_version_still_open(name):
    scores = rae.load(STORED / name).score([("s1 s2 s3", "t2 t1 t3", "a"), ("s4", "strange t5")])
    assert [s.log_probability for s in scores] == pytest.approx(RECORDED_SCORES[name], abs=1e-3)


@pytest.mark.parametrize("name", RECORDED_TOOLS)
def test_classifiers_of_every_format_version_still_open(name):
    model, (rows, expected) = rae.load(STORED / name), RECORDED_TOOLS[name]
    found = model.encode(rows) if "encoder" in name else model.probabilities(rows)
    np.testing.assert_allclose(found[:, :8], expected, atol=1e-4)


def test_a_stored_semantic_model_and_its_stored_vectors_still_open():
    bridge, recorded = rae.load(STORED / "v2-bridge.safetensors"), RECORDED_SEMANTIC
    model, vectors = bridge.model, np.load(STORED / "v2-semantic.npy")
    assert model.decode(vectors, method="exact") == recorded["lines"]
    # The tokenizer has since learned to cut "€5", so that line is encoded from its stored tree.
    first, _, last = recorded["lines"]
    sentences = [first, model.decode(vectors[1])[0].tree, last]
    np.testing.assert_allclose(model.encode(sentences), vectors, atol=1e-3)
    assert bridge.search(recorded["lines"][0], np.eye(4)).scores == pytest.approx(
        recorded["scores"], abs=1e-3
    )
    assert all(bridge.write(np.eye(4))) and all(model.respond(recorded["lines"]))
    assert model._engine.paraphraser.known.critic and any(model.paraphrase(synthetic_corpus(5)))


def test_the_current_format_version_has_a_file():
    versions = {model_file.read_model_file(STORED / name).version for name in RECORDED_SCORES}
    assert model_file.FORMAT_VERSION in versions


def test_a_saved_model_is_the_same_model(model, model_path, unseen, tmp_path):
    loaded = rae.load(model_path)
    assert loaded.info() == model.info()
    np.testing.assert_array_equal(loaded.encode(unseen), model.encode(unseen))
    assert loaded.paraphrase(unseen[:5]) == model.paraphrase(unseen[:5])
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_path.read_bytes()
    assert not loaded._engine.coder.network.values["W_sib"].flags.writeable


def test_a_model_can_be_saved_over_the_file_that_it_came_from(model, unseen, tmp_path):
    model.save(tmp_path / "m")
    loaded = rae.load(tmp_path / "m")
    loaded.save(tmp_path / "m")
    for same in (loaded, rae.load(tmp_path / "m")):
        np.testing.assert_array_equal(same.encode(unseen), model.encode(unseen))


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_model_file_has_the_usual_permissions(model_path, tmp_path):
    (tmp_path / "plain").touch()
    assert model_path.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_other_files_are_refused_by_name(model_path, tmp_path):
    (tmp_path / "cut").write_bytes(model_path.read_bytes()[:-100])
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("Rain fell on the harbour.")
    safetensors.numpy.save_file({"x": np.ones(2)}, tmp_path / "foreign")
    for name, cause in [
        *((name, "cut short") for name in ("cut", "empty", "text")),
        ("foreign", "not a pytreerae model"),
        ("absent", "No such file"),
    ]:
        with pytest.raises(rae.InputError, match=f"{name}: .*{cause}"):
            rae.load(tmp_path / name)


def test_a_newer_file_asks_for_an_upgrade(paper_model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        paper_model.save(tmp_path / "newer")
    with pytest.raises(rae.InputError, match=r"version 99.*upgrade"):
        rae.load(tmp_path / "newer")


def with_cycles(file):
    """Each word but the root becomes its own head."""
    heads, offsets = file.tensors["bank.heads"], file.tensors["bank.offsets"]
    numbers = np.arange(len(heads)) + 1 - np.repeat(offsets[:-1], np.diff(offsets))
    return np.where(heads > 0, numbers, 0).astype(np.uint16)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.tensors.pop("W_r.places"),
        lambda file: file.tensors.update({"W_r.places": 0 * file.tensors["W_r.places"]}),
        lambda file: file.tensors.update(L=file.tensors["L"][1:]),
        lambda file: file.tensors.update({"slots.table": file.tensors["slots.table"] + 500}),
        lambda file: file.tensors.update({"bank.relations": file.tensors["bank.relations"] + 500}),
        lambda file: file.tensors.update({"bank.heads": file.tensors["bank.heads"] + 500}),
        lambda file: file.tensors.update({"vocabulary.forms": np.ones(3, np.uint8)}),
        lambda file: file.settings["config"].update(hidden="many"),
        lambda file: file.tensors.pop("paraphraser/fluency/shares.3"),
        lambda file: file.tensors.update(
            {"paraphraser/tags.words": file.tensors["paraphraser/tags.words"] + 9999}
        ),
        lambda file: file.settings["paraphraser"].pop("fluency"),
        lambda file: file.settings["relations"].__setitem__(0, []),
        lambda file: file.settings.clear(),
        lambda file: file.put_strings("bank.tags.names", ["x"] * 999),
        lambda file: file.put_strings("paraphraser/tags.names", ["x"] * 999),
        lambda file: file.tensors.update({"bank.heads": with_cycles(file)}),
    ],
)
def test_a_damaged_model_is_refused(model_path, tmp_path, damage):
    file = model_file.read_model_file(model_path)
    damage(file)
    model_file.write_model_file(file, tmp_path / "damaged")
    with pytest.raises(rae.InputError, match="damaged: the model file is damaged"):
        rae.load(tmp_path / "damaged")


def test_one_changed_bit_is_refused(model_path, tmp_path):
    content = bytearray(model_path.read_bytes())
    for place in (content.index(b'seed\\": 0') + 8, len(content) // 2, -1):
        content[place] ^= 1
        (tmp_path / f"at{place}").write_bytes(content)
        content[place] ^= 1
        with pytest.raises(rae.InputError, match="damaged: its checksum is wrong"):
            rae.load(tmp_path / f"at{place}")


def overwrite(name, value):
    return lambda file: file.tensors.update({name: np.full_like(file.tensors[name], value)})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("v1-default", overwrite("W_v", np.nan)),
        ("v1-rctm2", lambda file: file.settings["lengths"].update(intercept=None)),
        ("v1-rctm2", lambda file: file.settings["lengths"].update(slope=2**70)),
        ("v1-attention", lambda file: file.settings["lengths"].update(intercept=2**31)),
        ("v1-kn", lambda file: file.tensors.update({"target.pieces": np.ones(9, np.uint8)})),
    ],
)
def test_damage_that_no_checksum_covers_is_still_an_error(tmp_path, name, damage):
    file = model_file.read_model_file(STORED / f"{name}.safetensors")
    damage(file)
    model_file.write_model_file(file, tmp_path / "m")
    with pytest.raises(rae.Error, match="damaged"):
        load_and_use(tmp_path / "m")


def small_file(value, size=5000):
    return model_file.ModelFile("k", {"p": {}}, {"p/w": np.full(size, value, np.float32)})


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a model is read, not mapped")
@pytest.mark.parametrize("size", [5000, 10, 9000])
def test_a_file_that_is_copied_over_a_loaded_one_is_noticed(tmp_path, size):
    model_file.write_model_file(small_file(1), path := tmp_path / "m")
    model_file.write_model_file(small_file(2, size), tmp_path / "other")
    os.utime(path, (0, 0))
    file = model_file.read_model_file(path)
    copies = [copy.deepcopy(file), pickle.loads(pickle.dumps(file))]
    shutil.copyfile(tmp_path / "other", path)
    for use in (
        file.check_unchanged,
        file.part("p").check_unchanged,
        lambda: pickle.dumps(file),
        lambda: model_file.write_model_file(file, tmp_path / "saved"),
    ):
        with pytest.raises(rae.Error, match="m: the file was written over"):
            use()
    for duplicate in copies:
        duplicate.check_unchanged()
        assert (duplicate.tensors["p/w"] == 1).all()


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a model is read, not mapped")
def test_a_change_to_a_loaded_file_that_has_no_checksum_is_noticed(tmp_path):
    path = shutil.copy(STORED / "v1-kn.safetensors", tmp_path / "m")
    os.utime(path, (0, 0))
    file = model_file.read_model_file(path)
    with path.open("r+b") as stream:
        stream.seek(-1, os.SEEK_END)
        stream.write(b"?")
    with pytest.raises(rae.Error, match="m: the file was written over"):
        file.check_unchanged()


def test_a_loaded_file_may_be_touched_saved_over_and_removed(tmp_path):
    model_file.write_model_file(small_file(1), path := tmp_path / "m")
    file = model_file.read_model_file(path)
    for change in (
        lambda: os.utime(path, (0, 0)),
        lambda: model_file.write_model_file(small_file(2), path),
        path.unlink,
    ):
        change()
        file.check_unchanged()
        assert (file.tensors["p/w"] == 1).all()
