"""What a user can get from each stored object, as JSON holds it.

A record is never made again, so these calls may gain entries but must keep those that they have.
They use the public interface alone, since they also run under the release that is recorded.
"""

import dataclasses
import itertools
import json
import pickle
import warnings
from pathlib import Path

import numpy as np

import pytreerae as rae

OUTSIDE_SIZE = 12  # of the vectors at the far end of a recorded bridge


class Data:
    """Rows for every kind of model, from some trees."""

    def __init__(self, trees):
        self.texts = [tree.text for tree in trees]
        self.sources = [" ".join(tree.words[:5]).lower() for tree in trees]
        self.targets = [" ".join(tree.upos[:5]).lower() for tree in trees]
        self.pairs = list(zip(self.sources, self.targets, strict=True))
        self.labels = ["place" if "obl" in tree.relations else "none" for tree in trees]
        self.turns = [(n // 4, "ABB"[n % 3], text) for n, text in enumerate(self.texts)]


def outside_vectors(texts):
    """Another encoder's space: how often each of some common letters occurs."""
    counts = [[text.count(letter) for letter in "etaoinshrdlb"] for text in texts]
    counts = np.array(counts, np.float32).reshape(-1, OUTSIDE_SIZE)
    return counts - counts.mean(axis=1, keepdims=True)


def outputs_of_file(name):
    """Of a pickle or a model file in the working folder, which holds a record."""
    is_pickle = name.endswith(".pickle")
    value = pickle.loads(Path(name).read_bytes()) if is_pickle else rae.load(name)
    found = {"class": type(value).__name__}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rae.PytreeraeWarning)
        for use, call in uses(value, rae.read_conllu("trees.conllu"), Path(name).stem).items():
            try:
                found[use] = plain(call())
            except rae.UsageError:  # as when a language model is asked to translate
                continue
    return json.loads(json.dumps(found))


def resumed(checkpoint):
    """The model that the run of a record's checkpoint ends in. It starts if there is none."""
    trees = rae.read_conllu("training.conllu")
    pairs = [(a, b, int(a.words[0] == b.words[0])) for a, b in itertools.pairwise(trees)]
    return rae.TreeRAE.train(
        trees,
        pairs=pairs,
        preset="semantic",
        meaning_size=16,
        form_size=8,
        word_size=4,
        ngram_rows=64,
        batch_size=8,
        writer_hidden=8,
        writer_epochs=2,
        writer_batch_size=8,
        paraphraser=False,
        checkpoint=checkpoint,
        resume=True,
    )


def losses(model):
    info = model.info()
    return {key: [epoch["loss"] for epoch in info[key]] for key in ("history", "writer_history")}


def semantic_uses(model, trees, name):
    """`name`.npy holds the vectors that the release gave for the trees, and some again."""
    sentences = [tree.text for tree in trees] if model.parser else list(trees)
    stored = np.load(f"{name}.npy")
    meanings = stored[:, : model.info()["settings"]["meaning_size"]]
    return {
        "info": model.info,
        "encode": lambda: model.encode(sentences[:3]),
        "encode the meaning": lambda: model.encode(sentences[3:], part="meaning"),
        "decode": lambda: model.decode(stored),
        "decode from 16 bits": lambda: list(map(str, model.decode(stored.astype(np.float16)))),
        "write": lambda: model.decode(stored[:4], method="fluent", n=2),
        "write from meanings": lambda: model.decode(meanings[4:6]),
        "write from a midpoint": lambda: model.decode(stored[:1] + stored[1:2]),
        "reconstruct": lambda: list(map(str, model.reconstruct(sentences))),
        "search": lambda: model.search(sentences[2:4], stored, 3),
        "search a file": lambda: model.search(sentences[4], f"{name}.npy", 2),
        "duplicates": lambda: model.duplicates(stored, 0.999),
        "topics": lambda: model.topics(sentences, 2),
        "interpolate": lambda: model.interpolate(sentences[0], sentences[1], 3),
        "paraphrase": lambda: model.paraphrase(sentences[:4], 2),
        "respond": lambda: model.respond(sentences[:2]),
        "score_responses": lambda: model.score_responses(sentences[:3], sentences[1:4]),
        "evaluate": lambda: model.evaluate(sentences),
    }


def bridge_uses(bridge, trees):
    outside = outside_vectors(Data(trees).texts)
    return {
        "info": bridge.info,
        "search": lambda: bridge.search(trees[:2], outside, 3),
        "write": lambda: bridge.write(outside[:3]),
        "write by an encoder": lambda: bridge.write(outside[:2], 2, encoder=outside_vectors),
        "encode": lambda: bridge.model.encode(trees[:1]),
    }


def uses(value, trees, name):
    data = Data(trees)
    match type(value).__name__:
        case "TreeRAE" if value.info()["preset"] == "semantic":
            return semantic_uses(value, trees, name)
        case "Bridge":
            return bridge_uses(value, trees)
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
        case "Classifier" | "PairClassifier" | "ActTagger" as kind:
            inputs = {"Classifier": trees, "PairClassifier": data.pairs, "ActTagger": data.turns}
            rows = inputs[kind]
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
                "info": value.info,
                "evaluate": lambda: value.evaluate(trees),
                "split": lambda: list(value.split(" ".join(data.texts))),
            }
        case "Corpus":
            return {"trees": lambda: list(value + value[:1]), "words": lambda: value.word_count}
        case "Vocabulary":
            return {"words": lambda: list(value), "ids": lambda: value.ids(trees[0].words)}
    return {"value": lambda: value}


def plain(value):
    if isinstance(value, rae.Decoded):
        names = ["distance", "confidence", "tokens", "method"]
        if isinstance(value, rae.Paraphrase):
            names += ["score", "scores", "edits"]
        tree = {"heads": value.tree.heads, "relations": value.tree.relations}
        return plain({"text": str(value), **tree, **{n: getattr(value, n) for n in names}})
    if isinstance(value, Exception):
        return {"message": str(value), **vars(value)}
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, rae.Hits | rae.Duplicate | rae.Topic):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    return float(f"{value:.7g}") if isinstance(value, float) else value
