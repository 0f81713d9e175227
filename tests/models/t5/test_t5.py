"""T5, its adapter, and the search that writes with them."""

import dataclasses
import itertools
import math
import re
import shutil

import numpy as np
import pytest
from reference.t5_scores import score_prompted, score_texts
from tiny_t5 import plain_log_probability, save_t5

from pytreerae.arrays import unit_rows
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.t5 import adapter as adapter_module
from pytreerae.models.t5 import decoder as decoder_module
from pytreerae.models.t5 import gaps
from pytreerae.models.t5.adapter import (
    AdapterConfig,
    adapter_specs,
    merged_network,
    stored_adapter,
    trainable_network,
)
from pytreerae.models.t5.base import Base
from pytreerae.models.t5.decoder import PromptedDecoder
from pytreerae.models.t5.examples import Corpus, make_examples
from pytreerae.models.t5.network import Network
from pytreerae.models.t5.prompts import KINDS, Prompt
from pytreerae.models.t5.rules import Referee, Rules
from pytreerae.models.t5.search import largest_columns
from pytreerae.models.t5.train import Example, Spelled, adapter_objective, train_adapter
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.threads import use_threads
from pytreerae.training.learner import Learner
from pytreerae.training.run import Run

VECTOR = unit_rows(np.arange(6.0))
SOURCES = ["the cat sees a big dog, not two", "bird", ""]
TARGETS = ["a dog bites the small bird in London.", "", "the cat"]


def prompt_of(pieces, kind="exact"):
    return Prompt(VECTOR, pieces.split(), [1.0] * len(pieces.split()), kind)


EXAMPLES = [
    Example(prompt_of(f"{noun} the {verb}"), f"the {noun} {verb}")
    for noun, verb in itertools.product(["cat", "dog", "bird"], ["bites", "sees"])
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("t5")


@pytest.fixture(scope="module")
def tensors(folder):
    return save_t5(folder)


@pytest.fixture(scope="module")
def adapter(folder, tensors, tmp_path_factory):
    config = AdapterConfig(rank=4, epochs=60, batch_size=6, learning_rate=0.05)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTREERAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        base = Base.open(folder)
    return train_adapter(EXAMPLES, base=base, base_name=str(folder), config=config, run=Run())


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.02)])
def test_it_scores_as_its_plain_twin_does(folder, tensors, precision, tolerance):
    base = Base.open(folder, precision)
    expected = [
        plain_log_probability(tensors, base.spelling.of_text(source), base.spelling.of_text(target))
        for source, target in zip(SOURCES, TARGETS, strict=True)
    ]
    assert score_texts(Network(base), SOURCES, TARGETS) == pytest.approx(expected, rel=tolerance)


def test_fillings_that_share_steps_score_as_the_plain_twin_does(folder, tensors, monkeypatch):
    monkeypatch.setattr(gaps, "TEXTS_AT_ONCE", 5)
    base = Base.open(folder, "float32")
    asked = [
        ("the cat sees", " dog", ["big", "the big", "the small", "big", "birds"]),
        ("", " bites", ["London"]),
        ("two", " not", ["small dog bites", "small"]),
    ]
    found = gaps.score_fillings(Network(base), asked)

    def tokens(text):
        return base.spelling.of_text(text)[:-1]

    opening, closing = tokens("<extra_id_0>"), tokens("<extra_id_1>")
    for (before, after, fillings), scores in zip(asked, found, strict=True):
        source = [*tokens(before), *opening, *base.spelling.of_text(after)]
        targets = [[*opening, *tokens(filling), *closing] for filling in fillings]
        expected = [plain_log_probability(tensors, source, target) for target in targets]
        assert scores == pytest.approx(expected, rel=1e-4)


def random_adapter(base):
    specs = adapter_specs(base, AdapterConfig(rank=3), len(VECTOR))
    random = np.random.default_rng(0)
    values = {name: random.normal(0, 0.2, spec.shape).astype("f") for name, spec in specs.items()}
    return specs, values


def loss_of(adapted, base):
    objective = adapter_objective(adapted, Spelled.of(EXAMPLES, base.spelling))
    return objective.loss(Tape(Workspace()), np.arange(3))


def test_the_adapter_gets_its_gradient(folder, tensors, monkeypatch):
    monkeypatch.setattr(adapter_module, "_BLOCK", 48)
    base = Base.open(folder, "float32")
    specs, values = random_adapter(base)
    adapted = trainable_network(base, Parameters(specs, values))
    learner = Learner(adapter_objective(adapted, Spelled.of(EXAMPLES, base.spelling)))
    learner.backpropagate(learner.load(np.arange(3)))

    def loss_at(changed):
        return loss_of(trainable_network(base, Parameters(specs, values | changed)), base)

    # The first layers' gradients have passed through all the others.
    for name in (name for name in values if not name.startswith(("encoder.1", "decoder.1"))):
        gradient = learner.gradients.read(learner.parameters[name])
        step = 0.01 * gradient / np.linalg.norm(gradient) / max(1, specs[name].scale)
        rise = loss_at({name: values[name] + step}) - loss_at({name: values[name] - step})
        assert rise / 2 == pytest.approx(np.sum(gradient * step), rel=0.03, abs=1e-5), name


def test_merging_a_stored_adapter_keeps_what_it_computes(folder, tensors):
    base = Base.open(folder, "float32")
    specs, values = random_adapter(base)
    settings = {"config": dataclasses.asdict(AdapterConfig(rank=3)), "vector_size": len(VECTOR)}
    sources = Spelled.of(EXAMPLES[:1], base.spelling).sources

    def logits_of(adapted):
        tape = Tape(Workspace())
        memory = adapted.encode(tape, sources)
        return adapted.network.decode(tape, memory, np.arange(9), np.int32([0, 9])).unpadded

    merged = logits_of(merged_network(base, stored_adapter(specs, values, settings)))
    apart = logits_of(trainable_network(base, Parameters(specs, values)))
    halved = {name: value / 2 if name.endswith(".b") else value for name, value in values.items()}
    weaker = logits_of(trainable_network(base, Parameters(specs, halved)))
    assert np.linalg.norm(merged - apart) < 0.2 * np.linalg.norm(weaker - apart)


def test_a_trained_adapter_writes_its_examples_and_scores_them_as_the_search_did(adapter):
    decoder = PromptedDecoder(adapter)
    prompts = [example.prompt for example in EXAMPLES]
    found = [candidates[0] for candidates in decoder.write(prompts, width=4)]
    assert [best.text for best in found] == [example.text for example in EXAMPLES]
    scores, lengths = score_prompted(decoder, prompts, [best.text for best in found])
    assert scores == pytest.approx([best.log_probability for best in found], abs=0.05)
    assert lengths.tolist() == [best.tokens for best in found]
    assert [best.penalty for best in found] == [0] * len(found)


def test_what_is_written_for_a_prompt_does_not_depend_on_the_others(adapter, monkeypatch):
    decoder = PromptedDecoder(adapter)
    prompts = [prompt_of("big cat the not sees", "rough"), prompt_of("", "centre")]
    prompts += [prompt_of("dog \u4e2d ##s \ud800", "between")]
    together = decoder.write(prompts, width=3)
    monkeypatch.setattr(decoder_module, "_KEPT_AT_ONCE", 1)
    with use_threads(2):
        assert decoder.write(prompts, width=3) == together
    assert all(together)
    assert decoder.write([]) == []


def test_unprompted_texts_that_share_steps_score_as_they_do_alone(adapter):
    decoder = PromptedDecoder(adapter)
    texts = [example.text for example in EXAMPLES]
    blank = prompt_of("")._replace(vector=np.zeros(len(VECTOR), np.float32), kind="centre")
    alone, _ = score_prompted(decoder, [blank] * len(texts), texts)
    together = decoder.score_unprompted([texts[:-1], texts[-1:]])
    assert np.concatenate(together) == pytest.approx(alone, abs=0.05)


def test_the_search_keeps_to_the_rules(adapter):
    strict = Rules(stray=math.inf, excess=math.inf)
    found = PromptedDecoder(adapter).write([prompt_of("cat sees")], width=16, rules=strict)[0]
    assert found
    for candidate in found:
        words = re.findall(r"\w+", candidate.text.lower())
        assert set(words) <= {"cat", "sees"} and len(set(words)) == len(words)


@pytest.mark.parametrize(
    ("pieces", "tokens", "cost"),
    [
        ("the cafe ##s", "_The _Caf \u00e9 s", 0),
        ("do n ' t", "_don \u2019 t", 0),
        ("the cat", "_the _big _cat", 1),
        ("the horse", "_the _horse _of _horse", 1 + 10),
        ("the cat", "_the _cat _in _the _hat", 1 + 1 + 1),
        ("the big cat", "_the _cat", 100),
        ("cat .", "_cat ?", 2000),
        ("cat", "_cat ?", 0),
        ("very very big", "_very _very _big", 0),
        ("very big", "_very _very _big", math.inf),
        ("the cat", "_the _cat _and _the _cat", math.inf),
        ("19 ##84", "_198 4", 0),
        ("1 2", "_12", math.inf),
        ("dog ##ma", "_ma _dog", 1 + 100),
        ("cats", "_3 _cats", math.inf),
        ("cats", "_three _cats", math.inf),
        ("cat", ".", math.inf),
        ("cat", "_cat . _ .", math.inf),
    ],
)
def test_what_the_rules_charge(pieces, tokens, cost):
    referee = Referee(prompt_of(pieces), Rules(stray=1, excess=10, missing=100, punctuation=1000))
    progress = referee.start
    for token in tokens.replace("_", "\u2581").split():
        progress, so_far = referee.advance(progress, token)
        assert so_far <= cost
    assert referee.finish(progress) == cost


@pytest.mark.parametrize("width", [5, 200, 1000, 1024])
def test_the_largest_columns_are_found(width):
    scores = np.random.default_rng(0).standard_normal((50, width), np.float32)
    expected = np.sort(np.argsort(-scores, axis=1)[:, :6], axis=1)
    assert np.sort(largest_columns(scores, 6), axis=1).tolist() == expected.tolist()


def test_a_piece_takes_its_likeliest_case(folder, tensors):
    spelling = Base.open(folder).spelling
    spelled = [spelling.text(spelling.of_piece(piece)) for piece in ("london", "cat", "\u4e2d")]
    assert spelled == ["London", "cat", ""]
    assert spelling.can_spell("a cat") and not spelling.can_spell("a \u4e2d")


def test_examples_are_of_every_kind_and_hold_no_unread_number():
    texts = [f"The {noun} saw {thing}." for noun in "abcdef" for thing in ("7", "it", "no one")]
    pieces = [text.lower().replace(".", " .").split() for text in texts]
    vectors = unit_rows(np.random.default_rng(0).standard_normal((len(texts), 6)))

    def read(rows):
        return [(["the", "saw"], [0.9, 0.4])] * len(rows)

    examples = make_examples(Corpus(texts, vectors, pieces), read, count=40, seed=0)
    assert {prompt.kind for prompt, _ in examples} == set(KINDS)
    for prompt, text in examples:
        assert prompt.negated in (None, "no one" in text)
        assert np.linalg.norm(prompt.vector) == pytest.approx(1)
        assert prompt.kind == "exact" or "7" not in text or "7" in prompt.pieces
    assert make_examples(Corpus(texts[:1], vectors[:1], pieces[:1]), read, count=1, seed=0)


def test_a_base_is_found_in_another_folder_but_other_weights_are_refused(
    adapter, folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTREERAE_T5", str(shutil.copytree(folder, tmp_path / "copy")))
    assert PromptedDecoder(adapter).write([EXAMPLES[0].prompt])[0][0].text == EXAMPLES[0].text
    save_t5(tmp_path / "copy", seed=1)
    with pytest.raises(InputError, match="not those that the writer was trained on"):
        PromptedDecoder(adapter).write([EXAMPLES[0].prompt])


def test_with_no_network_the_message_has_the_remedy(adapter, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    settings = adapter.settings | {"base": "google-t5/t5-small"}
    decoder = PromptedDecoder(ModelFile(adapter.kind, settings, adapter.tensors))
    with pytest.raises(InputError, match=r"paraphrasing need google-t5/t5-small.*PYTREERAE_T5"):
        decoder.write([EXAMPLES[0].prompt])


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"model_type": "bert"}, "no T5"), ({"feed_forward_proj": "gated-gelu"}, "Flan")],
)
def test_another_kind_of_model_is_refused(tmp_path, changes, message):
    save_t5(tmp_path / "other", **changes)
    with pytest.raises(InputError, match=message):
        Base.open(tmp_path / "other")


def test_a_vector_of_another_size_is_refused(adapter):
    with pytest.raises(UsageError, match="vectors of 6 numbers"):
        PromptedDecoder(adapter).write([Prompt(np.ones(5, "f"), ["cat"], [1], "rough")])
