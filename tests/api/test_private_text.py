"""Long numbers and addresses of the training text stay out of files, and of answers to others."""

import dataclasses
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from support import QUICK_NATIVE, run_command, toy_pairs

import pytreerae as rae
from pytreerae.api.saved import file_of
from pytreerae.formats.model_file import read_model_file
from pytreerae.models.udpipe import trainer
from pytreerae.text.withholding import SAYS_PRIVATE

pytestmark = pytest.mark.filterwarnings("ignore::pytreerae.PytreeraeWarning")

# Each as its tokens, and whether spaces part them.
SECRETS = [
    (["83719265"], True),
    (["4929", "7713", "6604", "2218"], True),
    (["617", "-", "555", "-", "8342"], False),
    (["zelda.quix@vortal.com"], True),
    (["https://kryptik.org/reset/wobble"], True),
]
TELLING = "83719265 4929 7713 6604 2218 8342 zelda quix vortal kryptik wobble".split()
TEXTS = [(" " * is_spaced).join(tokens) for tokens, is_spaced in SECRETS]
SMALL_TREE = {"hidden": 128, "word_size": 16, "batch_size": 16, "threads": 1}
SMALL_RCTM = {"hidden": 32, "batch_size": 16, "epochs": 1, "threads": 1}


def secret_tree(tokens, is_spaced=True, owner="My"):
    """The tree of "My code is ... ." """
    words = [owner, "code", "is", *tokens, "."]
    rest = len(tokens) - 1
    return rae.Tree(
        words,
        [2, 4, 4, 0, *[4] * rest, 4],
        ["det", "nsubj", "cop", "root", *["flat"] * rest, "punct"],
        upos=["DET", "NOUN", "AUX", *["NUM"] * len(tokens), "PUNCT"],
        lemmas=[word.lower() for word in words],
        space_after=[True, True, True, *[is_spaced] * rest, False, True],
    )


SECRET_TREES = [secret_tree(tokens, is_spaced) for tokens, is_spaced in SECRETS]


def told_in(text):
    return [word for word in TELLING if word in text.lower()]


def kept_in(path):
    """The header is left out, for its offsets and checksums may hold any digits."""
    tensors = read_model_file(path).tensors.values()
    strings = [array.tobytes() for array in tensors if array.dtype == np.uint8]
    return told_in(b" ".join(strings).decode("latin-1"))


def kept_by(model, folder):
    model.save(folder / "model")
    return kept_in(folder / "model")


def as_released(model):
    """As an earlier release left it: unredacted, and with no word from its user on that."""
    copy = pickle.loads(pickle.dumps(file_of(model)))
    del copy.settings[SAYS_PRIVATE]
    return type(model)(copy)


@pytest.fixture(scope="module")
def private_corpus(training):
    return training[:150] + SECRET_TREES * 12


@pytest.fixture(scope="module")
def talk(training):
    """Every prompt is answered with a secret."""
    return training[:200], (SECRET_TREES[:1] * 6 + SECRET_TREES[1:]) * 20


@pytest.fixture(scope="module")
def unredacted(private_corpus, talk):
    return rae.TreeRAE.train(private_corpus, dialogue=talk, redact=False, epochs=4, **SMALL_TREE)


def answers_of(model, prompts):
    return [answer for answers in model.respond(prompts, n=5) for answer in answers]


def test_an_autoencoder_keeps_none_in_any_part(private_corpus, talk, unredacted, tmp_path):
    reworded = [secret_tree(tokens, is_spaced, "Our") for tokens, is_spaced in SECRETS]
    model = rae.TreeRAE.train(
        private_corpus,
        dialogue=talk,
        paraphrases=[SECRET_TREES * 4, reworded * 4],
        checkpoint=tmp_path / "checkpoint",
        **SMALL_TREE,
    )
    assert kept_by(unredacted, tmp_path) == TELLING
    assert kept_by(model, tmp_path) == []
    assert kept_in(tmp_path / "checkpoint") == []
    answers = answers_of(model, talk[0][:3])
    assert answers
    assert told_in(" ".join(answers)) == []
    copied = model.reconstruct(SECRET_TREES, copy=True)
    assert all(text in sentence for text, sentence in zip(TEXTS, copied, strict=True))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_command_redacts_what_it_spills(private_corpus, tmp_path, preset):
    rae.write_conllu(private_corpus, tmp_path / "trees")
    settings = ["--preset", preset, "--epochs", 0, "--hidden", 32, "--threads", 1]
    run_command("train", tmp_path / "trees", "-o", tmp_path / "model", *settings)
    assert kept_in(tmp_path / "model") == []


def test_going_on_redacts_the_new_text_whatever_became_of_the_old(training, tmp_path):
    start = rae.TreeRAE.train(training[:50], redact=False, epochs=0, **SMALL_TREE)
    assert kept_by(rae.TreeRAE.train(SECRET_TREES, init=start, epochs=0), tmp_path) == []
    asked = rae.TreeRAE.train(SECRET_TREES, init=start, epochs=0, redact=False)
    assert kept_by(asked, tmp_path) == TELLING


def test_a_stored_responder_tells_nobody(unredacted, talk):
    assert "83719265" in told_in(" ".join(answers_of(unredacted, talk[0][:3])))
    answers = answers_of(as_released(unredacted), talk[0][:3])
    assert answers
    assert "83719265" not in " ".join(answers)
    assert not any(text in answer for text in TEXTS for answer in answers)


def test_a_stored_autoencoder_gives_a_number_only_to_its_owner(unredacted, training):
    stored = as_released(unredacted)
    vector, other = unredacted.encode([SECRET_TREES[0], training[0]])
    shape = SECRET_TREES[:1]
    assert stored.decode([vector], trees=shape) == ["My code is 83719265."]
    assert stored.reconstruct(shape) == ["My code is 83719265."]
    blend = [0.8 * vector + 0.2 * other]
    assert "83719265" in unredacted.decode(blend, trees=shape)[0]
    assert "83719265" not in stored.decode(blend, trees=shape)[0]


def test_a_random_tree_brings_in_nobody_elses_number(training):
    numbers = [secret_tree([str(83719265 + offset)]) for offset in range(200)]
    model = rae.TreeRAE.train(training[:30] + numbers, preset="paper", redact=False, epochs=0)
    found = [text for texts in model.paraphrase(training[:20], n=3) for text in texts]
    assert "<unk>" in " ".join(found)
    assert "83719" not in " ".join(found)


def private_pairs(is_raw):
    stop = "." if is_raw else " ."
    return [(f"Call {text} today{stop}", f"Ruf heute {text} an{stop}") for text in TEXTS * 40]


@pytest.mark.parametrize("is_raw", [True, False])
@pytest.mark.parametrize(
    "settings",
    [{"kind": kind} for kind in ("attention", "rlm", "kn", "ibm1")] + [{"subwords": 120}],
    ids=str,
)
def test_a_translation_model_keeps_none(settings, is_raw, tmp_path):
    if "subwords" in settings:
        pytest.importorskip("sentencepiece")
    pairs = private_pairs(is_raw)
    settings = SMALL_RCTM | settings | {"epochs": 0}
    assert kept_by(rae.RCTM.train(pairs, **settings), tmp_path) == []
    assert "4929" in kept_by(rae.RCTM.train(pairs, redact=False, **settings), tmp_path)


def test_marked_subwords_hide_no_number(tmp_path):
    model = rae.RCTM.train(["my co@@ de is 4929@@ 7713 ."] * 5, kind="kn")
    assert kept_by(model, tmp_path) == []


@pytest.mark.parametrize("subwords", [0, 60])
def test_a_translation_gets_its_sources_own_in_their_places(subwords):
    if subwords:
        pytest.importorskip("sentencepiece")
    pairs = [(f"from {n} to {n + 1} now", f"nach {n + 1} von {n}") for n in range(70001, 70300)]
    model = rae.RCTM.train(pairs, subwords=subwords, **SMALL_RCTM | {"epochs": 4})
    source = "from 555 0100 222 to Ann.Lee@Mail.org now"
    ((best,),) = model.translate([source])
    assert best.text == "nach Ann.Lee@Mail.org von 555 0100 222"

    (score,) = model.score([(source, "nach ann.lee@mail.org von 555 0100 222")])
    assert score.words == "nach ann.lee@mail.org von 555 0100 222".split()
    assert len(score.word_scores) == 7
    assert score.unknown == 4


def test_a_date_comes_through_though_training_turned_each_round():
    days = [(month, day) for month in range(10, 13) for day in range(13, 29)] * 6
    pairs = [(f"on {month}/{day}/2011", f"am {day}.{month}.2011") for month, day in days]
    model = rae.RCTM.train(pairs, **SMALL_RCTM | {"epochs": 4})
    assert model.translate(["on 11/30/1987"])[0][0].text == "am 11/30/1987"


def test_a_stored_translator_says_only_its_sources_number():
    pairs = [("my code", "mein code 83719265"), ("code 83719265", "code 83719265")] * 150
    model = rae.RCTM.train(pairs, redact=False, **SMALL_RCTM | {"epochs": 4})

    def translations(translator):
        return [best.text for (best,) in translator.translate(["my code", "code 83719265"])]

    assert translations(model) == ["mein code 83719265", "code 83719265"]
    assert translations(as_released(model)) == ["mein code <unk>", "code 83719265"]


def test_a_translator_that_goes_on_learns_no_number():
    start = rae.RCTM.train([("s1", "t1 83719265")] * 3 + toy_pairs(50), redact=False, **SMALL_RCTM)
    pair = ("s2 s3", "83719265")

    def learned(**settings):
        return rae.RCTM.train([pair] * 300, init=start, **settings).score([pair])[0].word_scores[0]

    assert learned() < start.score([pair])[0].word_scores[0] < learned(redact=False)


LINES = [f"Please use {text} for that." for text in TEXTS] + ["Thank you so much."] * 5
LABELS = ["asks"] * 5 + ["thanks"] * 5
SMALL_MODELS = {
    "sentences": lambda **settings: rae.Classifier.train(LINES, LABELS, **settings),
    "trees": lambda **settings: rae.Classifier.train(
        SECRET_TREES * 2, LABELS, encoder="tree", **settings
    ),
    "pairs": lambda **settings: rae.PairClassifier.train(
        zip(LINES, LINES[:5] * 2, strict=True), LABELS, **settings
    ),
    "acts": lambda **settings: rae.ActTagger.train(
        [(0, "A", line) for line in LINES], LABELS, cue_rows=64, **settings
    ),
    "encoder": lambda **settings: rae.SentenceEncoder.train(LINES, **settings),
}


@pytest.mark.parametrize("name", SMALL_MODELS)
def test_a_classifier_or_encoder_keeps_none(name, tmp_path):
    train = SMALL_MODELS[name]
    settings = {"word_size": 8, "epochs": 1, "threads": 1}
    assert kept_by(train(**settings), tmp_path) == []
    assert kept_by(train(redact=False, **settings), tmp_path) == TELLING


def test_an_encoder_still_tells_two_numbers_apart():
    encoder = rae.SentenceEncoder.train(LINES, word_size=8)
    same, other = encoder.similarity(LINES[:1] * 2, [LINES[0], "Please use 10293847 for that."])
    assert other < 0.99 < same


def test_a_native_parser_keeps_only_their_shape(private_corpus, tmp_path):
    path = tmp_path / "parser.safetensors"
    # Irregular lemmas, which the parser would list with their words.
    odd = [
        dataclasses.replace(tree, lemmas=tree.words[::-1][:1] * len(tree)) for tree in SECRET_TREES
    ]
    settings = QUICK_NATIVE | {"epochs": 1, "threads": 1}
    parser = rae.Parser.train(private_corpus + odd, path, **settings)
    assert kept_in(path) == []
    assert parser.parse([SECRET_TREES[3].text])[0].words == SECRET_TREES[3].words
    rae.Parser.train(SECRET_TREES, path, redact=False, **settings)
    assert kept_in(path) == TELLING


def test_udpipe_is_shown_only_their_shape(tmp_path, monkeypatch):
    """Its file is compressed and slow to make, so this stops at what it is given."""

    def train(method, sentences, *rest):
        words = [word for sentence in sentences for word in sentence.words]
        raise InterruptedError(" ".join(f"{word.form} {word.lemma}" for word in words))

    def shown(**settings):
        with pytest.raises(InterruptedError) as stop:
            rae.Parser.train(SECRET_TREES, tmp_path / "parser.udpipe", **settings)
        return str(stop.value)

    monkeypatch.setattr(trainer.udpipe, "Trainer", SimpleNamespace(train=train))
    assert "xxxxx.xxxx@xxxxxx.com" in shown()
    assert told_in(shown()) == []
    assert told_in(shown(redact=False)) == TELLING
