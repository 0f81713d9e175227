"""A command's peak memory does not grow with its input. The models are small, to show it better."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pytreerae as rae
from pytreerae.formats.conllu import format_tree

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads /proc")

SENTENCES, GROWTH = 8_000, 4
MOST_RATIO = 1.1  # of the peaks
SMALL = {"word_size": 8, "epochs": 1}
SCRIPT = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from pytreerae.cli.main import main
main()
"""
COMMANDS = [
    "encode autoencoder trees{} -o out",
    "decode autoencoder vectors{}.npy --trees trees{}",
    "reconstruct autoencoder trees{}",
    "evaluate autoencoder trees{}",
    "paraphrase autoencoder trees{} --method best",
    "show trees{} -o out.html",
    "rctm perplexity translator long{} long{}",
    "rctm translate translator text{} --beam 1",
    "rctm rescore translator text{} list{} --weights weights",
    "classify evaluate classifier table{}",
    "similarity nearest autoencoder long{} dog",
]


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    folder, trees = tmp_path_factory.mktemp("streaming"), corpus[:SENTENCES]
    texts = [tree.text for tree in trees]
    autoencoder = rae.TreeRAE.train(trees, preset="paper", hidden=256, max_words=500, **SMALL)
    autoencoder.save(folder / "autoencoder")
    pairs = zip(texts[:500], texts, strict=False)
    rae.RCTM.train(pairs, hidden=16, epochs=1).save(folder / "translator")
    rae.Classifier.train(["1 2", "3 4"], [0, 1], extras=False, **SMALL).save(folder / "classifier")
    (folder / "weights").write_text('{"RCTM0": 1}')
    for copies in (1, GROWTH):
        lines = texts * copies
        # The shorter input must fill a few of the reader's chunks, or the peak is not yet reached.
        files = {
            "trees": "".join(map(format_tree, trees)) * copies,
            "text": "".join(f"{line}\n" for line in lines),
            "long": "".join(f"{line}\n" for line in lines) * 6,
            "table": "text,label\n" + "".join(f"{n} 2,1\n" for n in range(24 * len(lines))),
            "list": "".join(f"{n} ||| {line} ||| F= 1 ||| 1\n" * 4 for n, line in enumerate(lines)),
        }
        for name, content in files.items():
            (folder / f"{name}{copies}").write_text(content, encoding="utf-8")
        np.save(folder / f"vectors{copies}", np.tile(autoencoder.encode(trees), (copies, 1)))
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_memory_of_a_command(report, folder, command):
    def peak(copies):
        arguments = [sys.executable, "-c", SCRIPT, *command.replace("{}", str(copies)).split()]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        status = subprocess.run(arguments, cwd=folder, check=True, **pipes).stderr
        return int(status.partition(b"VmHWM:")[2].split()[0])

    once, more = peak(1), peak(GROWTH)
    name = " ".join(command.split()[: 1 + command.startswith(("rctm", "classify", "similarity"))])
    report.facts[f"Peak memory, `{name}`"] = (
        f"{once / 1024:.0f} MB; {more / once:.2f} × on {GROWTH} × the input"
    )
    assert more / once <= MOST_RATIO
