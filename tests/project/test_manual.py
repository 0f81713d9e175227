"""Runs the manual's examples, on toy files with the names that it uses."""

import contextlib
import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import run_examples
from support import ROOT, skip_without_hub
from toy_files import write_toy_files

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# tools/check_install.sh runs the README's, and the demo has tests of its own.
OTHERS = "README architecture benchmarks installing models untested".split()
NEED_THE_HUB = ["paraphrasing", "pretrained", "training", "writing"]  # these use the real `english`
TASKS = [page for page in PAGES if page.stem not in OTHERS]


@pytest.fixture
def files(workshop, training, semantic_path):
    write_toy_files(training, count=120)
    shutil.copy(semantic_path, "english")


@pytest.mark.parametrize("page", TASKS, ids=lambda page: page.stem)
def test_a_page_opens_with_an_example_and_its_output_and_all_its_examples_run(
    page, files, shared_folders
):
    text = page.read_text(encoding="utf-8")
    if page.stem == "integrations" and not importlib.util.find_spec("bertopic"):
        pytest.skip("needs `pip install --no-deps bertopic`")
    if page.stem in NEED_THE_HUB:
        skip_without_hub()
        Path("english").unlink()
    assert run_examples.BLOCK.match(text, text.index("\n\n") + 2)["shown"].strip()
    done = subprocess.run([sys.executable, run_examples.__file__, page], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    code = "".join(block["code"] for block in run_examples.BLOCK.finditer(text))
    for output in re.findall(r" -o (\S+)", code):
        assert Path(output).exists() != output.startswith("bad."), output


@pytest.mark.parametrize(
    "example", ["```sh\nfalse | cat\n```\n", "```sh\n:\n```\n\n```text\na\n```\n"]
)
def test_an_example_that_fails_or_lacks_its_output_is_noticed(example):
    with pytest.raises(SystemExit, match="failed, or printed nothing"):
        run_examples.check(run_examples.BLOCK.fullmatch(example))


@pytest.mark.parametrize(
    ("mark", "shown", "agrees"),
    [
        ("", "x\n", True),
        (" exact", "a\nb\nc\n", True),
        (" exact", "a\nb\n", False),
        (" exact", "a\nx\nc\n", False),
        (" exact 3-4", "x\ny\nb\nc\n", True),
        (" exact 1-2", "a\nc\n", False),
        (" exact 2", "x\nc\n", True),
        (" exact 1", "x\nc\n", False),
        (" exact 3", "a\nb\n", False),
    ],
)
def test_output_that_is_marked_exact_is_compared(mark, shown, agrees):
    example = f"```sh\nprintf '%s\\n' a b c\n```\n\n```text{mark}\n{shown}```\n"
    block = run_examples.BLOCK.fullmatch(example)
    with contextlib.nullcontext() if agrees else pytest.raises(SystemExit, match="but printed"):
        run_examples.check(block)
    assert run_examples.rewritten(block).endswith(f"```text{mark}\na\nb\nc\n```\n")


def test_links_lead_somewhere():
    for page in PAGES:
        text = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))  # code has no links
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                assert anchor in [h.lower().replace(" ", "-") for h in headings], (page, anchor)
