"""The whole search, and what it learns."""

import dataclasses
import itertools
import json
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from support import blanked, chain, command_lines, random_corpus, random_tree, run_command, tree_of

import pytreerae as rae
from pytreerae.models.tree_rae.loss import pair_objective
from pytreerae.models.tree_rae.pairs import untrained_pair_network
from pytreerae.nn.fluency import Fluency
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.nn.lattice import Lattices, best_choices
from pytreerae.text.corpus import columns_of
from pytreerae.text.sequences import Sequences
from pytreerae.training.learner import Learner

SMALL = {"hidden": 48, "word_size": 16, "batch_size": 32}
FOUND = tree_of(
    "The/DT/2/det baker/NN/3/nsubj found/VBD/0/root a/DT/5/det map/NN/3/obj ././3/punct"
)
NOTHING = tree_of("Rain/NN/0/root ././1/punct")


def scenes(writer, count=1200):
    """Writers agree on who and on the colour, and choose freely between "couch" and "sofa"."""
    facts, wording = random.Random(0), random.Random(writer)
    for _ in range(count):
        who, colour = facts.choice(["man", "woman", "girl"]), facts.choice(["red", "blue"])
        seat = wording.choice(facts.choice([["couch", "sofa"], ["bench"], ["step"]]))
        if wording.random() < 0.03:
            colour = wording.choice(["red", "blue"])
        rest = "on/IN/{2}/case a/DT/{2}/det {0}/JJ/{2}/amod {1}/NN/{3}/obl ././{3}/punct"
        if wording.random() < 0.5:
            yield tree_of(
                f"A/DT/2/det {who}/NN/3/nsubj sits/VBZ/0/root " + rest.format(colour, seat, 7, 3)
            )
        else:
            verb = "is/VBZ/4/aux sitting/VBG/0/root "
            yield tree_of(f"A/DT/2/det {who}/NN/4/nsubj {verb}" + rest.format(colour, seat, 8, 4))


@pytest.fixture(scope="module")
def paired():
    both = "Flags/NNS/3/nsubj are/VBP/3/cop red/JJ/0/root and/CC/5/cc blue/JJ/3/conj"
    files = [rae.Corpus([*scenes(writer), *[tree_of(both)] * 300]) for writer in range(3)]
    words = ["couch", "sofa", "red", "blue"]
    vectors = np.eye(16, dtype=np.float32)[[0, 0, 1, 1]] + 0.3 * np.eye(16, dtype=np.float32)[2:6]
    return rae.TreeRAE.train(
        files[0],
        paraphrases=files,
        vectors=rae.WordVectors(words, vectors),
        train_embeddings=False,
        **SMALL,
    )


def test_paraphrases_are_new_distinct_and_keep_the_facts(model, unseen):
    results = model.paraphrase(unseen, n=3)
    assert sum(map(bool, results)) > 0.5 * len(unseen)
    for source, found in zip(unseen, results, strict=True):
        assert len({source.text.lower(), *map(str.lower, found)}) == 1 + len(found) <= 4
        assert [p.score for p in found] == sorted((p.score for p in found), reverse=True)
        facts = Counter(
            w.lower()
            for w, tag in zip(source.words, source.upos, strict=True)
            if tag in ("PROPN", "NUM")
        )
        assert all(facts <= Counter(map(str.lower, p.tokens)) and p.edits for p in found)


def test_a_result_depends_on_neither_threads_nor_neighbours(model, unseen):
    together = model.paraphrase(unseen[:30], n=2, threads=3)
    assert together == [model.paraphrase([tree], n=2, threads=1)[0] for tree in unseen[:30]]


def test_the_input_comes_back_only_as_a_fallback(model):
    assert model.paraphrase([NOTHING, rae.Tree(), chain(300)]) == [[], [], []]
    (copy,), empty = model.paraphrase([NOTHING, rae.Tree()], fallback="copy")
    assert (copy, copy.edits, empty) == ("Rain.", (), [])


def test_a_badly_parsed_tree_is_handled(model, training):
    draw = random.Random(0)
    choices = {
        "words": "the a and by of is who , . “ ” ( 's there not in 1907 sitting while".split(),
        "upos": "DET ADP CCONJ AUX VERB NOUN PROPN PRON PUNCT NUM ADJ ADV SCONJ PART".split(),
        "xpos": "VBD VBZ VBG VBN NN NNS".split(),
        "relations": "nsubj obj obl conj cc case det aux cop acl nmod appos advcl iobj".split(),
    }

    def spoiled(tree):
        fields = {
            name: [draw.choice(some) if draw.random() < 0.12 else x for x in getattr(tree, name)]
            for name, some in choices.items()
        }
        if draw.random() < 0.3:
            fields["heads"] = random_tree(
                np.random.default_rng(draw.randrange(999)), len(tree)
            ).heads
        return dataclasses.replace(tree, **fields)

    results = model.paraphrase([spoiled(tree) for tree in [*training, *training]], n=2)
    assert sum(map(bool, results)) > 500


def test_max_words_bounds_both_methods(model, unseen):
    for method in ("best", "random-tree"):
        lengths = [
            len(p.tree)
            for found in model.paraphrase(unseen, 3, method=method, max_words=9)
            for p in found
        ]
        assert lengths and max(lengths) <= 9


def test_like_asks_for_the_examples_syntax(model):
    source = tree_of(
        "The/DT/2/det baker/NN/3/nsubj found/VBD/0/root a/DT/5/det map/NN/3/obj on/IN/7/case Monday/NNP/3/obl ././3/punct"
    )
    passive = tree_of(
        "It/PRP/3/nsubj:pass was/VBD/3/aux:pass sold/VBN/0/root by/IN/5/case Ada/NNP/3/obl:agent in/IN/7/case May/NNP/3/obl"
    )
    assert model.paraphrase([FOUND], like=passive) == [["A map was found by the baker."]]
    opened = tree_of(
        "In/IN/2/case May/NNP/5/obl ,/,/2/punct Ada/NNP/5/nsubj sold/VBD/0/root it/PRP/5/obj"
    )
    assert model.paraphrase([source], like=opened) == [["On Monday, the baker found a map."]]


def test_a_users_tree_is_filled_with_a_word_of_the_right_tag(model):
    def proposer(tree):
        yield rae.Tree(
            ["a", "map", "the", "baker", "_", "found", "."],
            [2, 6, 4, 6, 6, 0, 6],
            ["det", "obj", "det", "nsubj", "advmod", "root", "punct"],
            upos=["DET", "NOUN", "DET", "NOUN", "ADV", "VERB", "PUNCT"],
        )

    found = next(
        p for p in model.paraphrase([FOUND], 5, proposers=[proposer])[0] if "proposer" in p.edits
    )
    assert found.tokens[:4] == ["A", "map", "the", "baker"] and found.tokens[4].endswith("ly")
    chosen = model.paraphrase(
        [FOUND], 5, proposers=[proposer], fillers=[lambda t, i: ["gladly"] * (t.words[i] == "_")]
    )
    assert "A map the baker gladly found." in chosen[0]


def test_a_users_fillers_and_rankers_take_part(model):
    def filler(tree, index):
        return {"map": ["letter"], "baker": ["miller"]}.get(tree.words[index], [])

    def ranker(source, candidates):
        return [100.0 * (tree.text == "The baker found a letter.") for tree in candidates]

    (best,), (kept,) = (
        model.paraphrase([FOUND], fillers=[filler], rankers=[ranker], keep=keep)[0]
        for keep in ([], ["MAP"])
    )
    assert (best, best.scores["rankers"]) == ("The baker found a letter.", 100) and "map" in kept


def test_the_score_is_the_weighted_sum_and_pickles(model, unseen):
    names = "trust", "meaning", "fluency", "difference", "rewording", "critic"
    weights = dict.fromkeys(names, 0.5)
    found = pickle.loads(pickle.dumps(model.paraphrase([FOUND], weights=weights)))[0][0]
    assert found.score == pytest.approx(sum(found.scores.values()) / 2) and found.edits


def test_a_weight_of_no_score_is_refused(model):
    with pytest.raises(rae.UsageError, match="decomposition"):
        model.paraphrase([FOUND], weights={"decomposition": 1})


def test_a_rescorer_adds_its_score(model, training):
    rescorer = rae.RCTM.train([tree.text for tree in training], kind="kn", order=3)
    scores = [p.scores["rescorer"] for p in model.paraphrase([FOUND], 3, rescorer=rescorer)[0]]
    assert scores and all(scores) and "rescorer" not in model.paraphrase([FOUND])[0][0].scores


def test_pairs_teach_synonyms_but_not_colours(paired, tmp_path):
    paired.save(tmp_path / "model")
    source = tree_of(
        "A/DT/2/det girl/NN/3/nsubj sits/VBZ/0/root on/IN/7/case a/DT/7/det red/JJ/7/amod couch/NN/3/obl ././3/punct"
    )
    found = rae.load(tmp_path / "model").paraphrase([source], 20)[0]
    assert "A girl sits on a red sofa." in found
    assert found == paired.paraphrase([source], 20)[0]
    assert all("red" in text for text in found)


def test_pairs_that_are_not_close_teach_nothing(training):
    unrelated = rae.Corpus([NOTHING] * 50)
    with pytest.warns(rae.PytreeraeWarning, match="close enough"):
        model = rae.TreeRAE.train(
            training[:50] + unrelated, paraphrases=[training[:50], unrelated], **SMALL
        )
    assert model.info()["close_pairs"] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fallback": "guess"}, "empty, copy"),
        ({"max_words": 0}, "at least 1"),
        ({"boldness": -1}, "from 0 to 10"),
        ({"boldness": float("nan")}, "from 0 to 10"),
        ({"weights": {"beauty": 1}}, "no weight 'beauty'"),
        ({"like": rae.Tree()}, "one tree"),
        ({"method": "random-tree", "keep": ["map"]}, "random-tree takes only"),
        ({"rankers": [lambda source, candidates: []]}, "one number for each"),
    ],
)
def test_mistakes_are_explained(model, options, cause):
    with pytest.raises(rae.UsageError, match=cause):
        model.paraphrase([FOUND], **options)


def test_a_model_with_no_fluency_model_can_still_use_the_rules(paper_model):
    assert paper_model.paraphrase([FOUND], method="best") == [["A map was found by the baker."]]


def test_the_commands(model_path, parser_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rae.write_conllu([FOUND, rae.Tree(), NOTHING], "trees")
    assert command_lines("paraphrase", model_path, "trees", "--fallback", "copy") == [
        "A map was found by the baker.",
        "",
        "Rain.",
    ]
    assert command_lines("paraphrase", model_path, "trees", "--max-words", 6) == ["", "", ""]
    like = ["--like", "The rope was sold by Ada.", "--parser", parser_path]
    (record,) = json.loads(command_lines("paraphrase", model_path, "trees", "--json", *like)[0])[
        "paraphrases"
    ]
    assert record["edits"] == ["passive"] and record["scores"]["likeness"] > 0

    for writer in range(2):
        rae.write_conllu(scenes(writer, 100), f"{writer}.conllu")
    run_command("train", "--paraphrases", "0.conllu", "1.conllu", "-o", "m", "--hidden", 32, "-q")
    assert {key: rae.load("m").info()[key] for key in ("sentences", "pairs")} == {
        "sentences": 200,
        "pairs": 100,
    }
    result = run_command(
        "train", "trees", "--paraphrases", "0.conllu", "trees", "-o", "m", status=1
    )
    assert "trees: the sentence counts differ: 3 here and 100 in 0.conllu" in result.stderr


def test_a_pruned_kneser_ney_still_sums_to_one():
    draw = np.random.default_rng(0)
    text = Sequences.of([*draw.integers(1, 6, draw.integers(1, 9)), 0] for _ in range(80))
    whole, pruned = KneserNey.train(text, 4, 6), KneserNey.train(text, 4, 6, least=2)
    assert len(pruned.values["keys.4"]) < len(whole.values["keys.4"]) / 2
    for context in ([], [1], [2, 3], [1, 1, 4], [5, 4, 3, 2]):
        scores = pruned.of_sequences(Sequences.of([*context, word] for word in range(6)))
        assert np.exp(scores[len(context) :: len(context) + 1]).sum() == pytest.approx(1, abs=1e-5)


def test_a_wide_beam_finds_what_trying_everything_does(model):
    fluency, draw = model._engine.paraphraser.known.fluency, np.random.default_rng(0)
    lengths = np.array([5, 1, 3])
    widths = draw.integers(1, 4, lengths.sum())
    words = draw.integers(0, 60, widths.sum()).astype(np.int32)
    scores = draw.normal(size=widths.sum())
    classes = Fluency.classes(["NOUN"] * len(words))
    chosen, totals = best_choices(
        fluency, Lattices(lengths, widths, words, classes, scores), beam=250
    )
    places = np.split(np.arange(len(words)), np.cumsum(widths)[:-1])
    for sentence, start in enumerate(np.cumsum(lengths) - lengths):
        paths = np.array(list(itertools.product(*places[start : start + lengths[sentence]])))
        every = fluency.totals(Sequences.of(words[paths]), classes[paths].ravel()) + scores[
            paths
        ].sum(axis=1)
        assert totals[sentence] == pytest.approx(every.max(), abs=1e-4)
        assert chosen[start : start + lengths[sentence]].tolist() == paths[every.argmax()].tolist()


def test_the_pair_loss_matches_finite_differences(model):
    columns, pairs = columns_of(random_corpus(8, 7)), np.array([[0, 1], [2, 3], [5, 4], [6, 6]])
    settings = {"hidden": 12, "encoder_rate": 0.01, "train_embeddings": True}
    start = untrained_pair_network(model._engine.coder.network, columns, **settings)
    # Random trees have unknown words; give them known ones, so that L takes part.
    columns = dataclasses.replace(
        columns, forms=dataclasses.replace(columns.forms, names=list(model.vocabulary)[1:99])
    )

    def learner(values):
        made = Learner(pair_objective(type(start)(start.schema, values), columns, pairs))
        return made, made.backpropagate(made.load(np.arange(4)))

    base, draw = learner(start.values)[0], np.random.default_rng(0)
    for name, values in start.values.items():
        gradient = base.gradients.read(base.parameters[name])
        direction = (2e-3 * gradient / np.abs(gradient).max() * draw.random(values.shape)).astype(
            "f"
        )
        if name == "L":
            direction -= values * np.sum(direction * values, axis=1, keepdims=True)
        up, down = (
            learner(start.values | {name: values + sign * direction})[1] for sign in (1, -1)
        )
        assert (up - down) / 2 == pytest.approx(np.sum(gradient * direction), rel=0.03), name


def test_responses_follow_their_prompts(parser_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = {"The baker laughed.": "Ada sang.", "The sailor slept.": "A poet dropped the drum."}
    rows = [f"{prompt}\t{answer}\n" for prompt, answer in answers.items()] * 600
    (tmp_path / "talk.tsv").write_text("".join(["prompt\tresponse\n", *rows]))
    monkeypatch.setenv("PYTREERAE_PARSER", str(parser_path))
    parser = rae.Parser(parser_path)
    prompts, true = parser.parse(list(answers)), parser.parse(list(answers.values()))
    rae.write_conllu((prompts + true)[:] + true + true, "words")
    run_command(
        "train", "words", "--dialogue", "talk.tsv", "-o", "m", "--hidden", 48, "--epochs", 6, "-q"
    )
    assert command_lines(
        "respond", "m", "-", stdin="The baker laughed.\n\nThe sailor slept.\n"
    ) == ["Ada sang.", "", "A poet dropped the drum."]
    model = rae.load("m")
    assert min(model.score_responses(prompts, true)) > max(
        model.score_responses(prompts, true[::-1])
    )
    assert model.score_responses([rae.Tree()], blanked(true[:1])) == [0]
    for best, *others in model.respond(prompts, 20):
        assert 1 > best.confidence > min(other.confidence for other in others) > 0


def test_responding_needs_a_dialogue(model):
    with pytest.raises(rae.UsageError, match="`dialogue`"):
        model.respond([FOUND])


def test_passives_survive_a_parser_that_calls_an_agent_plain_obl(training):
    def passives(agent):
        trees = [
            dataclasses.replace(
                t, relations=[agent if r == "obl:agent" else r for r in t.relations]
            )
            for t in training
        ]
        found = rae.TreeRAE.train(trees, epochs=0, **SMALL).paraphrase(training[:60], 3)
        return {p: p.scores["trust"] for some in found for p in some if p.edits == ("passive",)}

    named = passives("obl:agent")
    assert len(named) > 5 and passives("obl") == pytest.approx(named)
