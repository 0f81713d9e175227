"""The core's word index, refinement and translation search, against their twins."""

import functools

import numpy as np
import pytest
from natives import compares
from reference.refinement import refined
from support import toy_pairs

import pytreerae as rae
from pytreerae import _core
from pytreerae.arrays import unit_rows
from pytreerae.models.translation import search
from pytreerae.models.translation.model import Row
from pytreerae.models.tree_rae import decoder
from pytreerae.models.tree_rae.batches import Batches
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import columns_of
from pytreerae.text.synthetic import synthetic_corpus

TREES = synthetic_corpus(330)


@compares("WordIndex.nearest")
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("words", "width"), [(1, 1), (5, 3), (1000, 21), (3000, 100), (70, 900)])
def test_the_index_finds_the_words_that_a_softmax_would_weigh(words, width, dtype):
    random = np.random.default_rng(0)
    table = unit_rows(random.normal(0.3, 1, (words, width)) * np.geomspace(1, 3, width))
    table, priors = table.astype(dtype), -np.log1p(np.arange(words, dtype="f")) / 2
    queries = table[random.integers(words, size=200)] + random.normal(0, 0.1, (200, width))
    queries = (queries * np.geomspace(1e-3, 3e3, 200)[:, None]).astype("f")
    found = _core.WordIndex(table, priors).nearest(queries)
    scores = queries.astype(float) @ table.T + priors
    best = np.argsort(-scores, axis=1)[:, :8]
    assert (found[:, 0] == best[:, 0]).all()
    is_near = np.take_along_axis(scores, best, 1) > scores.max(axis=1, keepdims=True) - 12
    assert (best[..., None] == found[:, None]).any(axis=2)[is_near].mean() > 0.995


@functools.cache
def coder_of(**settings):
    small = {"hidden": 96, "word_size": 24, "min_slot_count": 20, "batch_size": 16, "spares": 2}
    return rae.TreeRAE.train(TREES[:300], paraphraser=False, **small | settings)._engine.coder


def same_sentences(first, second):
    return [
        all(map(np.array_equal, a[:5], b[:5])) and a[5:] == pytest.approx(b[5:], abs=1e-4)
        for a, b in zip(first, second, strict=True)
    ]


@compares("Autoencoder.refine")
@pytest.mark.parametrize("common", [2048, 20])
@pytest.mark.parametrize(
    ("settings", "grows", "scale"),
    [
        ({}, True, 1),
        ({}, False, 1),
        ({}, True, 0.7),
        ({"correction_rank": 0}, True, 1),
        ({"hidden": 50, "siblings_by_pos": True}, False, 1),
        ({"marks": False, "linear_output": False}, False, 1.3),
    ],
)
def test_refinement_matches_the_twin(settings, grows, scale, common, monkeypatch):
    monkeypatch.setattr(decoder, "_COMMON_WORDS", common)
    coder, columns = coder_of(**settings), columns_of(TREES[300:])
    vectors = scale * coder.encode(columns)
    vectors[20:] += np.float32(0.4) * vectors[:10]  # which no sentence encodes to
    batch = Batches(coder.schema, columns).load(np.arange(30), Workspace())
    problem, native = (
        (vectors, None if grows else batch, scale != 1),
        decoder.Decoder(coder.network),
    )
    expected = refined(coder.network, *problem)
    # Where refinement finds no sentence, its path can turn on a rounding.
    thorough = native.refined(*problem, shortcuts=False)
    assert sum(same_sentences(thorough, expected)) >= 27
    is_exact = np.array([reading.distance < 1e-5 for reading in expected])
    assert is_exact.sum() >= 10 and not is_exact[20:].any()
    quick = native.refined(*problem)
    assert all(
        same or r.distance < 1e-3
        for same, r in zip(same_sentences(quick, thorough), quick, strict=True)
    )
    assert sum(r.distance < 1e-5 for r in quick) >= is_exact.sum() - 1


@compares("translate")
@pytest.mark.parametrize("beam", [1, 4, 60])
@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "attention"},
        {"kind": "attention", "recurrence": "plain", "softmax": "full"},
        {"kind": "rctm2"},
        {"kind": "rctm1", "recurrence": "gated"},
    ],
    ids=str,
)
def test_the_cores_beam_search_matches_the_twin(settings, beam, monkeypatch):
    pairs = [(*pair, "ab"[n % 2]) for n, pair in enumerate(toy_pairs(400))]
    model = rae.RCTM.train(pairs, hidden=21, frequent_words=6, epochs=2, **settings)._model
    examples = model.read([Row(source, "", label) for source, _, label in pairs[:9]])[0]
    problem = model.scorer, model.lengths, examples.sources, examples.labels, beam
    found = search.best(*problem)
    monkeypatch.setattr(search._BeamDecoder, "search_in_core", lambda self, _: self.search())
    for ours, theirs in zip(found, search.best(*problem), strict=True):
        assert [h.ids for h in ours[:4]] == [h.ids for h in theirs[:4]]
        assert [h.log_probability for h in ours] == pytest.approx(
            [h.log_probability for h in theirs], abs=1e-3
        )


@pytest.mark.parametrize("kind", ["attention", "rctm2"])
def test_the_cores_beam_search_matches_the_twin_in_int8(kind, monkeypatch):
    pairs = toy_pairs(400)
    model = rae.RCTM.train(pairs, kind=kind, hidden=21, frequent_words=6, epochs=2)._model
    examples = model.read([Row(source, "") for source, _ in pairs[:9]])[0]
    problem = model.scorer.in_int8, model.lengths, examples.sources, examples.labels, 4
    found = search.best(*problem)
    with pytest.raises(ValueError, match="float32 for shortlists"):
        search.best(*problem, model.shortlists)
    monkeypatch.setattr(search._BeamDecoder, "search_in_core", lambda self, _: self.search())
    for ours, theirs in zip(found, search.best(*problem), strict=True):
        assert ours[0].ids == theirs[0].ids
        # A last bit can tip the rounding of an input.
        assert ours[0].log_probability == pytest.approx(theirs[0].log_probability, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("attention", {}),
        ("attention", {"shortlist": True}),
        ("attention", {"temperature": 0.1}),
        ("rctm2", {"beam": 1}),
        ("additive", {}),
    ],
    ids=str,
)
def test_int8_translates_nearly_as_float32_does_and_leaves_the_model_alone(kind, options):
    pairs = toy_pairs(1500)
    model = rae.RCTM.train(pairs, kind=kind, hidden=32, batch_size=16, epochs=3)
    sources = [source for source, _ in pairs[:60]]
    exact = model.translate(sources, **options)
    rounded = model.translate(sources, precision="int8", **options)
    gaps = [
        abs(first.features["Translation"][0] - second.features["Translation"][0])
        for (first,), (second,) in zip(exact, rounded, strict=True)
        if first.text == second.text
    ]
    assert len(gaps) >= 0.8 * len(sources)
    assert 0 < np.median(gaps) < 0.1
    assert model.translate(sources, **options) == exact
    with pytest.raises(rae.UsageError, match="precision"):
        model.translate(sources, precision="int4")


def test_a_shortlist_keeps_the_translations_and_bars_other_words():
    pairs = toy_pairs(1500)
    pairs += [(f"s1 x{n % 200}", f"t1 y{n % 200}") for n in range(1000)]
    model = rae.RCTM.train(pairs, hidden=32, batch_size=16, epochs=4, recurrence="plain")
    sources = [source for source, _ in pairs[:20] + pairs[-200:]]

    def translations(**options):
        return [found.text for (found,) in model.translate(sources, **options)]

    whole = translations()
    assert np.mean(np.array(translations(shortlist=True)) == whole) > 0.9
    rare = set(model._model.target.tokens[128:])
    assert rare & set(" ".join(whole).split())
    model._model.shortlists[:] = 0
    assert not rare & set(" ".join(translations(shortlist=True)).split())


def test_an_encoder_of_transforms_can_go_on_to_be_trained():
    start = rae.TreeRAE.train(TREES[:100], hidden=40, word_size=8, paraphraser=False)
    same, trained = (
        rae.TreeRAE.train(TREES[:100], init=start, encoder_rate=0.05, epochs=n) for n in (0, 1)
    )
    np.testing.assert_allclose(same.encode(TREES[:9]), start.encode(TREES[:9]), atol=1e-5)
    assert not np.allclose(*(m._file.tensors["W_r"] for m in (same, trained)), atol=1e-3)
