"""Records the installed release, for tests/test_released.py to hold later ones to.

    RELEASE/bin/python tools/record_release.py tests/released/COMMIT

A record holds the public signatures, commands and default settings, a pickle of each public
class, and what each pickle computes. Its data is synthetic. A record is never made again, so
`results` may gain entries but must keep those that it has.
"""

import dataclasses
import inspect
import json
import os
import pickle
import re
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import click
import numpy as np

import pytreerae as rae
from pytreerae.cli.main import main
from pytreerae.text.synthetic import synthetic_corpus

RCTM_KINDS = "attention rctm2 rctm1 additive rlm nlm lbl kn ibm1 fast-align".split()
PROTOCOLS = "__init__ __len__ __iter__ __contains__ __getitem__ __add__".split()
UNLISTED_COMMANDS = [["parse", "train"]]


def signatures():
    """By public name, a list of facts. One that ends in "required" binds every caller."""
    found = {}
    for name in rae.__all__:
        value = getattr(rae, name)
        if not inspect.isclass(value):
            found[name] = parameters(value)
            continue
        own = [base for base in value.__mro__ if base.__module__.startswith("pytreerae")]
        bases = [b for b in value.__mro__[1:-1] if b.__module__ == "builtins"]
        bases += [b for b in own[1:] if b.__name__ in rae.__all__]
        found[name] = [f"is a {base.__name__}" for base in bases]
        for member in sorted({key for base in own for key in vars(base)}):
            if member.startswith("_") and member not in PROTOCOLS:
                continue
            attribute = getattr(value, member)
            if inspect.isroutine(attribute) and not hasattr(attribute, "func"):
                found[f"{name}.{member}"] = parameters(attribute)
            else:
                found[f"{name}.{member}"] = ["attribute"]
    return found


def parameters(function):
    facts = []
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(given, 1):
        name, default = parameter.name, parameter.default
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            facts.append(f"takes {parameter.kind.description}")
        elif not name.startswith("_"):
            facts.append(
                f"{name} required" if default is parameter.empty else f"{name}={default!r}"
            )
            if parameter.kind != parameter.KEYWORD_ONLY:
                facts.append(f"{name} at {place}")
    return facts


def commands():
    """By command, a list of facts, as for `signatures`."""
    found, waiting = {}, [[], *UNLISTED_COMMANDS]
    for words in waiting:
        command = command_named(words)
        context = click.Context(command)
        if isinstance(command, click.Group):
            waiting += [[*words, name] for name in command.list_commands(context)]
        found[" ".join(["pytreerae", *words])] = flags(command)
    return found


def command_named(words):
    command = main
    for word in words:
        if isinstance(command, click.Group):
            command = command.get_command(click.Context(command), word)
        else:
            command = command.make_context(command.name, [word], resilient_parsing=True).command
    return command


def flags(command):
    facts, place = [], 0
    for parameter in command.params:
        about = parameter.to_info_dict()
        names = parameter.opts + parameter.secondary_opts
        if isinstance(parameter, click.Argument):
            place += 1
            names = [f"argument {place}"]
        values = 0 if about.get("is_flag") else about["nargs"]
        traits = ["takes any number" if values < 0 else f"takes {values}"]
        traits.append("required" if about["required"] else f"defaults to {about['default']!r}")
        traits += ["repeats"] * about["multiple"]
        traits += [f"reads {about['envvar']}"] * bool(about["envvar"])
        traits += [f"may be {choice}" for choice in about["type"].get("choices", ())]
        facts += [f"{name} {trait}" for name in names for trait in traits]
    return facts


def default_settings(trees):
    """What each `train` uses when it is given none."""
    data = Data(trees)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rae.PytreeraeWarning)
        models = {
            **{name: rae.TreeRAE.train(trees, preset=name) for name in ("default", "paper")},
            **{kind: rae.RCTM.train(data.pairs, kind=kind) for kind in RCTM_KINDS},
            "encoder": rae.SentenceEncoder.train(data.texts),
            "classifier": rae.Classifier.train(data.texts, data.labels),
            "pairs": rae.PairClassifier.train(data.pairs, data.labels),
            "acts": rae.ActTagger.train(data.turns, data.labels),
        }
    return {name: model.info()["settings"] for name, model in models.items()}


class Data:
    """Rows for every kind of model, from some trees."""

    def __init__(self, trees):
        self.texts = [tree.text for tree in trees]
        self.sources = [" ".join(tree.words[:5]).lower() for tree in trees]
        self.targets = [" ".join(tree.upos[:5]).lower() for tree in trees]
        self.pairs = list(zip(self.sources, self.targets, strict=True))
        self.labels = ["place" if "obl" in tree.relations else "none" for tree in trees]
        self.turns = [(n // 4, "ABB"[n % 3], text) for n, text in enumerate(self.texts)]


def examples(training, trees):
    """By name, an object to pickle. It writes the parser's model into the working folder."""
    seen, new = Data(training), Data(trees)
    small = {"word_size": 8, "unseen_words": 0, "batch_size": 16}
    tree_settings = small | {"hidden": 16, "max_slots": 12, "spares": 1, "bank_size": 100}
    made = {
        "autoencoder": rae.TreeRAE.train(
            training, dialogue=(training[:99], training[1:100]), **tree_settings
        ),
        "autoencoder-paper": rae.TreeRAE.train(training, preset="paper", hidden=8, **small),
        "encoder": rae.SentenceEncoder.train(seen.texts, **small),
        "encoder-linear": rae.SentenceEncoder.train(seen.texts, composition="linear", **small),
        "classifier": rae.Classifier.train(seen.texts[:60], seen.labels[:60], **small),
        "pair-classifier": rae.PairClassifier.train(seen.pairs, seen.labels, grid=3, **small),
        "act-tagger": rae.ActTagger.train(seen.turns, seen.labels, hidden=8, cue_rows=64, **small),
    }
    # No setting narrows this network, whose pickle would take megabytes.
    (tree_labels,) = (m for name, m in sys.modules.items() if name.endswith(".tree_labels"))
    with mock.patch.object(tree_labels, "_HIDDEN", 8):
        made["classifier-tree"] = rae.Classifier.train(
            training, seen.labels, encoder="tree", extras=False, **small
        )
    for kind in RCTM_KINDS:
        made[f"rctm-{kind}"] = rae.RCTM.train(
            seen.pairs, kind=kind, hidden=8, batch_size=8, frequent_words=4
        )
    autoencoder, translator = made["autoencoder"], made["rctm-attention"]
    with tempfile.TemporaryDirectory() as folder:
        made["encoder"].save(Path(folder, "model"))
        made["encoder-loaded"] = rae.load(Path(folder, "model"))
    nbest = [entry for entries in translator.translate(new.sources, 3) for entry in entries]
    conversation = made["act-tagger"].conversation()
    conversation.tag("A", seen.texts[0])
    vectors = rae.WordVectors(["the", "a", "near"], np.eye(3, 4, dtype=np.float32))
    contraction = rae.Tree(["Do", "n't"], [0, 1], ["root", "advmod"], multiwords=[(1, 2, "Don't")])
    parser = rae.Parser.train(
        training[:200],
        "parser.udpipe",
        tokenizer="epochs=2;dimension=16;batch_size=10",
        tagger="iterations=2;use_lemma=0;provide_lemma=0",
        parser="iterations=2;hidden_layer=8;embedding_form=8",
    )
    from sklearn.pipeline import make_pipeline

    return made | {
        "vectorizer": rae.SentenceVectorizer(vectors=vectors).fit(seen.texts),
        # No estimator of scikit-learn's follows, as their pickles do not outlast its releases.
        "pipeline": make_pipeline(rae.SentenceVectorizer(made["encoder"])).fit(seen.texts),
        "conversation": conversation,
        "parser": parser,
        "corpus": rae.Corpus([trees[0], rae.Tree(), contraction]),
        "tree": trees[0],
        "vocabulary": autoencoder.vocabulary,
        "word-vectors": vectors,
        "decoded": autoencoder.reconstruct(trees)[0],
        "paraphrase": next(p for found in autoencoder.paraphrase(trees) for p in found),
        "evaluation": autoencoder.evaluate(trees),
        "accuracy": made["classifier"].evaluate(new.texts, new.labels),
        "score": translator.score(new.pairs)[0],
        "perplexity": translator.perplexity(new.pairs),
        "nbest-entry": nbest[0],
        "tuning": rae.tune(translator, new.sources, nbest, new.targets),
        "error": rae.Error("the disk is full"),
        "input-error": rae.InputError("trees.conllu", 3, "a cycle"),
        "usage-error": rae.UsageError("hidden must be at least 1"),
        "warning": rae.PytreeraeWarning("skipped a sentence"),
    }


def results(value, trees):
    """What a user can get from an object, as JSON holds it."""
    calls, found = uses(value, trees), {"class": type(value).__name__}
    for name, call in calls.items():
        try:
            found[name] = plain(call())
        except rae.UsageError:  # as when a language model is asked to translate
            continue
    return found


def uses(value, trees):
    data = Data(trees)
    match type(value).__name__:
        case "TreeRAE":
            vectors = value.encode(trees)
            return {
                "info": value.info,
                "encode": lambda: vectors,
                "decode": lambda: value.decode(vectors, trees),
                "decode without trees": lambda: value.decode(vectors[:2]),
                "reconstruct": lambda: value.reconstruct(trees),
                "interpolate": lambda: value.interpolate(trees[0], trees[1], 3),
                "paraphrase": lambda: value.paraphrase(trees, 2),
                "respond": lambda: value.respond(trees[:2]),
                "score_responses": lambda: value.score_responses(trees[:-1], trees[1:]),
                "evaluate": lambda: value.evaluate(trees),
            }
        case "RCTM":
            nbest = [
                rae.NBestEntry(n, text) for n in range(len(trees)) for text in data.targets[:2]
            ]
            features = rae.tune(value, data.sources, nbest, data.targets).weights
            weights = dict.fromkeys(features, 1.0)
            return {
                "info": value.info,
                "score": lambda: value.score(data.pairs),
                "perplexity": lambda: value.perplexity(data.pairs),
                "beam": lambda: value.translate(data.sources[:2], 2),
                "sample": lambda: value.translate(data.sources[:2], 2, temperature=1.0, seed=1),
                "rescore": lambda: rae.rescore(value, data.sources, nbest, weights)[0],
            }
        case "SentenceEncoder":
            return {
                "info": value.info,
                "encode": lambda: value.encode(data.texts)[:, :16],
                "similarity": lambda: value.similarity(data.texts[:-1], data.texts[1:]),
                "nearest": lambda: value.nearest(data.texts[:1], data.texts, 3),
            }
        case "Classifier" | "PairClassifier" | "ActTagger" as name:
            rows = {"Classifier": trees, "PairClassifier": data.pairs, "ActTagger": data.turns}[
                name
            ]
            return {
                "info": value.info,
                "probabilities": lambda: value.probabilities(rows),
                "predict": lambda: value.predict(rows),
                "evaluate": lambda: value.evaluate(rows, data.labels),
            }
        case "SentenceVectorizer" | "Pipeline":
            return {
                "transform": lambda: value.transform(data.texts)[:, :16],
                "features": lambda: len(value.get_feature_names_out()),
            }
        case "Conversation":
            return {
                "last": lambda: value.probabilities,
                "tag": lambda: [(value.tag(*turn[1:]), value.probabilities) for turn in data.turns],
            }
        case "Parser":
            return {
                "parse": lambda: list(value.parse(data.texts[:2])),
                "split": lambda: list(value.split(" ".join(data.texts))),
            }
        case "Corpus":
            return {"trees": lambda: list(value + value[:1]), "words": lambda: value.word_count}
        case "Vocabulary":
            return {"words": lambda: list(value), "ids": lambda: value.ids(trees[0].words)}
    return {"value": lambda: value}


def plain(value):
    if isinstance(value, rae.Decoded):
        names = ["distance", "confidence", "tokens"]
        names += ["score", "scores", "edits"] * isinstance(value, rae.Paraphrase)
        tree = {"heads": value.tree.heads, "relations": value.tree.relations}
        return plain({"text": str(value), **tree, **{n: getattr(value, n) for n in names}})
    if isinstance(value, Exception):
        return {"message": str(value), **vars(value)}
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    return float(f"{value:.7g}") if isinstance(value, float) else value


class PortablePickler(pickle.Pickler):
    def reducer_override(self, value):
        """A parser's pickle holds an absolute path, which would tie a record to one machine."""
        if isinstance(value, rae.Parser):
            make, (path,) = value.__reduce__()
            return make, (Path(path).name,)
        return NotImplemented


def write_json(name, value):
    """With each innermost list on one line."""
    text = json.dumps(value, indent=1)
    text = re.sub(r"\[\n[^\[\]{}]*\]", lambda found: " ".join(re.split(r"\n *", found[0])), text)
    Path(name).write_text(text + "\n", encoding="utf-8")


def record(folder):
    folder.mkdir(parents=True)
    os.chdir(folder)
    corpus = synthetic_corpus(404)
    rae.write_conllu(corpus[400:], "trees.conllu")
    trees = rae.read_conllu("trees.conllu")
    write_json("signatures.json", signatures())
    write_json("commands.json", commands())
    write_json("settings.json", default_settings(trees))
    found = {}
    for name, value in examples(corpus[:400], trees).items():
        with Path(f"{name}.pickle").open("wb") as file:
            PortablePickler(file, protocol=4).dump(value)  # NumPy 1 cannot read NumPy 2's at 5
        found[name] = results(value, trees)
    write_json("results.json", found)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
