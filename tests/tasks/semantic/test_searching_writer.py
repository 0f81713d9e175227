"""The writer of a distilled model, with a decoder that says what each test tells it to."""

import json
import re
import zlib

import numpy as np
import pytest
from support import command_lines, run_command
from tiny_encoders import save_encoder

import pytreerae as rae
from pytreerae.api.saved import file_of
from pytreerae.formats import packaged_models
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.t5 import decoder
from pytreerae.models.t5.decoder import Candidate
from pytreerae.tasks.semantic import bridge_files
from pytreerae.tasks.semantic.writing import writer
from pytreerae.tasks.semantic.writing.edits import neighbours

LINE = "The poet sold a map."
SWAPPED = "The map sold a poet."
OTHER = "The nurse found a red drum."


def toy_encoder(size):
    """A sum of random rows for the words, and fainter ones for their pairs."""

    def row(key):
        return np.random.default_rng(zlib.crc32(key.encode())).standard_normal(size)

    def encode(texts):
        vectors = np.zeros((len(texts), size))
        for vector, text in zip(vectors, texts, strict=True):
            words = re.findall(r"\w+|\S", text.lower())
            for before, word in zip(["", *words], words, strict=False):
                vector += row(word) + 0.25 * row(f"{before} {word}")
        return vectors

    return encode


class Script:
    """Stands in for T5. It gives `texts` for every prompt, the first as the most fluent."""

    def __init__(self):
        self.texts = []
        self.nonsense = []
        self.prompts = []
        self.error = None

    def write(self, prompts, width, rules=None):
        if prompts and self.error:
            raise self.error
        self.prompts += prompts
        said = [Candidate(text, -5.0 - rank / 10, 5, 0.0) for rank, text in enumerate(self.texts)]
        return [said[:width] for _ in prompts]

    def score_unprompted(self, groups):
        return [np.array([-100.0 * (text in self.nonsense) for text in texts]) for texts in groups]


@pytest.fixture(scope="module")
def taught_file(training, native_path):
    settings = {"preset": "semantic", "epochs": 2, "paraphraser": False}
    settings |= {"view_size": 16, "state_size": 16}
    model = rae.TreeRAE.train(
        training[:800], teacher=toy_encoder(64), parser=native_path, residual_size=16, **settings
    )
    file = file_of(model)
    file.put_part(writer.ADAPTER, ModelFile(writer.ADAPTER))
    return file


@pytest.fixture
def script(monkeypatch):
    script = Script()
    monkeypatch.setattr(decoder, "PromptedDecoder", lambda _: script)
    return script


@pytest.fixture
def taught(taught_file, script):
    return rae.TreeRAE(taught_file)


def test_the_decoder_is_told_a_lines_very_pieces_and_the_roles_decide(taught, script):
    script.texts = [SWAPPED, LINE]
    (written,) = taught.decode(taught.encode([LINE], part="meaning"))
    assert (written, written.method) == (LINE, "fluent")
    assert written.distance < 0.01
    (prompt,) = script.prompts  # it was reached, so there was no second round
    assert (prompt.kind, prompt.negated) == ("exact", False)
    assert set(prompt.pieces) - {"."} == {"a", "map", "poet", "sold", "the"}


def test_edits_are_kept_only_where_they_reach_the_vector(taught, script):
    script.texts = ["The poet sold map a."]
    vectors = taught.encode([LINE, "The poet sold a map to the nurse."], part="meaning")
    assert taught.decode(vectors[0]) == [LINE]
    assert taught.decode(vectors[0], rounds=1) == script.texts
    script.texts = [OTHER]
    assert taught.decode(vectors[1]) == [OTHER]


def test_each_kind_of_point_gets_its_kind_of_prompt(taught, script, unseen):
    script.texts = [LINE]
    vectors = taught.encode([LINE, OTHER, *unseen[:30]], part="meaning")
    taught.decode([vectors[0] + vectors[1], vectors.mean(axis=0)])
    taught.decode(taught.encode([LINE], part="dense"))
    assert script.prompts[0].kind in ("between", "centre")
    assert [prompt.kind for prompt in script.prompts[1:]] == ["centre", "rough"]


def test_a_blend_gets_no_secret_no_fragment_and_no_sentence_twice(taught, script):
    script.texts = ["Call 555 123 4567.", "?!", 'He said "no.', LINE, LINE.lower(), OTHER]
    blend = taught.encode([LINE, OTHER]).mean(axis=0)
    (written,) = taught.decode(blend, n=4)
    assert sorted(map(str.lower, written)) == sorted([LINE.lower(), OTHER.lower()])
    script.texts = ["?!"]
    with pytest.warns(rae.PytreeraeWarning, match="the writer found none"):
        assert taught.decode(blend) == [""]


def test_a_blend_gets_the_sentence_that_makes_sense(taught, script):
    script.texts = [LINE, OTHER]
    blend = taught.encode([LINE, OTHER]).mean(axis=0)
    for nonsense, sense in ((LINE, OTHER), (OTHER, LINE)):
        script.nonsense = [nonsense]
        assert taught.decode(blend) == [sense]


def test_a_bridge_learns_an_encoder_and_corrects_its_reading(taught, script, training):
    encode = toy_encoder(80)
    bridge = rae.Bridge.train(taught, training[:800], encoder=encode, epochs=1, hidden=8)
    script.texts = ["The poet sold a drum."]
    assert bridge.write(encode([LINE]), encoder=encode, rounds=1) == script.texts
    assert {"poet", "sold", "map"} <= set(script.prompts[0].pieces)
    script.texts = ["The poet sold map."]
    assert bridge.write([*encode([LINE]), np.zeros(80)], encoder=encode) == [LINE, ""]


def test_a_bridge_opens_its_named_encoder_again(taught, script, training, tmp_path):
    save_encoder(tmp_path / "encoder")
    taught.save(tmp_path / "model")
    (tmp_path / "text").write_text("".join(f"{tree.text}\n" for tree in training[:100]))
    paths = [tmp_path / "model", tmp_path / "text", "-o", tmp_path / "bridge"]
    assert "either" in run_command("bridge", "train", *paths, status=2).output
    options = ["--encoder", tmp_path / "encoder", "--epochs", 1, "--hidden", 8]
    run_command("bridge", "train", *paths, *options)
    np.save(tmp_path / "v.npy", rae.load(tmp_path / "encoder").encode([LINE]))
    script.texts = [OTHER, LINE]
    assert command_lines("bridge", "write", tmp_path / "bridge", tmp_path / "v.npy") == [LINE]

    save_encoder(tmp_path / "changed", seed=1)
    (tmp_path / "encoder").rename(tmp_path / "old")
    (tmp_path / "changed").rename(tmp_path / "encoder")
    with pytest.raises(rae.UsageError, match="no longer the encoder"):
        rae.load(tmp_path / "bridge").write(np.load(tmp_path / "v.npy"))


def test_topic_names_differ_and_need_no_network(taught, script, unseen):
    texts = [tree.text for tree in unseen[:80]]
    script.texts = [texts[0], "The zebra sold a map."]
    names = [topic.sentence for topic in taught.topics(texts, 5)]
    assert len(set(names)) == 5
    assert set(names) <= set(texts)

    script.error = rae.InputError("base", None, "there is no network")
    with pytest.warns(rae.PytreeraeWarning, match="no network"):
        assert {topic.sentence.method for topic in taught.topics(texts, 5)} == {"member"}
    assert taught.decode(taught.encode(texts)) == texts
    with pytest.raises(rae.InputError, match="no network"):
        taught.decode(taught.encode(texts, part="meaning"))


def test_rounds_are_refused_where_they_mean_nothing(taught, semantic):
    with pytest.raises(rae.UsageError, match="does not write in rounds"):
        semantic.decode(semantic.encode([LINE]), rounds=2)
    with pytest.raises(rae.UsageError, match="at least 1"):
        taught.decode(taught.encode([LINE]), rounds=0)


def test_edits_keep_the_capital_and_the_stop_in_place():
    edited = neighbours("Today I left.", ["early", "##s"], are_sure=False, cost=len)
    assert {"I left today.", "Today I left early.", "Today I lefts.", "I left."} <= set(edited)
    assert "We, left sadly." in neighbours("We left, sadly.", [], are_sure=True, cost=len)


def test_an_audit_scores_the_writer_beside_a_look_up(taught, script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [LINE, "The poet sold a drum.", ""]
    taught.save("model")
    (tmp_path / "text").write_text("\n".join(lines) + "\n")
    np.save("v.npy", taught.encode(lines, part="meaning"))
    script.texts = [LINE]
    (record,) = command_lines("audit", "model", "v.npy", "text", "--json", "--rounds", 1)
    result = json.loads(record)
    assert (result["lines"], result["words"], result["exact"]) == (2, 0.9, 0.5)
    assert (result["look_up"]["words"], result["look_up"]["exact"]) == (0.8, 0)
    assert [example["row"] for example in result["examples"]] == [0, 1]
    assert "lower bound" in command_lines("audit", "model", "v.npy", "text")[-1]

    (tmp_path / "text").write_text(LINE)
    assert "3 vectors, but 1" in run_command("audit", "model", "v.npy", "text", status=1).output
    np.save("v.npy", np.ones((1, 77), np.float32))
    for command in (["audit", "model", "v.npy", "text"], ["decode", "model", "v.npy"]):
        assert "not of 77; to read another" in run_command(*command, status=1).output


def test_a_bridge_names_the_packaged_model_and_needs_that_very_one(
    taught, taught_file, semantic, training, tmp_path, monkeypatch
):
    (tmp_path / packaged_models.DIGEST).write_text(digest_of(taught_file.tensors))
    monkeypatch.setattr(packaged_models, "packaged_folder", lambda _: tmp_path)
    monkeypatch.setattr(bridge_files, "packaged_file", lambda _: taught_file)
    bridge = rae.Bridge.train(taught, training[:50], encoder=toy_encoder(8), epochs=1, hidden=8)
    assert not any(name.startswith(taught_file.kind) for name in file_of(bridge).tensors)
    bridge.save(tmp_path / "bridge")
    assert np.array_equal(rae.load(tmp_path / "bridge").model.encode([LINE]), taught.encode([LINE]))
    monkeypatch.setattr(bridge_files, "packaged_file", lambda _: file_of(semantic))
    with pytest.raises(rae.InputError, match="another release"):
        rae.load(tmp_path / "bridge")
