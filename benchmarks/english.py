"""The model of `setup english`, beside the tools that a user would pick instead.

    python benchmarks/english.py DATA FOLDER STAGE...

The stages are setup, commercial, meaning, exact, speed, parsing, paraphrases and adapt. FOLDER is
the cache and data folder, for the models. `setup` downloads from a local server, whose files are
cut from DATA. MiniLM runs in ONNX Runtime's int8. It needs the `bench` extra, and spaCy's
en_core_web_lg.
"""

import functools
import itertools
import os
import runpy
import sys
import time
import timeit
import warnings
from pathlib import Path

import numpy as np
from commands import run
from paraphrases import judged, sources
from parsing import race, show_rates
from peers.minilm import onnx_runtime_int8
from semantic import exactness, meaning_figures, rows_of
from writing import bleu

import pytreerae as rae
from pytreerae.arrays import unit_rows

SERVER = Path(__file__).parents[1] / "tools/serve_data.py"
FLAN, DEV_LINES = "google/flan-t5-base", 60
# Its prompt, and the length of the runs of tokens that it may not copy.
FLAN_SETTINGS = [
    ("Paraphrase this sentence: {}", 0),
    ("Paraphrase this sentence: {}", 8),
    ("Write the following sentence in other words, and keep its meaning.\n\n{}", 0),
]


def setup(data, folder, *options):
    with runpy.run_path(str(SERVER))["serving"](folder / "served", data):
        command = "setup", "english", "--sources", folder / "served/sources.tsv", *options
        print("{1:.0f} s, {2:.0f} MB".format(*run(*command)))


def commercial(data, folder):
    setup(data, folder, "--commercial", "-o", path := folder / "commercial.safetensors")
    print(meaning_figures(rae.load(path).encode, data))


def tf_idf(data, **options):
    """It is fitted on every text that it will be asked about, as a user's would be."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = []

    def note_texts(asked):
        texts.extend(asked)
        return np.arange(len(asked))[:, None]

    meaning_figures(note_texts, data)
    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options).fit(texts)
    return vectorizer.transform


def spacy_vectors():
    """The mean of a document's word vectors, which needs only the tokenizer."""
    import spacy

    nlp = spacy.load("en_core_web_lg")
    return lambda texts: unit_rows(np.array([doc.vector for doc in nlp.tokenizer.pipe(texts)]))


def encoders(data, folder):
    return {
        "english": rae.load("english").encode,
        "MiniLM": onnx_runtime_int8(folder),
        "tf-idf of words": tf_idf(data),
        "tf-idf of letters": tf_idf(data, analyzer="char_wb", ngram_range=(3, 4)),
        "spaCy": spacy_vectors(),
    }


def meaning(data, folder):
    for name, encode in encoders(data, folder).items():
        print(f"{name:18}", meaning_figures(encode, data), flush=True)


def exact(data, folder):
    exactness(rae.load("english"), data)


def speed(data, folder):
    lines = rae.read_lines(data / "wiki-trivia/train.txt.gz")[:12_000]
    contenders = encoders(data, folder)
    runs = {name: (encode, lines) for name, encode in contenders.items()}
    show_rates(race(runs, len), "sentences")

    contenders["MiniLM"] = onnx_runtime_int8(folder, queries=True)
    for name, encode in contenders.items():
        waits = [timeit.timeit(functools.partial(encode, [line]), number=1) for line in lines[:500]]
        print(f"{name:18} one query takes {1e3 * np.median(waits):.2f} ms")


def parsing(data, folder):
    """parsing.py measures the speed, which is the same for any parser of this size."""
    print(rae.Parser("english").evaluate(rae.read_conllu(data / "ud-ewt/test.conllu.gz")))


def flan():
    """It gives the best of four beams whose words differ from the source's."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(FLAN)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(FLAN)

    def letters(text):
        return "".join(filter(str.isalnum, text.lower()))

    def write(lines, prompt, longest_copy):
        found = [""] * len(lines)
        for rows in np.array_split(np.argsort(list(map(len, lines))), len(lines) // 12):
            batch = tokenizer(
                [prompt.format(lines[r]) for r in rows], return_tensors="pt", padding=True
            )
            search = {"num_beams": 4, "num_return_sequences": 4}
            search["max_new_tokens"] = batch.input_ids.shape[1] + 8
            written = network.generate(**batch, **search, encoder_no_repeat_ngram_size=longest_copy)
            texts = tokenizer.batch_decode(written, skip_special_tokens=True)
            for row, text in reversed(list(zip(rows.repeat(4), texts, strict=True))):
                found[row] = text if letters(text) != letters(lines[row]) else found[row]
        return found

    return write


def paraphrases(data, folder):
    dev, lines = sources(data, "dev")["news"][::5][:DEV_LINES], sources(data, "test")["news"]
    write, model = flan(), rae.load("english")

    def soundness(setting):
        prompt, longest_copy = setting
        return judged(dev, write(dev, prompt, longest_copy), folder / "flan-dev")["sound"]

    best = max(FLAN_SETTINGS, key=soundness)
    model.paraphrase(dev)
    for name, work in {
        "english": lambda: ["".join(found) for found in model.paraphrase(lines)],
        "flan": lambda: write(lines, *best),
    }.items():
        start, outputs = time.perf_counter(), work()
        print(f"{name}: {len(lines) / (time.perf_counter() - start):.1f} lines a second")
        judged(lines, outputs, folder / name)


def adapt(data, folder):
    """To Banking77's training queries: as plain text, and with each paired within its intent."""
    rows = rows_of(data / "banking77/train.tsv.gz", "label", "text")
    asked = [text for (text,) in rows_of(data / "banking77/test.tsv.gz", "text")][::6]
    pairs = [f"{a}\t{b}" for (x, a), (y, b) in itertools.pairwise(rows) if x == y]
    for name, lines in (("queries", [r[1] for r in rows]), ("pairs", ["text_a\ttext_b", *pairs])):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    for name, options in {
        "english": None,
        "text": (),
        "pairs": ("--pairs", folder / "pairs"),
    }.items():
        path = name if options is None else folder / f"adapted-{name}.safetensors"
        if options is not None:
            command = "train", folder / "queries", "--init", "english", "-q", "-o", path, *options
            print("{1:.0f} s, {2:.0f} MB".format(*run(*command)))
        model = rae.load(path)
        written = model.decode(model.encode(asked, part="meaning"))
        print(
            name,
            meaning_figures(model.encode, data),
            f" BLEU {bleu(written, asked):.1f}",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    data, folder = map(Path, sys.argv[1:3])
    folder.mkdir(exist_ok=True)
    os.environ["PYTREERAE_CACHE"] = str(folder)
    os.environ["PYTREERAE_HOME"] = str(folder)
    for stage in sys.argv[3:]:
        globals()[stage](data, folder)
