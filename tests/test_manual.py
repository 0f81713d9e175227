"""Runs the manual's examples, on toy files with the names that it uses."""

import itertools
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import run_command, toy_pairs

import pytreerae as rae

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DOWNLOADING = ("fetch", "images")
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.M | re.S)


def examples_of(page):
    """Python blocks, and single commands. Downloads have tests of their own."""
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield code
        else:
            commands = (
                shlex.split(line, comments=True) for line in code.replace("\\\n", "").split("\n")
            )
            yield from (
                c[1:] for c in commands if c[:1] == ["pytreerae"] and c[1] not in DOWNLOADING
            )


@pytest.fixture
def files(workshop, training, parser_path, native_path, semantic_path, monkeypatch):
    texts, pairs = [tree.text for tree in training[:120]], toy_pairs(120)
    sources, targets = zip(*pairs, strict=True)
    words = sorted({word.lower() for tree in training[:120] for word in tree.words})
    numbers = (" ".join(str((n + 3) ** k % 17 - 8) for k in range(1, 9)) for n in range(len(words)))
    contents = {
        "glove-100": map(" ".join, zip(words, numbers, strict=True)),
        "reviews.tsv": ["text\tlabel", *(f"{text}\t{len(text) % 2}" for text in texts)],
        "dialogue.tsv": ["prompt\tresponse", *map("\t".join, itertools.pairwise(texts))],
        "pairs.tsv": ["text_a\ttext_b", *(f"{text}\t{text.replace('The', 'A')}" for text in texts)],
        "captions.tsv": ["row\ttext", *(f"{n % 3}\t{text}" for n, text in enumerate(texts[:30]))],
        "prompts.txt": texts[:2],
    }
    for part, size in (("train", 120), ("dev", 8), ("test", 4)):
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
    shutil.copy(native_path, "english.safetensors")
    shutil.copy(semantic_path, "m.safetensors")
    shutil.copy(parser_path, "udpipe-english")
    monkeypatch.setenv("PYTREERAE_PARSER", "udpipe-english")


@pytest.mark.parametrize("page", [p for p in PAGES if list(examples_of(p))], ids=lambda p: p.stem)
def test_the_examples_run(page, files, model, unseen):
    names = {"rae": rae, "model": model, "trees": unseen}
    for example in examples_of(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            result = run_command(*example)
            assert (
                Path(example[example.index("-o") + 1]).exists()
                if "-o" in example
                else result.stdout
            )


def test_links_lead_somewhere():
    for page in PAGES:
        text = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))  # code has no links
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                assert anchor in [h.lower().replace(" ", "-") for h in headings], (page, anchor)
