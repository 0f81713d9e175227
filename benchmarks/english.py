"""The model `english`, beside the tools that a user would pick instead.

    python benchmarks/english.py DATA FOLDER STAGE... [--model MODEL]

The stages are meaning, adapt, exact, speed, cold and parsing. FOLDER keeps what they make.
It needs the `bench` extra.

MiniLM is timed in ONNX Runtime's int8, and scored by the dense part of precise vectors. The static
model is this model's own table of word pieces, with no context, run by model2vec. No setting was
chosen on the sets here; of SQuAD's questions, every seventh from the fourth served for that.
"""

import argparse
import functools
import itertools
import timeit
import warnings
from pathlib import Path

import numpy as np
from commands import run
from corpora import rows_of
from parsing import race, show_rates
from peers.minilm import onnx_runtime_int8

import pytreerae as rae
from pytreerae.api.tree_rae import engine_of
from pytreerae.arrays import unit_rows
from pytreerae.tasks.classify.scoring import spearman

COLLECTIONS = {"SQuAD": ("squad-sentences", 7), "Cranfield": ("cranfield", 1)}  # and query step
RANKS = 10
SHORT_LINE = 200  # characters


@functools.cache
def collection(data, title):
    """The documents, the queries, and for each query, whether each document answers it."""
    name, step = COLLECTIONS[title]
    folder = data / "retrieval" / name
    document_ids, documents = zip(*rows_of(folder / "corpus.tsv.gz", "id", "text"), strict=True)
    judged_pairs = rows_of(folder / "qrels.tsv.gz", "query", "doc")
    query_ids, queries = zip(*rows_of(folder / "queries.tsv.gz", "id", "text")[::step], strict=True)
    rows = {query: row for row, query in enumerate(query_ids)}
    columns = {document: column for column, document in enumerate(document_ids)}
    answers = np.zeros((len(queries), len(documents)), bool)
    for query, document in judged_pairs:
        if query in rows and document in columns:
            answers[rows[query], columns[document]] = True
    return documents, queries, answers


def ndcg(scores, answers):
    best = np.argsort(-scores, axis=1, kind="stable")[:, :RANKS]
    discounts = 1 / np.log2(np.arange(RANKS) + 2)
    ideal = (np.arange(RANKS) < answers.sum(axis=1, keepdims=True)) @ discounts
    found = np.take_along_axis(answers, best, axis=1) @ discounts
    return np.mean(found[ideal > 0] / ideal[ideal > 0])


def auc(scores, is_like):
    like = scores[is_like, None]
    unlike = scores[~is_like]
    return float(np.mean(like > unlike) + np.mean(like == unlike) / 2)


def banking_accuracy(encode, data):
    """Of giving each test query the intent of its nearest training query."""
    labels, known = zip(*rows_of(data / "banking77/train.tsv.gz", "label", "text"), strict=True)
    true, asked = zip(*rows_of(data / "banking77/test.tsv.gz", "label", "text"), strict=True)
    nearest = (encode(asked) @ encode(known).T).argmax(axis=1)
    return np.mean(np.array(labels)[nearest] == np.array(true))


def show_figures(title, encode, data):
    """`encode` takes a tuple of texts, and gives rows of unit length."""

    def labels_and_cosines(path, columns):
        labels, firsts, seconds = zip(*rows_of(data / path, *columns), strict=True)
        return np.array(labels, float), np.einsum("ij,ij->i", encode(firsts), encode(seconds))

    scores, cosines = labels_and_cosines("stsb/test.tsv.gz", ("score", "text_a", "text_b"))
    figures = {"STS-B": spearman(cosines, scores)}
    labels, cosines = labels_and_cosines("paws/dev.tsv.gz", ("label", "text_a", "text_b"))
    figures["PAWS"] = auc(cosines, labels == 1)
    figures["Banking77"] = banking_accuracy(encode, data)
    show_row(title, figures | retrieval_figures(encode, encode, data))


def retrieval_figures(encode_queries, encode_documents, data):
    figures = {}
    for title in COLLECTIONS:
        documents, queries, answers = collection(data, title)
        figures[title] = ndcg(encode_queries(queries) @ encode_documents(documents).T, answers)
    return figures


def show_row(title, figures):
    print(f"{title:32}", *(f"{name} {value:.3f} " for name, value in figures.items()), flush=True)


def bm25_figures(data):
    """With bm25s's defaults, English stop words and Snowball stems."""
    import bm25s
    import Stemmer

    def terms(texts):
        stemmer = Stemmer.Stemmer("english")
        return bm25s.tokenize(list(texts), stemmer=stemmer, return_ids=False, show_progress=False)

    figures = {}
    for title in COLLECTIONS:
        documents, queries, answers = collection(data, title)
        index = bm25s.BM25()
        index.index(terms(documents), show_progress=False)
        scores = np.array([index.get_scores(query or [""]) for query in terms(queries)])
        figures[title] = ndcg(scores, answers)
    return figures


def static_model(model):
    import model2vec
    import tokenizers

    network = engine_of(model).meaning
    ids = {piece: number for number, piece in enumerate(network.pieces.texts)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    table = network.rows() * network.weights()[:, None]
    static = model2vec.StaticModel(table, tokenizer, normalize=True)
    return lambda texts: static.encode(list(texts))


def meaning(data, folder, name):
    """The vectors that `encode` writes, and then the same with parts taken out."""
    model = rae.load(name)
    parts = engine_of(model).encoder.parts
    owners = np.repeat([part.name for part in parts], [part.size for part in parts])

    def without(encode, *names):
        return lambda texts: unit_rows(encode(texts)[:, ~np.isin(owners, names)])

    fast = functools.cache(model.encode)
    precise = functools.cache(functools.partial(model.encode, precise=True))
    others = [part.name for part in parts[1:]]
    show_figures("fast", fast, data)
    show_figures("precise", precise, data)
    show_figures("MiniLM", without(precise, *others), data)
    show_row("precise queries, fast documents", retrieval_figures(precise, fast, data))
    show_row("BM25", bm25_figures(data))
    show_figures("static", static_model(model), data)
    show_figures("fast, dense part alone", without(fast, *others), data)
    for part in parts:
        show_figures(f"fast, without {part.name}", without(fast, part.name), data)


def adapt(data, folder, name):
    """To Banking77's training queries: as plain text, and with each paired within its intent."""
    rows = rows_of(data / "banking77/train.tsv.gz", "label", "text")
    pairs = [f"{a}\t{b}" for (x, a), (y, b) in itertools.pairwise(rows) if x == y]
    files = {"queries": [text for _, text in rows], "pairs": ["text_a\ttext_b", *pairs]}
    for file, lines in files.items():
        (folder / file).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    for title, options in {"text": [], "pairs": ["--pairs", folder / "pairs"]}.items():
        path = folder / f"adapted-{title}.safetensors"
        command = ["train", folder / "queries", "--init", name, "-q", "-o", path, *options]
        _, seconds, megabytes = run(*command)
        title = f"{title}: {seconds:.0f} s, {megabytes:.0f} MB"
        show_figures(title, rae.load(path).encode, data)


def exact(data, folder, name):
    """The share of lines that come back from rounded vectors."""
    import ml_dtypes

    def int8(vectors):
        return np.rint(127 * vectors).astype(np.int8)

    roundings = {
        "float16": lambda vectors: vectors.astype(np.float16),
        "bfloat16": lambda vectors: vectors.astype(ml_dtypes.bfloat16).astype(np.float32),
        "int8, by the largest number": lambda rows: int8(rows / abs(rows).max(1)[:, None]),
        "int8, by 127": int8,
    }
    texts = {
        "wiki-trivia": rae.read_lines(data / "wiki-trivia/test.txt.gz"),
        "ud-ewt": [tree.text for tree in rae.read_conllu(data / "ud-ewt/test.conllu.gz")],
        "messy lines": rae.read_lines(Path(__file__).parents[1] / "tests/inputs/messy.txt"),
    }
    model = rae.load(name)
    for title, lines in texts.items():
        vectors = model.encode(lines)
        is_short = np.array([len(line) <= SHORT_LINE for line in lines])
        for kind, rounded in roundings.items():
            back = model.decode(rounded(vectors), method="exact")
            is_same = np.array([a == b for a, b in zip(lines, back, strict=True)])
            wrongly_sure = sum(text.exact for text in back) - is_same.sum()
            shares = f"{is_same.mean():.2%} exact, and {is_same[is_short].mean():.2%} of short ones"
            print(f"{title}, {kind}: {shares}; {wrongly_sure} wrong ones called exact")


def speed(data, folder, name):
    lines = rae.read_lines(data / "wiki-trivia/train.txt.gz")[:6000]
    model = rae.load(name)
    contenders = {
        "fast": model.encode,
        "precise": functools.partial(model.encode, precise=True),
        "MiniLM": onnx_runtime_int8(folder),
        "static": static_model(model),
    }
    show_rates(race({title: (work, lines) for title, work in contenders.items()}, len), "lines")

    contenders["MiniLM"] = onnx_runtime_int8(folder, queries=True)
    for title, encode in contenders.items():
        waits = [timeit.timeit(functools.partial(encode, [line]), number=1) for line in lines[:300]]
        print(f"{title}: one query takes {1e3 * np.median(waits):.2f} ms")


def cold(data, folder, name):
    """Whole commands: their time for one line, and their peak memory for many."""
    lines = rae.read_lines(data / "wiki-trivia/train.txt.gz")[:10_000]
    for file, chosen in {"one.txt": lines[:1], "many.txt": lines}.items():
        (folder / file).write_text("".join(f"{line}\n" for line in chosen), encoding="utf-8")
    for title, options in {"fast": [], "precise": ["--precise"]}.items():
        command = ["encode", name, "-o", folder / "vectors.npy", *options]
        seconds = min(run(*command, folder / "one.txt")[1] for _ in range(3))
        _, _, megabytes = run(*command, folder / "many.txt")
        print(f"{title}: one line in {seconds:.2f} s; {len(lines):,} in {megabytes:.0f} MB")


def parsing(data, folder, name):
    """parsing.py measures the speed, which is the same for any parser of this size."""
    print(rae.Parser(name).evaluate(rae.read_conllu(data / "ud-ewt/test.conllu.gz")))


if __name__ == "__main__":
    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    stages = [meaning, adapt, exact, speed, cold, parsing]
    by_name = {stage.__name__: stage for stage in stages}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("stages", nargs="+", choices=by_name)
    parser.add_argument("--model", default="english")
    given = parser.parse_args()
    given.folder.mkdir(exist_ok=True)
    for stage in given.stages:
        by_name[stage](given.data, given.folder, given.model)
