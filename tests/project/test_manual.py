"""Runs the manual's examples, on toy files with the names that it uses."""

import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import run_examples
from PIL import Image
from support import ROOT, toy_pairs

import pytreerae as rae

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# tools/check_install.sh runs the README's, and the demo has tests of its own.
OTHERS = "README architecture benchmarks installing models untested".split()
TASKS = [page for page in PAGES if page.stem not in OTHERS]


@pytest.fixture
def files(workshop, training, semantic_path):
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
        "multi30k-train.en": sources,
        "multi30k-train.fr": targets,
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
    shutil.copy(semantic_path, "english")


@pytest.mark.parametrize("page", TASKS, ids=lambda page: page.stem)
def test_a_page_opens_with_an_example_and_its_output_and_all_its_examples_run(page, files):
    text = page.read_text(encoding="utf-8")
    assert run_examples.BLOCK.match(text, text.index("\n\n") + 2)[3].strip("`\n") != "text"
    done = subprocess.run([sys.executable, run_examples.__file__, page], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    code = "".join(block[2] for block in run_examples.BLOCK.finditer(text))
    for output in re.findall(r" -o (\S+)", code):
        assert Path(output).exists() != output.startswith("bad."), output


@pytest.mark.parametrize(
    "example", ["```sh\nfalse | cat\n```\n", "```sh\n:\n```\n\n```text\na\n```\n"]
)
def test_an_example_that_fails_or_lacks_its_output_is_noticed(example):
    with pytest.raises(SystemExit, match="failed, or printed nothing"):
        run_examples.BLOCK.sub(run_examples.run, example)


def test_links_lead_somewhere():
    for page in PAGES:
        text = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))  # code has no links
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                assert anchor in [h.lower().replace(" ", "-") for h in headings], (page, anchor)
