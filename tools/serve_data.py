"""Serves stand-ins for the files of `pytreerae setup english` on the loopback address.

    python tools/serve_data.py FOLDER [DATA]

It writes the files to FOLDER, then FOLDER/sources.tsv for `--sources`, and serves until it is
stopped. With DATA, the folder that docs/benchmarks.md describes, the files are cut from real
corpora. Without, they are of a synthetic grammar.
"""

import contextlib
import functools
import gzip
import hashlib
import http.server
import sys
import threading
from pathlib import Path

import numpy as np

import pytreerae as rae
from pytreerae.arrays import components
from pytreerae.formats.table import scan_table
from pytreerae.formats.training_data import DataFile, english_files
from pytreerae.text.corpus import Strings
from pytreerae.text.synthetic import synthetic_corpus

_SMALL = "meaning_size=128 ngram_rows=1024 writer_hidden=32 writer_epochs=3 critic_examples=2000"
QUICK_SETUP = [f"--set={setting}" for setting in _SMALL.split()]  # enough for the synthetic files
TABLES = {"WMT 2021-2023": "news", "ASSET": "wikipedia", "ParaSCI": "science"}


def aligned(rows, count):
    """The contents of `count` files, with blank lines where a row is short."""
    return [
        "".join(f"{row[n] if n < len(row) else ''}\n" for row in rows).encode()
        for n in range(count)
    ]


def real_files(data):
    """By source. The sentences that a table's pairs join become one line of four files."""
    files = {
        "UD English-EWT": [gzip.decompress((data / "ud-ewt/train.conllu.gz").read_bytes())],
        "GloVe 6B": [(data / "glove/glove.6B.100d.top100k.txt.gz").read_bytes()],
    }
    for source, name in TABLES.items():
        rows = [r.cells for r in scan_table(data / f"pairs/{name}.tsv.gz", ["text_a", "text_b"])]
        if source != "ParaSCI":
            lines, joined = Strings.of(cell for row in rows for cell in row), {}
            groups = components(lines.ids.reshape(-1, 2).astype(np.int64), len(lines.names))
            for group, line in zip(groups.tolist(), lines.names, strict=True):
                joined.setdefault(group, []).append(line)
            rows = list(joined.values())
        files[source] = aligned(rows, 2 if source == "ParaSCI" else 4)
    return files


def synthetic_files(folder, size):
    trees = synthetic_corpus(2 * size)
    rae.write_conllu(trees[:size], folder / "trees")
    words = sorted({word.lower() for tree in trees for word in tree.words})
    vectors = np.random.default_rng(0).normal(size=(len(words), 16)).round(2).astype(str)
    rows = [(t.text, t.text.replace("bought", "purchased").replace("near", "by")) for t in trees]
    return {
        "UD English-EWT": [(folder / "trees").read_bytes()],
        "GloVe 6B": aligned([[" ".join([w, *v])] for w, v in zip(words, vectors, strict=True)], 1),
        "WMT 2021-2023": aligned(rows, 2),
    }


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.asked.append(self.path)


@contextlib.contextmanager
def serving(folder, data=None, size=200):
    """The server, whose `asked` lists the requests."""
    folder.mkdir(parents=True, exist_ok=True)
    files = real_files(data) if data else synthetic_files(folder, size)
    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.asked, rows = [], [DataFile._fields]
        for source, contents in files.items():
            real = next(file for file in english_files() if file.source == source)
            for number, content in enumerate(contents):
                (folder / (name := f"{real.group}.{number}")).write_bytes(content)
                address = f"http://127.0.0.1:{server.server_port}/{name}"
                checksum = f"sha256:{hashlib.sha256(content).hexdigest()}"
                rows.append(real._replace(address=address, checksum=checksum))
        (folder / "table").write_text("".join("\t".join(row) + "\n" for row in rows))
        (folder / "table").replace(folder / "sources.tsv")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serving(*map(Path, sys.argv[1:])):
        threading.Event().wait()
