"""The native parser beside UDPipe and spaCy, and encoding from raw text beside a transformer."""

from __future__ import annotations

import argparse
import dataclasses
import importlib.util
import statistics
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from commands import run
from corpora import GLOVE, PARSER, WIKI

import pytreerae as rae

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "wiki-trivia/{}.txt.gz"
SCORES = ("tokens", "words", "upos", "xpos", "features", "lemmas", "uas", "las")


def train(output: Path, *arguments: object) -> Path:
    """A file that is already there is kept."""
    if not output.exists():
        _, seconds, megabytes = run(*arguments, "-o", output)
        size = output.stat().st_size / 1e6
        print(
            f"{output.name}: {seconds:.0f} s, {megabytes:.0f} MB of memory, a file of {size:.1f} MB"
        )
    return output


def english(data: Path, folder: Path) -> Path:
    treebanks = (data / f"ud-{name}/train.conllu.gz" for name in ("ewt", "atis"))
    return train(
        folder / "english.safetensors", "parse", "train", *treebanks, "--vectors", data / GLOVE
    )


def retyped(tree: rae.Tree, case: Callable[[str], str]) -> rae.Tree:
    """In another case, and without a final stop."""
    has_stop = len(tree) > 1 and tree.words[-1] in (".", "?", "!") and len(tree) not in tree.heads
    size = len(tree) - (has_stop and tree.heads[-1] > 0)
    lists = {n: v[:size] for n, v in vars(tree).items() if n not in ("multiwords", "spaces")}
    lists["words"] = list(map(case, lists["words"]))
    return rae.Tree(**lists, multiwords=[(a, b, case(text)) for a, b, text in tree.multiwords])


def show_scores(title: str, parsers: dict[str, Path], trees: Iterable[rae.Tree]) -> None:
    for name, path in parsers.items():
        result = dataclasses.asdict(rae.Parser(path, cache=False).evaluate(trees))
        print(f"{title}, {name}:", ", ".join(f"{n} {100 * result[n]:.1f}" for n in SCORES))


def sentence_f1(parser: Path, trees: rae.Corpus) -> float:
    """Of splitting the sentences, joined as one paragraph."""

    def spans(sentences: Iterable[str]) -> set[tuple[int, int]]:
        end = 0
        return {(end, end := end + len("".join(text.split()))) for text in sentences}

    texts = [tree.text for tree in trees]
    gold, found = spans(texts), spans(rae.Parser(parser).split(" ".join(texts)))
    return 2 * len(gold & found) / (len(gold) + len(found))


def accuracy(data: Path, folder: Path, part: str) -> None:
    parsers = {"native": english(data, folder), "UDPipe": data / PARSER}
    trees = rae.read_conllu(data / f"ud-ewt/{part}.conllu.gz")
    show_scores("EWT", parsers, trees)
    for title, case in (("lower case", str.lower), ("capitals", str.upper)):
        show_scores(f"EWT, {title}, no stop", parsers, [retyped(tree, case) for tree in trees])
    show_scores("Atis", parsers, rae.read_conllu(data / f"ud-atis/{part}.conllu.gz"))
    for name, path in parsers.items():
        print(f"EWT as running text, {name}: sentences {100 * sentence_f1(path, trees):.1f}")


def french(data: Path, folder: Path, part: str) -> None:
    """Both see the dev set, by which UDPipe chooses its epochs."""
    files = data / "ud-french/train.conllu.gz", "--dev", data / "ud-french/dev.conllu.gz"
    names = {"native": "french.safetensors", "UDPipe": "french.udpipe"}
    parsers = {name: train(folder / file, "parse", "train", *files) for name, file in names.items()}
    show_scores("French", parsers, rae.read_conllu(data / f"ud-french/{part}.conllu.gz"))


def race(
    runs: dict[str, tuple[Callable[[list[str]], object], list[str]]],
    unit: Callable[[list[str]], int],
) -> dict[str, float]:
    """Each one's median rate over five rounds, after a warm-up. Every round has new lines."""
    rates: dict[str, list[float]] = {name: [] for name in runs}
    for turn in range(6):
        for name, (work, lines) in runs.items():
            batch, start = lines[turn::6], time.perf_counter()
            work(batch)
            seconds = time.perf_counter() - start
            rates[name].append(unit(batch) / seconds)
    return {name: statistics.median(found[1:]) for name, found in rates.items()}


def show_rates(rates: dict[str, float], unit: str) -> None:
    first = next(iter(rates.values()))
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} {unit} a second; the first is {first / rate:.2f} times that")


def speed(data: Path, folder: Path, part: str) -> None:
    """On lines that no parser has met. Words are counted as UDPipe cuts them."""
    path, trees = english(data, folder), rae.read_conllu(data / WIKI.format("train"))[:18_000]
    lines, sizes = [tree.text for tree in trees], {tree.text: len(tree) for tree in trees}
    runs = {
        "native, one thread": (rae.Parser(path, jobs=1).parse, lines),
        "native, two threads": (rae.Parser(path, jobs=2).parse, lines),
        "UDPipe": (rae.Parser(data / PARSER, jobs=1, cache=False).parse, lines[:1200]),
    }
    if importlib.util.find_spec("en_core_web_sm"):
        import spacy

        nlp = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])
        for size in (64, 256):
            runs[f"spaCy, batches of {size}"] = (
                lambda batch, n=size: list(nlp.pipe(batch, batch_size=n)),
                lines[:3600],
            )
    rates = race(runs, lambda batch: sum(map(sizes.get, batch)))
    show_rates(rates, "words")


def longest(data: Path, folder: Path, part: str) -> None:
    """The whole command on one line, up to the limit. One word repeated gives many cycles."""
    path, line = english(data, folder), folder / "line.txt"
    words = [w for w in " ".join(rae.read_lines(data / TEXT.format("dev"))).split() if w.isalpha()]
    for name, batch in (("text", words), ("one word", ["and"] * len(words))):
        for size in (10, 1000, 4990):
            line.write_text(" ".join(batch[:size]), encoding="utf-8")
            _, seconds, megabytes = run("parse", line, "--parser", path)
            print(f"{size} words of {name}: {seconds:.2f} s, {megabytes:.0f} MB")


def encoding(data: Path, folder: Path, part: str) -> None:
    import torch
    from sentence_transformers import SentenceTransformer

    text = data / TEXT.format("dev"), "--parser", english(data, folder)
    options = "--vectors", data / GLOVE, "--epochs", 1, "--set", "paraphraser=false"
    model = rae.load(train(folder / "model.safetensors", "train", *text, *options))
    lines = rae.read_lines(data / TEXT.format("train"))[:18_000]
    peer = SentenceTransformer(MINILM, device="cpu")
    for threads in (1, 2):
        torch.set_num_threads(threads)
        runs = {"pytreerae": (lambda batch, n=threads: model.encode(batch, threads=n), lines)}
        for size in (16, 64):
            runs[f"MiniLM, batches of {size}"] = (
                lambda batch, n=size: peer.encode(batch, batch_size=n),
                lines[:1800],
            )
        print(f"On {threads} thread(s):")
        show_rates(race(runs, len), "sentences")


def main() -> None:
    # A command's peak memory is at least this process's, so `longest` comes before the peers load.
    parts = {part.__name__: part for part in (longest, accuracy, french, speed, encoding)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--folder", type=Path, default=Path("build/parsers"), help="for the models")
    parser.add_argument("--set", default="test", choices=["dev", "test"])
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    for name in filter(options.parts.__contains__, parts):
        parts[name](options.data, options.folder, options.set)


if __name__ == "__main__":
    main()
