"""What the autoencoder promises, through the public API."""

import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import blanked, chain, random_corpus

import pytreerae as rae

SMALL = {"hidden": 48, "word_size": 16, "epochs": 1, "batch_size": 32}


@pytest.fixture(params=["model", "paper_model"])
def either(request):
    return request.getfixturevalue(request.param)


def texts(trees):
    return [tree.text for tree in trees]


def test_a_vector_gives_its_sentence_back_through_a_blank_tree(model, unseen):
    decoded = model.decode(model.encode(unseen), blanked(unseen))
    assert decoded == texts(unseen)
    assert max(sentence.distance for sentence in decoded) < 1e-5
    assert decoded[0].tokens == unseen[0].words and decoded[0].confidence > 0.9999


def test_a_vector_alone_gives_its_sentence_and_its_tree(model, unseen):
    decoded = model.decode(model.encode(unseen))
    assert decoded == texts(unseen)
    assert [sentence.tree.heads for sentence in decoded] == [tree.heads for tree in unseen]
    assert decoded[0].tree.relations == unseen[0].relations


def test_the_vector_holds_case_spacing_and_the_order_of_siblings(model):
    trees = [
        rae.Tree(["the", "RED", "Map"], [3, 3, 0], ["det", "amod", "root"]),
        rae.Tree(["red", "the", "map"], [3, 3, 0], ["amod", "det", "root"]),
        rae.Tree(["red", "small", "map"], [3, 3, 0], ["amod", "amod", "root"]),
        rae.Tree(
            ["small", "red", "map"], [3, 3, 0], ["amod"] * 2 + ["root"], space_after=[1, 0, 1]
        ),
        rae.Tree(["red", "green", "small", "plain", "map"], [5] * 4 + [0], ["amod"] * 4 + ["root"]),
    ]
    assert model.decode(model.encode(trees)) == texts(trees)


def test_the_words_of_given_trees_are_never_read(either, unseen):
    vectors = either.encode(unseen)
    assert either.decode(vectors, unseen) == either.decode(vectors, blanked(unseen))


def test_distance_tells_a_wrong_decoding(model, unseen):
    vectors = model.encode(unseen[:10])
    with pytest.warns(rae.PytreeraeWarning, match="10 of 10 vectors did not decode exactly"):
        assert all(s.distance > 0.01 for s in model.decode(vectors, unseen[10:20]))


def test_any_vector_becomes_a_sentence(model):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(6, model.hidden)) * np.c_[[1e-30, 1e-3, 0.1, 1, 1e3, 1e300]]
    with pytest.warns(rae.PytreeraeWarning, match="6 of 6 vectors"):
        assert all(
            sentence and np.isfinite(sentence.distance) for sentence in model.decode(vectors)
        )


def test_half_precision_vectors_still_decode(model, unseen):
    assert model.decode(model.encode(unseen[:20]).astype(np.float16)) == texts(unseen[:20])


def test_interpolation_runs_from_one_sentence_to_the_other(model, unseen):
    path = model.interpolate(unseen[0], model.encode(unseen[1:2])[0], 5)
    assert (len(path), path[0], path[-1]) == (5, unseen[0].text, unseen[1].text)
    assert path[2] and path[2].distance > 0.1


def test_notes_carry_names_numbers_and_unknown_words_over(model, paper_model):
    tree = rae.Tree(
        ["McTavish", "carried", "1,871", "zeppelins", "."],
        [2, 0, 4, 2, 2],
        ["nsubj", "root", "nummod", "obj:unheard", "never-seen"],
        upos=["PROPN", "VERB", "NUM", "NOUN", "PUNCT"],
        space_after=[True, True, True, False, True],
    )
    assert model.reconstruct([tree]) == ["McTavish carried 1,871 zeppelins."]
    with pytest.warns(rae.PytreeraeWarning, match="3 of 5 words are unknown"):
        assert model.reconstruct([tree], copy=False) == ["<unk> carried <unk> <unk>."]
    tokens = paper_model.reconstruct([tree])[0].tokens
    assert [tokens[0], *tokens[2:4]] == ["McTavish", "1,871", "zeppelins"]


def test_tokenised_input_comes_out_detokenised(model, unseen):
    spaced = [dataclasses.replace(tree, space_after=[]) for tree in unseen[:20]]
    assert model.reconstruct(spaced) == model.decode(model.encode(spaced)) == texts(unseen[:20])


def test_empty_trees_keep_lines_aligned(either, unseen):
    trees = [rae.Tree(), unseen[0], rae.Tree()]
    vectors = either.encode(trees)
    assert vectors.dtype == np.float32 and vectors.any(axis=1).tolist() == [False, True, False]
    for results in (
        either.decode(vectors, trees),
        either.reconstruct(trees),
        either.paraphrase(trees),
    ):
        assert list(map(bool, results)) == [False, True, False]
    assert either.encode([]).shape == (0, either.hidden)
    assert either.decode([], []) == either.reconstruct([]) == either.paraphrase([]) == []


@pytest.mark.filterwarnings("ignore::pytreerae.PytreeraeWarning")  # of the random trees
def test_results_depend_on_neither_threads_nor_neighbours(either, unseen):
    trees = unseen[:12] + random_corpus(3, 30)
    vectors = either.encode(trees, threads=3)
    np.testing.assert_array_equal(vectors, [either.encode([t], threads=1)[0] for t in trees])
    calls = [either.reconstruct, either.paraphrase]
    if either.info()["settings"]["marks"]:
        calls.append(
            lambda some, threads: either.decode(either.encode(some) * 0.8, threads=threads)
        )
    for call in calls:
        assert call(trees, threads=3) == [call([tree], threads=1)[0] for tree in trees]


def test_one_model_serves_many_threads(model_path, unseen):
    model = rae.load(model_path)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: model.reconstruct(unseen[:30], copy=False), range(8)))
    assert results == [texts(unseen[:30])] * 8


def test_a_very_deep_tree_needs_no_recursion(paper_model):
    assert len(paper_model.reconstruct([chain(5000)])[0].tokens) == 5000


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_one_seed_gives_one_file_on_any_number_of_threads(preset, training, tmp_path):
    def saved(threads, seed):
        rae.TreeRAE.train(training, preset=preset, threads=threads, seed=seed, **SMALL).save(
            tmp_path / "m"
        )
        return (tmp_path / "m").read_bytes()

    assert saved(1, seed=3) == saved(2, seed=3) == saved(5, seed=3) != saved(1, seed=4)


def test_models_and_results_pickle(either, unseen):
    results = pickle.loads(pickle.dumps(either)).reconstruct(unseen[:5])
    copies = pickle.loads(pickle.dumps(results))
    assert copies == either.reconstruct(unseen[:5]) and copies[0].tree == results[0].tree


def test_paraphrases_take_training_trees_no_longer_than_the_input(paper_model, training, unseen):
    shapes = {(*tree.heads, *tree.relations) for tree in training}
    results = paper_model.paraphrase(unseen, n=3)
    assert sum(map(len, results)) > 2 * len(unseen)
    for source, sentences in zip(unseen, results, strict=True):
        assert len({source.text, *sentences}) == 1 + len(sentences) <= 4
        assert all(len(s.tree) <= len(source) for s in sentences)
        assert all((*s.tree.heads, *s.tree.relations) in shapes for s in sentences)
    assert (
        results == paper_model.paraphrase(unseen, n=3) != paper_model.paraphrase(unseen, 3, seed=1)
    )
    assert paper_model.paraphrase([chain(1)]) == [[]]


def test_evaluation_counts_what_came_back(model, unseen):
    odd = dataclasses.replace(unseen[0], words=["Zeppelin", *unseen[0].words[1:]])
    trees = [odd, rae.Tree(), *unseen[1:4]]
    words, result = sum(map(len, trees)), model.evaluate(iter(trees))
    assert (result.sentences, result.words, result.copy) == (4, words, False)
    assert result.word_accuracy == (words - 1) / words == pytest.approx(1 - result.unknown_words)
    assert (result.known_word_accuracy, result.exact_known_sentences) == (1, 1)
    assert (result.exact_sentences, result.exact_text) == (0.75, 0.75)
    assert 0 < result.baseline_known_word_accuracy < 0.7
    assert model.evaluate(trees, copy=True).word_accuracy == 1


def test_bleu_is_sacrebleus(paper_model, unseen):
    import sacrebleu

    outputs = [" ".join(s.tokens) for s in paper_model.reconstruct(unseen, copy=False)]
    references = [" ".join(tree.words) for tree in unseen]
    bleu = sacrebleu.corpus_bleu(outputs, [references], tokenize="none", lowercase=True, force=True)
    assert paper_model.evaluate(unseen).bleu == pytest.approx(bleu.score)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m, t: m.decode(np.ones((2, 5)), t), "rows of 32 numbers"),
        (lambda m, t: m.decode(np.full((2, 32), np.nan), t), "NaN"),
        (lambda m, t: m.decode(np.ones((3, 32)), t), "3 vectors but 2 trees"),
        (lambda m, t: m.decode(np.ones((2, 32))), "only through given trees"),
        (lambda m, t: m.encode(t, threads=0), "threads"),
        (lambda m, t: m.paraphrase(t, method="magic"), "random-tree"),
        (lambda m, t: m.evaluate([]), "no sentences"),
    ],
)
def test_mistakes_are_explained(paper_model, unseen, call, cause):
    with pytest.raises(rae.UsageError, match=cause):
        call(paper_model, unseen[:2])
