"""Toy files under the names that the manual's examples use."""

import itertools
from pathlib import Path

import numpy as np
from PIL import Image
from support import toy_pairs

import pytreerae as rae


def write_toy_files(training, count):
    """Into the working folder. The largest have `count` rows."""
    texts = [tree.text for tree in training[:count]]
    sources, targets = zip(*toy_pairs(count), strict=True)
    words = sorted({word.lower() for tree in training[:count] for word in tree.words})
    numbers = (" ".join(str((n + 3) ** k % 17 - 8) for k in range(1, 9)) for n in range(len(words)))
    contents = {
        "glove-100": map(" ".join, zip(words, numbers, strict=True)),
        "reviews.tsv": ["text\tlabel", *(f"{text}\t{len(text) % 2}" for text in texts)],
        "dialogue.tsv": ["prompt\tresponse", *map("\t".join, itertools.pairwise(texts))],
        "pairs.tsv": ["text_a\ttext_b", *(f"{text}\t{text.replace('The', 'A')}" for text in texts)],
        "captions.tsv": ["row\ttext", *(f"{n % 3}\t{text}" for n, text in enumerate(texts[:30]))],
        "multi30k-train.en": sources,
        "multi30k-train.fr": targets,
    }
    for part, size in (("train", count), ("dev", 8), ("test", 4)):
        contents |= {
            f"{part}.txt": texts[:size],
            f"{part}.en": sources[:size],
            f"{part}.fr": targets[:size],
        }
        contents[f"{part}.nbest"] = [
            f"{n} ||| {targets[n + rank]} ||| LM0= -{rank} ||| -{rank}"
            for n in range(min(size, 8))
            for rank in range(2)
        ]
    for name, lines in contents.items():
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    for part, size in (("train", 40), ("dev", 8), ("test", 4)):
        rae.write_conllu(training[:size], f"ewt-{part}")
    Path("photos").mkdir()
    for name in "abc":
        Image.new("RGB", (4, 4)).save(f"photos/{name}.png")
    np.save("images.npy", np.eye(3))
