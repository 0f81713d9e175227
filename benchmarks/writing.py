"""The writer and the bridge: sentences from any point, image search, topics and responses.

    python benchmarks/writing.py DATA PARSER FOLDER [dev] STAGE...

The stages are train, points, offsets, images, speed, inversion, topics, responses and general.
FOLDER keeps the models, with the one that semantic.py leaves there, and random samples to read.
With `dev`, the dev sets stand in for the test sets.
"""

import itertools
import re
import sys
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import sacrebleu
from peers.minilm import onnx_runtime_int8
from semantic import GLOVE, rows_of

import pytreerae as rae
from pytreerae.arrays import unit_rows
from pytreerae.jobs.inputs import TreeReader

LANGUAGE_MODEL = "distilbert/distilgpt2"
POINTS, READ = 500, 50


def captions(data, name):
    """Each caption's image, and its text, with no space before its punctuation."""
    rows, texts = zip(*rows_of(data / f"flickr8k/{name}.tsv.gz", "row", "text"), strict=True)
    return np.array(rows, int), [re.sub(r" ([.,;:!?]|'s\b)", r"\1", text) for text in texts]


def trained(name, data, parser, folder, text, **options):
    if not (path := folder / f"{name}.safetensors").exists():
        start = time.perf_counter()
        options |= {
            "preset": "semantic",
            "paraphraser": False,
            "parser": parser,
            "vectors": data / GLOVE,
        }
        rae.TreeRAE.train(text, progress=True, **options).save(path)
        print(f"{name}: trained in {time.perf_counter() - start:.0f} s", flush=True)
    return rae.load(path)


def train(data, parser, folder, split):
    """Each caption is paired with the next one of its image."""
    rows, texts = captions(data, "train")
    pairs = list(itertools.compress(itertools.pairwise(texts), rows[1:] == rows[:-1]))
    return trained("captions", data, parser, folder, texts, pairs=pairs)


@cache
def language_model():
    import transformers

    kinds = transformers.AutoTokenizer, transformers.AutoModelForCausalLM
    return [kind.from_pretrained(LANGUAGE_MODEL) for kind in kinds]


def losses(texts):
    """The mean for each token."""
    import torch

    (tokenizer, network), found = language_model(), []
    tokenizer.pad_token = tokenizer.eos_token
    for start in range(0, len(texts), 16):
        part = [tokenizer.bos_token + text for text in texts[start : start + 16]]
        batch = tokenizer(part, return_tensors="pt", padding=True)
        with torch.inference_mode():
            logits, mask = network(**batch).logits[:, :-1], batch.attention_mask[:, 1:]
            chosen = logits.gather(2, batch.input_ids[:, 1:, None])[..., 0]
            found += (((logits.logsumexp(2) - chosen) * mask).sum(1) / mask.sum(1)).tolist()
    return np.array(found)


def bleu(outputs, references):
    return sacrebleu.corpus_bleu(list(outputs), [list(references)], force=True).score


def keep_sample(path, *columns):
    rows = np.random.default_rng(1).permutation(len(columns[0]))[:READ]
    lines = ["\t".join(column[row] for column in columns) + "\n" for row in rows]
    path.write_text("".join(lines), encoding="utf-8")


def report_points(model, known, real, groups, folder, name):
    """`groups` has, for each kind of point, rows of the `real` sentences whose mean it is."""
    table, meanings = (model.encode(texts, part="meaning") for texts in (known, real))
    bound = np.quantile(losses(real[:: len(real) // 1000]), 0.9)
    for kind, rows in groups.items():
        points = unit_rows(meanings[rows].mean(axis=1))
        written, nearness = model.decode(points), points @ table.T
        cosine = np.einsum("ij,ij->i", model.encode(written, part="meaning"), points).mean()
        nearest, sources = (
            nearness.max(axis=1).mean(),
            [" | ".join(real[row] for row in members) for members in rows],
        )
        line = f"{kind}: cosine {cosine:.3f}, {cosine - nearest:+.3f} past the nearest's"
        line += f"; fluent {np.mean(losses(written) <= bound):.1%}"
        line += f"; a training sentence {np.mean(np.isin(written, known)):.1%}"
        if rows.shape[1] == 1:
            others = [known[row] for row in nearness.argmax(axis=1)]
            line += (
                f"; BLEU {bleu(written, sources):.1f}, the nearest's {bleu(others, sources):.1f}"
            )
        print(line, flush=True)
        keep_sample(folder / f"{name}-{kind}.tsv", written, sources)


def drawn(count, width):
    return np.random.default_rng(width).permutation(count)[: POINTS * width].reshape(-1, width)


def points(data, parser, folder, split):
    rows, real = captions(data, split)
    groups = {
        "sentences": drawn(len(real), 1),
        "midpoints": drawn(len(real), 2),
        "centroids": np.argsort(rows, kind="stable").reshape(-1, 5)[:POINTS],
    }
    model, known = train(data, parser, folder, split), captions(data, "train")[1]
    report_points(model, known, real, groups, folder, "captions")


def offsets(data, parser, folder, split):
    """An offset is the mean change over twenty sentences, and is added to a hundred others."""
    captioned, encyclopedic = (
        captions(data, split)[1],
        rae.read_lines(data / f"wiki-trivia/{split}.txt.gz"),
    )
    models = train(data, parser, folder, split), rae.load(folder / "semantic.safetensors")
    for model, lines, old, new in [
        (models[0], captioned, " dog ", " horse "),
        (models[1], encyclopedic, " is ", " was "),
        (models[1], encyclopedic, " is ", " is not "),
    ]:
        before = [line for line in lines if line.count(old) == 1 and line.count(" ") < 15][:120]
        after = [line.replace(old, new) for line in before]
        a, b = (model.encode(side, part="meaning") for side in (before, after))
        written = model.decode(a[20:] + (b - a)[:20].mean(axis=0))
        share = np.mean([new in text and old not in text.replace(new, " ") for text in written])
        score = bleu(written, after[20:])
        print(f"{old.strip()} to {new.strip()}: made in {share:.0%}, BLEU {score:.1f}")


def general(data, parser, folder, split):
    known, real = (rae.read_lines(data / f"wiki-trivia/{n}.txt.gz") for n in ("train", split))
    model = rae.load(folder / "semantic.safetensors")
    near = model.search(real[:POINTS], model.encode(real, part="meaning"), 5)
    groups = {
        "sentences": drawn(len(real), 1),
        "midpoints": drawn(len(real), 2),
        "centroids": np.array([hits.rows for hits in near]),
    }
    report_points(model, known, real, groups, folder, "general")


def images(data, parser, folder, split):
    (rows, known), (true, asked) = captions(data, "train"), captions(data, split)
    model, features = train(data, parser, folder, split), np.load(data / f"flickr8k/{split}.npy")
    start = time.perf_counter()
    bridge = rae.Bridge.train(model, known, data / "flickr8k/train.npy", rows)
    print(f"the bridge trained in {time.perf_counter() - start:.0f} s")
    bridge.save(folder / "images.safetensors")
    is_right = np.array([hits.rows for hits in bridge.search(asked, features)]) == true[:, None]
    print(f"first {is_right[:, 0].mean():.1%}, in the first ten {is_right.any(axis=1).mean():.1%}")
    references = np.array(asked, object)[np.argsort(true, kind="stable")].reshape(-1, 5).T.tolist()
    written = bridge.write(features)
    print(f"captions: BLEU {sacrebleu.corpus_bleu(written, references).score:.1f} against five")
    keep_sample(folder / "images.tsv", written, references[0])


def speed(data, parser, folder, split):
    model, real = train(data, parser, folder, split), captions(data, split)[1]
    meanings = model.encode(real, part="meaning")
    for width in (1, 2, 5):
        wanted, seconds = unit_rows(meanings[: 1000 * width].reshape(1000, width, -1).mean(1)), []
        wanted = wanted if width != 2 else unit_rows(meanings[:1000] + meanings[-1000:])
        for _ in range(3):
            start = time.perf_counter()
            model.decode(wanted, threads=2)
            seconds.append(time.perf_counter() - start)
        print(f"means of {width}: {1000 / min(seconds):,.0f} sentences a second")


def inversion(data, parser, folder, split):
    model, encode = train(data, parser, folder, split), onnx_runtime_int8(folder)
    known, real = captions(data, "train")[1], captions(data, split)[1][::10]
    if not (path := folder / "minilm.npy").exists():
        np.save(path, encode(known))
    table, wanted = np.load(path), encode(real)
    bridge = rae.Bridge.train(model, known, table)
    for name, written in {
        "nearest training sentence": [known[row] for row in (wanted @ table.T).argmax(axis=1)],
        "written": bridge.write(wanted),
        "written, and ranked by the encoder": bridge.write(wanted, encoder=encode),
    }.items():
        cosine = np.einsum("ij,ij->i", encode(written), wanted).mean()
        print(f"{name}: cosine {cosine:.3f}, BLEU {bleu(written, real):.1f}")
    keep_sample(folder / "inversion.tsv", written, real)


def topics(data, parser, folder, split):
    queries = [text for (text,) in rows_of(data / "banking77/train.tsv.gz", "text")]
    for topic in trained("queries", data, parser, folder, queries).topics(queries, 20):
        print(len(topic.rows), topic.sentence, *(queries[row] for row in topic.rows[:2]), sep="\t")


def responses(data, parser, folder, split):
    """Each true response competes with nine of other prompts."""
    prompts, true = zip(
        *rows_of(data / f"dialogue/{split}.tsv.gz", "prompt", "response"), strict=True
    )
    is_kept = (folder / "dialogue.safetensors").exists()
    turns = ([], []) if is_kept else TreeReader(parser).dialogue(data / "dialogue/train.tsv.gz")
    model = trained("dialogue", data, parser, folder, turns[1], dialogue=turns)
    random, (asked, answers) = np.random.default_rng(0), map(model.parser.parse, (prompts, true))
    rivals = [[answers[row] for row in random.permutation(len(true)).tolist()] for _ in range(9)]
    scores = np.array([model.score_responses(asked, side) for side in (answers, *rivals)])
    print(
        f"the true response is first of ten for {np.mean(scores[0] > scores[1:].max(axis=0)):.1%}"
    )
    written = [found[0] for found in model.respond(prompts[::8])]
    print(f"{len(set(written))} of {len(written)} responses are distinct")
    keep_sample(folder / "responses.tsv", written, prompts[::8])


if __name__ == "__main__":
    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    data, parser, folder = map(Path, sys.argv[1:4])
    folder.mkdir(exist_ok=True)
    for stage in (name for name in sys.argv[4:] if name != "dev"):
        globals()[stage](data, parser, folder, "dev" if "dev" in sys.argv[4:] else "test")
