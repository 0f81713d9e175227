"""What every kind promises, through the public API."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from support import run_command, toy_pairs

import pytreerae as rae
from pytreerae.models.translation.config import KINDS
from pytreerae.text.tokenise import detokenise, tokenise

TRAINING, UNSEEN = toy_pairs(600), toy_pairs(40, seed=1)
SOURCES, TARGETS = zip(*UNSEEN, strict=True)
SMALL = {"hidden": 24, "frequent_words": 10, "batch_size": 16, "epochs": 3}
TRANSLATING = ("attention", "rctm2", "rctm1", "additive")


@pytest.fixture(scope="module", params=KINDS)
def each(request):
    return rae.RCTM.train(TRAINING, kind=request.param, **SMALL)


def totals(model, pairs, **options):
    return [score.log_probability for score in model.score(pairs, **options)]


def test_each_kind_learns(each):
    result = each.perplexity(UNSEEN)
    assert result.words == sum(len(target.split()) + 1 for target in TARGETS)
    assert result.perplexity < 42 and result.unknown == 0
    assert (result.perplexity_with_length > result.perplexity) == (each.kind == "rctm2")
    mismatched = each.perplexity(zip(SOURCES[::-1], TARGETS, strict=True)).perplexity
    assert (mismatched == result.perplexity) == (each.kind in ("lbl", "nlm", "rlm", "kn"))
    assert mismatched >= result.perplexity


def test_every_sentence_gets_a_finite_score(each):
    long = "s1 s2 " * 200
    pairs = [
        ("s1", ""),
        ("", "t1"),
        ("", ""),
        ("s1", "t1"),
        (long, "t1"),
        ("s1", long),
        ("?", "</s> ?"),
    ]
    scores = each.score(pairs)
    assert all(-np.inf < score.log_probability < 0 for score in scores)
    assert [len(score.word_scores) for score in scores] == [1, 2, 1, 2, 2, 401, 3]
    assert scores[-1].unknown == 2 and each.score([]) == []
    assert scores[3].log_probability == pytest.approx(
        sum(scores[3].word_scores) + scores[3].length_score
    )


def test_a_score_depends_on_neither_threads_nor_neighbours(each):
    pairs = [
        (source, target) for source in SOURCES[:3] for target in (*TARGETS[:9], "t1 t2", "t1 t3")
    ]
    assert totals(each, pairs, threads=3) == [totals(each, [pair], threads=1)[0] for pair in pairs]


def test_each_kind_saves_pickles_and_trains_the_same_on_any_threads(each, tmp_path):
    each.save(tmp_path / "first")
    rae.RCTM.train(TRAINING, kind=each.kind, threads=3, dev=None, **SMALL).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    for copy in (rae.load(tmp_path / "first"), pickle.loads(pickle.dumps(each))):
        assert totals(copy, UNSEEN) == totals(each, UNSEEN) and copy.info() == each.info()


@pytest.mark.parametrize("options", [{"beam": 4}, {"temperature": 1.0}])
def test_a_search_scores_its_hypotheses_as_score_does(each, options):
    if each.kind not in TRANSLATING:
        with pytest.raises(rae.UsageError, match="only scores"):
            each.translate(SOURCES, **options)
        return
    sources = [*SOURCES[:4], "", SOURCES[3], SOURCES[3]]
    lists = each.translate(sources, 4, **options)
    assert list(map(len, lists)) == [4, 4, 4, 4, 0, 4, 4]
    for number, (source, entries) in enumerate(zip(sources, lists, strict=True)):
        alone = each.translate([source], 4, **options)[0]
        assert [(e.id, e.text) for e in entries] == [(number, e.text) for e in alone]
        expected = totals(each, [(source, entry.text) for entry in entries])
        assert [e.features["Translation"][0] for e in entries] == pytest.approx(expected, abs=1e-3)


def test_the_default_kind_learns_to_translate(translator):
    best = [entries[0].text for entries in translator.translate(SOURCES)]
    assert sum(map(str.__eq__, best, TARGETS)) >= 36
    entries = translator.translate(SOURCES[:1], 5)[0]
    assert len({entry.text for entry in entries}) == 5
    assert entries == sorted(entries, key=lambda entry: -entry.score)


def test_samples_follow_the_model_and_the_seed():
    pairs = [("s", "often")] * 300 + [("s", "seldom")] * 100
    model = rae.RCTM.train(pairs, kind="rctm1", **SMALL | {"frequent_words": 2})

    def draw(seed):
        return [entry.text for entry in model.translate(["s"], 1000, temperature=1, seed=seed)[0]]

    expected = np.exp(totals(model, [("s", "often")])[0])
    assert draw(0).count("often") / 1000 == pytest.approx(expected, abs=0.05)
    assert draw(0) == draw(0) != draw(1)


@pytest.mark.parametrize("kind", ["attention", "rlm", "lbl"])
def test_a_label_conditions_the_model(kind):
    rows = [("s", f"t{n % 2}", "ab"[n % 2]) for n in range(400)]
    model = rae.RCTM.train(rows, kind=kind, **SMALL)
    right, wrong = totals(model, [("s", "t0", "a"), ("s", "t0", "b")])
    assert right > wrong + 1 and model.info()["labels"] == ["a", "b"]
    with pytest.warns(rae.PytreeraeWarning, match="no label 'c'"):
        assert totals(model, [("s", "t0", "c")]) == totals(model, [("s", "t0")])


def test_with_subwords_no_word_is_unknown(training, tmp_path):
    pairs = [(tree.text, tree.text) for tree in training[:200]]
    rae.RCTM.train(pairs, subwords=150, **SMALL).save(tmp_path / "model")
    model = rae.load(tmp_path / "model")
    (score,) = model.score([("Ada slept.", "Żółw 猫 slept.")])
    assert (score.words, score.unknown) == (["Żółw", "猫", "slept", "."], 0)
    assert len(score.word_scores) == 5 and sum(score.word_scores) == pytest.approx(
        score.log_probability
    )
    translation = model.translate(["Ada slept."])[0][0].text
    assert translation.endswith(".") and "▁" not in translation


def test_a_model_remembers_how_its_text_was_prepared(training):
    raw = rae.RCTM.train([tree.text for tree in training[:200]], kind="kn")
    assert len(set(totals(raw, ["Ada's rope, then.", "Ada &apos;s ro@@ pe , then ."]))) == 1
    assert len(set(totals(raw, ["The rope", "the rope"]))) == 2
    tokenised = rae.RCTM.train([" ".join(tree.words).lower() for tree in training[:200]], kind="kn")
    assert len(set(totals(tokenised, ["The rope .", "the rope ."]))) == 1
    assert tokenised.score(["10\u00a0000\tropes"])[0].words == ["10\u00a0000", "ropes"]
    with pytest.warns(rae.PytreeraeWarning, match="looks raw"):
        tokenised.score(["the rope."])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("L'homme qu'il voit, aujourd'hui.", "L' homme qu' il voit , aujourd'hui ."),
        (
            'She didn\'t pay "$3.50" (well-known)...',
            'She didn \'t pay " $ 3.50 " ( well-known ) ...',
        ),
        ("It's Ada's.", "It 's Ada 's ."),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
    ],
)
def test_the_tokeniser(text, tokens):
    assert tokenise(text) == tokenise(tokens) == tokens.split()
    assert detokenise(tokens.split()) == text


def test_pairs_with_a_blank_side_are_left_out_with_a_count():
    with pytest.warns(rae.PytreeraeWarning, match="left out 2 of 12"):
        model = rae.RCTM.train([*TRAINING[:10], ("", "t1"), ("s1", " ")], kind="ibm1")
    assert model.info()["sentences"] == 10


@pytest.mark.parametrize(
    ("pairs", "settings", "cause"),
    [
        (["a text"], {}, "needs a source"),
        ([], {}, "no sentences"),
        (TRAINING, {"kind": "transformer"}, "choose from attention"),
        (TRAINING, {"softmax": "tree"}, "classes, full"),
        (TRAINING, {"dropout": 1}, "from 0 to 0.9"),
        ([("s", "t", "label")], {"kind": "kn"}, "no labels"),
        ([("s", "t " * 20_001)], {}, "more than 20,000"),
    ],
)
def test_mistakes_are_explained(pairs, settings, cause):
    with pytest.raises(rae.UsageError, match=cause):
        rae.RCTM.train(pairs, **settings)


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        ("train long short --set text=raw --kind ibm1 -o new", "long, line 2: the text"),
        ("train short short --dev short long --init raw -q -o new", "long, line 2: the text"),
        ("score raw wide long", "long, line 2: the text"),
        ("perplexity raw long wide", "long, line 2: the text"),
        ("translate raw long", "long, line 2: the text"),
        ("rescore raw short list --weights weights", "list, line 3: the text"),
        ("tune raw short list short -o new", "list, line 3: the text"),
        ("translate raw -", "the sentence that begins '" + "a," * 20 + "'"),
    ],
)
def test_a_line_with_too_many_tokens_but_no_spaces_is_named(workshop, arguments, place):
    long = "a," * 10_001
    rae.RCTM.train(toy_pairs(20), text="raw", hidden=8, epochs=1).save("raw")
    Path("short").write_text("a\nb\n")
    Path("long").write_text(f"a\n{long}\n")
    Path("wide").write_text(f"a\n{'b' * 30_000}\n")  # more characters, but one token
    Path("list").write_text(f"0 ||| a ||| 1\n1 ||| a ||| 1\n1 ||| {long} ||| 0\n")
    Path("weights").write_text('{"Total": 1}')
    result = run_command("rctm", *arguments.split(), status=1, stdin=long)
    assert f"Error: {place} has more than 20,000 tokens" in result.stderr
