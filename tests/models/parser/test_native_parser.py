"""The native parser: its network, its training, and the models that carry it."""

import dataclasses
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gradient_checks import assert_gradients, random_values
from interrupting import interrupt_at
from launching import succeed
from reference import kernels as twin
from support import QUICK_NATIVE, STORED, command_lines, random_corpus, run_command

import pytreerae as rae
from pytreerae import _core
from pytreerae.arrays import NONE
from pytreerae.formats.model_file import read_model_file
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lemmas import Lemmatizer
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.network import ParserNetwork, parser_specs
from pytreerae.models.parser.train import inventory_of, parser_objective
from pytreerae.nn.lstm import both_directions, two_way_lstm
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.attachment import score_parses
from pytreerae.text.corpus import Strings, columns_of
from pytreerae.training.learner import Learner

TINY = {**QUICK_NATIVE, "epochs": 2, "tokenizer_epochs": 1}
SET_TINY = [word for name, value in TINY.items() for word in ("--set", f"{name}={value}")]
SMALL_MODEL = {"hidden": 128, "word_size": 32, "batch_size": 32, "epochs": 1}


@pytest.fixture(scope="module")
def parser(native_path):
    return rae.Parser(native_path)


@pytest.fixture(scope="module")
def lines(unseen):
    return [tree.text for tree in unseen]


@pytest.fixture(scope="module")
def carrier(training, native_path):
    texts = [tree.text for tree in training[:600]]
    talk = texts[:50], texts[50:100]
    return rae.TreeRAE.train(texts, dev=texts[:5], dialogue=talk, parser=native_path, **SMALL_MODEL)


@pytest.mark.parametrize("hidden", [5, 16, 128])
def test_both_directions_are_two_passes_over_each_sentence(hidden):
    random, offsets = np.random.default_rng(0), np.array([0, 1, 5, 7])
    a, matrices = (
        random.normal(size=(7, 6 * hidden)),
        random.normal(0, 0.1, (2, 3 * hidden, hidden)),
    )
    tape, weights = Tape(Workspace()), _core.Weights(matrices.astype("f"))
    h = two_way_lstm(tape, weights, both_directions(offsets, tape.work), tape.input(a)).unpadded
    for sentence in np.split(np.arange(7), offsets[1:-1]):
        chain = np.arange(len(sentence)) + NONE
        for way, words in enumerate([sentence, sentence[::-1]]):
            links = twin.Links(chain, 0 * chain + way, None, None)
            expected = twin.lstm(np.hsplit(a, 2)[way][words], matrices, links)
            np.testing.assert_allclose(np.hsplit(h, 2)[way][words], expected, atol=1e-5)


@pytest.mark.parametrize("hidden", [5, 16])
def test_the_loss_matches_finite_differences(hidden):
    trees = columns_of(random_corpus(12, 6))
    config = ParserConfig(hidden=hidden, word_size=4, spelling_size=3, arc_size=6, label_size=5)
    vectors = rae.WordVectors([f"w{n}" for n in range(20)], np.eye(20, 4) + 0.1)
    lexicon, inventory = Lexicon.learn(trees.forms, vectors, config), inventory_of(trees)
    values = random_values(parser_specs(config, lexicon, inventory))

    def run(values):
        values = {name: array.astype("f") for name, array in values.items()}
        learner = Learner(
            parser_objective(ParserNetwork(config, lexicon, inventory, values), trees)
        )
        return learner, learner.backpropagate(learner.load(np.arange(12)))

    assert_gradients(run(values)[0], values, lambda moved: run(moved)[1], 1e-2, 0.03)


def test_it_learns_the_grammar_however_it_is_typed(parser, unseen):
    def retyped(tree, change):
        return dataclasses.replace(tree, words=list(map(change, tree.words)), multiwords=[])

    def without_stop(tree):
        kept = {name: value[:-1] for name, value in vars(tree).items() if len(value) == len(tree)}
        return rae.Tree(**kept) if tree.words[-1] == "." else tree

    result = parser.evaluate(unseen)
    assert (result.sentences, result.tokens) == (100, 1) and min(result.upos, result.las) > 0.95
    for change in (str.lower, str.upper):
        assert parser.evaluate(without_stop(retyped(tree, change)) for tree in unseen).las > 0.85


def test_threads_and_neighbours_change_nothing(native_path, parser, lines):
    many = [line for text in lines * 6 for line in (text, "")]
    alone = rae.Parser(native_path, jobs=1).parse(many)
    assert rae.Parser(native_path, jobs=3).parse(many) == alone and not alone[1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda line: parser.parse([line])[0], lines)) == list(alone[:200:2])
    assert not Path(os.environ["PYTREERAE_CACHE"]).exists()
    assert len(parser.parse([])) == 0


def test_a_treebank_without_xpos_takes_the_others(training, unseen, tmp_path):
    def tagged(tree, xpos):
        return dataclasses.replace(tree, xpos=[xpos(tag) for tag in tree.upos], features=[])

    trees = [tagged(tree, str.lower) for tree in training[:200]]
    trees += [tagged(tree, lambda _: "_") for tree in training[200:600]]
    parser = rae.Parser.train(trees, tmp_path / "p.safetensors", **TINY)
    for tree in parser.parse(tree.text for tree in unseen):
        assert tree.xpos == [tag.lower() for tag in tree.upos]


def test_lemmas_follow_tags_and_endings():
    rows = "walked walk 0, talked talk 0, tried try 0, cried cry 0, dried dry 0, Paris Paris 1"
    rows += ", jumped jump 0, went go 0, kicked kick 0"
    forms, lemmas, tags = zip(*map(str.split, rows.split(", ")), strict=True)
    tree = rae.Tree(forms, range(9), ["dep"] * 9, lemmas=lemmas)
    learned = Lemmatizer.learn(columns_of([tree]), np.array(tags, np.int64))
    new = Strings.of(["Fried", "parked", "Went", "Rome", "bent"])
    assert learned.lemmas(new, np.array([0, 0, 0, 1, 1]))[:] == [
        "fry",
        "park",
        "go",
        "Rome",
        "bent",
    ]


def test_scores_count_a_word_that_is_cut_wrongly_as_wrong():
    gold = rae.Tree(
        ["I", "ca", "n't", "go"],
        [4, 4, 4, 0],
        ["nsubj", "aux", "advmod", "root"],
        multiwords=[(2, 3, "can't")],
    )
    parsed = rae.Tree(
        ["I", "can't", "go"], [3, 3, 0], ["nsubj:pass", "aux", "root"], upos=["X", "_", "_"]
    )
    result = score_parses([(gold, parsed), (rae.Tree(), rae.Tree())])
    assert (result.sentences, result.gold_words, result.tokens) == (1, 4, 1)
    assert (result.words, result.las, result.upos) == (4 / 7, 4 / 7, 2 / 7)


@pytest.mark.parametrize("title", ["tokenizer ", ""])
def test_training_resumes_to_the_same_bytes_on_any_threads(training, tmp_path, monkeypatch, title):
    options = {"checkpoint": tmp_path / "c", "resume": True, "threads": 3, **TINY}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 3, title)
        rae.Parser.train(training[:100], tmp_path / "a.safetensors", **options)
    rae.Parser.train(training[:100], tmp_path / "a.safetensors", **options)
    rae.Parser.train(training[:100], tmp_path / "b.safetensors", threads=1, **TINY)
    assert (tmp_path / "a.safetensors").read_bytes() == (tmp_path / "b.safetensors").read_bytes()


def test_the_commands_train_and_evaluate(workshop, parser_path):
    command = ("parse", "train", "trees", "dev", "--dev", "dev", "-o", "p.safetensors", *SET_TINY)
    log = run_command(*command, "--plot", "p.png").stderr
    assert "tokenizer epoch 1/1" in log and "epoch 2/2" in log and "dev attachment accuracy" in log
    assert Path("p.png").exists() and not list(workshop.glob("*checkpoint*"))
    assert json.loads(run_command("info", "p.safetensors", "--json").stdout)["sentences"] == 641
    for path in ("p.safetensors", parser_path):
        result = json.loads(
            run_command("parse", "evaluate", "dev", "--parser", path, "--json").stdout
        )
        assert (
            result["sentences"] == 40 and result["tokens"] >= result["uas"] >= result["las"] > 0.5
        )
    assert command_lines("parse", "evaluate", "dev", "--parser", path)[-1].startswith("LAS")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train trees -o p.udpipe --epochs 2", "end it in .safetensors"),
        ("train trees -o p.safetensors --parser-options a=1", "has no UDPipe options"),
        ("train trees -o p.safetensors --set hiden=2", "choose from hidden"),
        ("train trees -o p.safetensors --patience 2", "needs a dev set"),
        ("train source -o p.safetensors", "source, line 1"),
        ("evaluate dev", "--parser"),
        (f"source --parser {STORED / 'v2-default.safetensors'}", "is no parser, and carries none"),
    ],
)
def test_mistakes_are_explained(workshop, arguments, cause):
    assert cause in run_command("parse", *arguments.split(), status=1).stderr


def test_ranks_train_the_parser_that_one_process_does(workshop):
    command = ("parse", "train", "trees", *SET_TINY, "--dev", "dev", "-o")
    succeed(*command, "alone.safetensors")
    succeed(*command, "exact.safetensors", ranks=2)
    succeed(*command, "frugal.safetensors", "--sync-every", 3, ranks=2)
    alone, exact, frugal = (rae.load(f"{n}.safetensors") for n in ("alone", "exact", "frugal"))
    losses = [[epoch["loss"] for epoch in p.info()["history"]] for p in (alone, exact)]
    assert losses[1] == pytest.approx(losses[0], rel=0.01)
    dev = rae.read_conllu("dev")
    assert frugal.evaluate(dev).las > alone.evaluate(dev).las - 0.15


def test_a_stored_parser_gives_its_recorded_trees():
    recorded = rae.read_conllu(STORED / "parsed.conllu")
    assert rae.load(STORED / "v2-parser.safetensors").parse(t.text for t in recorded) == recorded


def test_the_default_parser_is_the_environments(native_path, parser, lines, monkeypatch):
    with pytest.raises(rae.UsageError, match="PYTREERAE_PARSER"):
        rae.Parser()
    monkeypatch.setenv("PYTREERAE_PARSER", str(native_path))
    assert pickle.loads(pickle.dumps(rae.Parser())).parse(lines) == parser.parse(lines)


def test_every_method_of_a_model_with_a_parser_takes_strings(carrier, parser, lines):
    model, texts, trees = pickle.loads(pickle.dumps(carrier)), lines[:6], parser.parse(lines[:6])
    vectors = model.encode(trees)
    for given in (texts, iter(texts), np.array(texts), [*trees[:2], *texts[2:5], trees[5]]):
        np.testing.assert_array_equal(model.encode(given), vectors)
    np.testing.assert_array_equal(
        model.encode([f" {text.replace(' ', '  ')}" for text in texts]), vectors
    )
    for call in (
        lambda s: model.decode(vectors, s),
        model.reconstruct,
        model.respond,
        model.evaluate,
        lambda s: model.paraphrase(s, like=s[0]),
        lambda s: model.interpolate(s[0], s[1]),
        lambda s: model.score_responses(s, s[::-1]),
    ):
        assert call(texts) == call(trees)
    assert pickle.loads(pickle.dumps(model.parser)).parse(texts) == trees
    with pytest.raises(TypeError, match="in a list"):
        model.reconstruct(texts[0])
    further = rae.TreeRAE.train(texts, init=model, dialogue=(texts, texts))
    assert further.parser.parse(texts) == trees


def test_a_model_carries_only_a_native_parser(lines, parser_path):
    model = rae.TreeRAE.train(lines, parser=parser_path, paraphraser=False, **SMALL_MODEL)
    assert model.parser is None
    with pytest.raises(TypeError, match="trained with a native parser"):
        model.encode(lines)


@pytest.mark.parametrize("source", ["text", "trees"])
def test_commands_use_the_models_parser(workshop, native_path, lines, monkeypatch, source):
    Path("text").write_text("".join(f"{line}\n" for line in lines))
    run_command("train", source, "--parser", native_path, "-o", "m", "--hidden", 256, "--epochs", 1)
    assert read_model_file("m").part("parser")
    monkeypatch.setenv("PYTREERAE_PARSER", "absent")
    assert command_lines("reconstruct", "m", "-", stdin=f"{lines[0]}\n\n") == [lines[0], ""]
    for command in (
        ("encode", "-o", "v.npy"),
        ("paraphrase", "--like", lines[0]),
        ("show",),
        ("evaluate",),
    ):
        run_command(command[0], "m", "-", *command[1:], stdin=lines[1])
    assert f"# text = {lines[0]}" in command_lines("parse", "text", "--parser", "m")
    assert (
        "absent"
        in run_command("encode", "m", "text", "-o", "v.npy", "--parser", "absent", status=1).stderr
    )


def test_a_tree_classifier_carries_its_parser(native_path, parser, lines, tmp_path):
    labels, settings = (
        [len(line) % 2 for line in lines],
        {"encoder": "tree", "word_size": 8, "epochs": 1},
    )
    model = rae.Classifier.train(lines, labels, parser=parser, **settings)
    assert model.predict(lines) == model.predict(parser.parse(lines))
    rows = "".join(f"{label}\t{line}\n" for label, line in zip(labels, lines, strict=True))
    (table := tmp_path / "t.tsv").write_text(f"label\ttext\n{rows}")
    options = ("--encoder", "tree", "--set", "word_size=8", "--epochs", 1, "--parser", native_path)
    run_command("classify", "train", table, "-o", tmp_path / "m", *options)
    assert command_lines("classify", "predict", tmp_path / "m", table) == model.predict(lines)
    with pytest.raises(rae.UsageError, match="only a classifier with the tree encoder"):
        rae.Classifier.train(lines, labels, parser=parser)
