"""Reading, searching and parsing, beside the peers."""

import subprocess
import sys

import numpy as np
import pytest
from contenders import peer
from report import ONE_THREAD

import pytreerae as rae
from pytreerae import _core
from pytreerae.formats.source import read_chunks

PARSED_WORDS = 100_000


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reading")


@pytest.fixture(scope="session")
def vector_file(pytestconfig, folder):
    """Unpacked, so that zlib is not what is timed, and with the header that suits gensim best."""
    if source := pytestconfig.option.vectors:
        text = b"".join(read_chunks(source))
    else:
        rows = np.random.default_rng(0).normal(0, 0.5, (20_000, 100)).round(5).tolist()
        text = "".join(f"w{i} {' '.join(map(str, row))}\n" for i, row in enumerate(rows)).encode()
    count, width = text.count(b"\n"), text[: text.index(b"\n")].rstrip().count(b" ")
    path = folder / "vectors.txt"
    path.write_bytes(text if width == 1 else b"%d %d\n" % (count, width) + text)
    return path


@pytest.fixture(scope="session")
def table(vector_file):
    return rae.read_vectors(vector_file).vectors


@pytest.fixture(scope="session")
def conllu_file(pytestconfig, corpus, folder):
    path = folder / "trees.conllu"
    if source := pytestconfig.option.conllu:
        path.write_bytes(b"".join(read_chunks(source)))
    else:
        rae.write_conllu(corpus, path)
    return path


@pytest.mark.parametrize("contender", ["faiss", ONE_THREAD])
def test_nearest_words(timed, table, contender, turn):
    queries, k = np.random.default_rng(0).standard_normal((2000, table.shape[1]), np.float32), 16
    if contender == "faiss":
        faiss = peer("faiss", "faiss")
        faiss.omp_set_num_threads(1)
        index = faiss.IndexFlatIP(table.shape[1])
        index.add(table)
    search = {
        "faiss": lambda: index.search(queries, k)[0],
        ONE_THREAD: lambda: _core.top_k(queries, table, None, k)[1],
    }[contender]
    scores = timed(
        f"Nearest {k} of {len(table):,} words", contender, len(queries), "queries", search
    )
    np.testing.assert_allclose(scores[0], np.sort(table @ queries[0])[::-1][:k], rtol=1e-4)


@pytest.mark.parametrize("contender", ["gensim", ONE_THREAD])
def test_reading_vectors(timed, vector_file, table, contender, turn):
    read, rounds = rae.read_vectors, 3
    if contender == "gensim":
        read, rounds = peer("gensim.models", "gensim").KeyedVectors.load_word2vec_format, 1
    task = "Reading GloVe text"
    result = timed(task, contender, len(table), "words", lambda: read(vector_file), rounds)
    np.testing.assert_array_equal(result.vectors, table)


@pytest.mark.parametrize("contender", ["conllu", ONE_THREAD])
def test_reading_trees(timed, conllu_file, corpus, contender, turn):
    def with_conllu():
        with conllu_file.open(encoding="utf-8") as file:
            return sum(1 for _ in conllu.parse_incr(file))

    read, rounds = lambda: len(rae.read_conllu(conllu_file)), 3
    if contender == "conllu":
        conllu, read, rounds = peer("conllu", "conllu"), with_conllu, 1
    assert timed("Reading CoNLL-U", contender, corpus.word_count, "words", read, rounds) == len(
        corpus
    )


@pytest.mark.parametrize("jobs", [1, 2])
def test_parsing(timed, pytestconfig, corpus, folder, jobs):
    """The whole command, from the start of Python."""
    if not (parser := pytestconfig.option.parser):
        pytest.skip("parsing needs --parser")
    trees = corpus[: len(corpus) * PARSED_WORDS // corpus.word_count]
    text, output = folder / "text.txt", folder / f"parsed-{jobs}.conllu"
    text.write_text("".join(f"{tree.text}\n" for tree in trees), encoding="utf-8")
    command = [sys.executable, "-m", "pytreerae", "parse", text, "--parser", parser, "-o", output]
    command += ["--no-cache", "--jobs", str(jobs)]
    name = f"pytreerae, --jobs {jobs}"
    task = "Parsing with UDPipe"
    timed(task, name, trees.word_count, "words", lambda: subprocess.run(command, check=True))
    assert len(rae.read_conllu(output)) == len(trees)
