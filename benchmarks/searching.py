"""`search` and `duplicates` on many stored rows, beside faiss at its best, on every core.

    python benchmarks/searching.py TEXT [--rows N] [--lines N] [--only search|duplicates|recall]

The rows are blends of `english`'s vectors for lines of TEXT, and one in a hundred is a near copy of
another. We search a file through the public method, so our times include opening and checking it,
and encoding the queries. faiss holds the rows in memory, and is given the queries' vectors.

For duplicates, faiss's time to search is scaled up from a sample of the rows. `recall` deals the
vectors of `--lines` real lines into cells, and counts the true pairs that are still found.

It needs faiss-cpu, and for a million rows, 7 GB in TMPDIR and 12 GB of memory.
"""

from __future__ import annotations

import argparse
import functools
import itertools
import math
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import faiss
import numpy as np

import pytreerae as rae
from pytreerae.arrays import Floats, Longs, unit_rows
from pytreerae.tasks.search.pairs import Pairs, pairs_in_cells
from pytreerae.tasks.search.stored import Store
from pytreerae.threads import available_cores, use_threads

K = 10
THRESHOLD = 0.9
BLENDED_LINES = 4000
QUERIES = 1000
BLOCK_ROWS = 10_000
COPIES_A_BLOCK = 100
SAMPLED_COPIES = 500  # that faiss searches for
PROBES = (2, 4, 8, 16)
REST_SECONDS = 0.2  # between turns, for the last contender's threads to stop spinning
PEAK_MEMORY = """
import sys, pytreerae as rae
model = rae.load("english")
def peak():
    return int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) // 1024
queries = sys.stdin.read().splitlines()
model.encode(queries)
before = peak()
model.search(queries, sys.argv[1])
print(f"Peak memory: {peak()} MB, of which {before} MB before the search")
"""


def write_rows(path: Path, vectors: Floats, count: int) -> Longs:
    """Writes blends of three vectors each. Returns the pairs of rows that were made near."""
    random = np.random.default_rng(0)
    planted = []
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, vectors.shape[1])}
        np.lib.format.write_array_header_1_0(file, header)
        originals = None
        for start in range(0, count, BLOCK_ROWS):
            first, second, third = random.integers(len(vectors), size=(3, BLOCK_ROWS))
            block = vectors[first]
            block += vectors[second]
            block += vectors[third]
            faiss.normalize_L2(block)
            if originals is not None:
                block[:COPIES_A_BLOCK] = turned(originals, block[:COPIES_A_BLOCK], random)
                places = np.arange(COPIES_A_BLOCK)
                planted.append(np.column_stack([start - COPIES_A_BLOCK + places, start + places]))
            originals = block[-COPIES_A_BLOCK:]
            file.write(block)
    return np.concatenate(planted)


def turned(rows: Floats, towards: Floats, random: np.random.Generator) -> Floats:
    """Each row, turned until its cosine with itself lies anywhere from the threshold to one."""
    across = unit_rows(towards - rows * (rows * towards).sum(axis=1, keepdims=True))
    cosines = random.uniform(THRESHOLD, 1, (len(rows), 1))
    return unit_rows(cosines * rows + np.sqrt(1 - cosines**2) * across)


def write_narrow(source: Path, dtype: str) -> Path:
    """The same rows as float16, or as int8, scaled by 127."""
    rows = np.load(source, mmap_mode="r")
    path = source.with_name(f"{dtype}.npy")
    with path.open("wb") as file:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": rows.shape}
        np.lib.format.write_array_header_1_0(file, header)
        to_halves = faiss.ScalarQuantizer(rows.shape[1], faiss.ScalarQuantizer.QT_fp16)
        for start in range(0, len(rows), 500):
            block = rows[start : start + 500]
            if dtype == "int8":
                file.write(np.rint(block * 127).astype(np.int8))
            else:
                file.write(to_halves.compute_codes(block))  # sooner than NumPy
    return path


def timed(work: Callable[[], object], turns: int = 1) -> tuple[float, object]:
    """The median of its seconds, and its last result."""
    time.sleep(REST_SECONDS)
    seconds = []
    for _ in range(turns):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def flat_index(rows: Floats, shards: int) -> faiss.Index:
    """In shards, a single query too has a thread for each."""
    parts = [faiss.IndexFlatIP(rows.shape[1]) for _ in range(shards)]
    for part, part_rows in zip(parts, np.array_split(rows, shards), strict=True):
        part.add(part_rows)
    if shards == 1:
        return parts[0]
    index = faiss.IndexShards(rows.shape[1], True, True)
    for part in parts:
        index.add_shard(part)
    return index


def compare_search(model: rae.TreeRAE, path: Path, queries: list[str]) -> None:
    """Prints the times for one query and for all."""
    rows = np.load(path, mmap_mode="r")
    vectors = model.encode(queries)
    index = flat_index(rows, available_cores())
    in_shards, _ = timed(lambda: index.search(vectors[:1], K), turns=5)
    index = flat_index(rows, 1)
    whole, _ = timed(lambda: index.search(vectors[:1], K), turns=5)
    peer_many, (_, peer_rows) = timed(lambda: index.search(vectors, K))
    index.reset()
    peer_one = min(whole, in_shards)
    print(f"faiss, one query: {whole * 1000:.0f} ms, or {in_shards * 1000:.0f} ms in shards")
    print(f"faiss, {len(queries):,} queries: {peer_many:.2f} s")

    one, _ = timed(functools.partial(model.search, queries[0], rows, K), turns=5)
    print(f"kept mapped: one query {one * 1000:.0f} ms, {peer_one / one:.2f} x faiss's speed")
    for file in (path, write_narrow(path, "float16"), write_narrow(path, "int8")):
        one, _ = timed(functools.partial(model.search, queries[0], file, K), turns=5)
        many, hits = timed(functools.partial(model.search, queries, file, K))
        shared = [
            len(set(ours.rows) & set(theirs)) for ours, theirs in zip(hits, peer_rows, strict=True)
        ]
        print(
            f"{file.stem}: one query {one * 1000:.0f} ms, {peer_one / one:.2f} x faiss's speed; "
            f"{len(queries):,} in {many:.2f} s, {peer_many / many:.2f} x; "
            f"{np.mean(shared) / K:.2%} of its hits"
        )
    if Path("/proc/self/status").exists():
        text = "\n".join(queries[:100])
        subprocess.run([sys.executable, "-c", PEAK_MEMORY, path], input=text, text=True, check=True)


def compare_duplicates(model: rae.TreeRAE, path: Path, planted: Longs) -> None:
    """Prints the times to find the near pairs, and the share of the planted ones that is found."""
    seconds, pairs = timed(lambda: model.duplicates(path, THRESHOLD, keep_opposites=True))
    found = {pair[:2] for pair in pairs}
    recall = np.mean([tuple(pair) in found for pair in planted.tolist()])
    print(f"duplicates: {seconds:.0f} s, {len(found):,} pairs, {recall:.2%} of those planted")

    rows = np.load(path, mmap_mode="r")
    cells = round(math.sqrt(len(rows)))
    index = faiss.index_factory(rows.shape[1], f"IVF{cells},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter = 4
    building, _ = timed(lambda: (index.train(rows[: 40 * cells]), index.add(rows)))
    sample = planted[:: math.ceil(len(planted) / SAMPLED_COPIES)]
    for index.nprobe in PROBES:
        search = functools.partial(index.range_search, rows[sample.ravel()], THRESHOLD)
        seconds, (starts, _, near) = timed(search)
        partners = sample[:, ::-1].ravel()
        is_found = [row in near[starts[n] : starts[n + 1]] for n, row in enumerate(partners)]
        recall = np.reshape(is_found, (-1, 2)).any(axis=1).mean()
        total = building + seconds * len(rows) / sample.size
        print(f"faiss IVF{cells},SQ8, {index.nprobe} probes: {total:.0f} s, {recall:.2%}")


def measure_recall(vectors: Floats) -> None:
    """Prints how many of the true pairs cells keep."""
    rows = np.arange(len(vectors))
    with use_threads(None):
        true = unequal_cosines(Store(vectors, (), all_pairs=True).pairs_among(rows, 0.8))
        for threshold in (0.8, 0.9, 0.95):
            found = unequal_cosines(pairs_in_cells(vectors, rows, threshold))
            kept = (found >= threshold).sum()
            print(f"at {threshold}, cells keep {kept:,} of {(true >= threshold).sum():,} pairs")


def unequal_cosines(parts: Iterable[Pairs]) -> Floats:
    """Without those of equal rows, which cannot be missed."""
    cosines = np.array([cosine for pairs in parts for cosine in pairs.cosines])
    return cosines[cosines < 0.9999]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("text", help="one sentence a line")
    options.add_argument("--rows", type=int, default=1_000_000)
    options.add_argument("--lines", type=int, default=30_000)
    options.add_argument("--only", choices=["search", "duplicates", "recall"])
    given = options.parse_args()
    if given.rows % BLOCK_ROWS or given.rows <= BLOCK_ROWS:
        options.error(f"--rows must be a multiple of {BLOCK_ROWS}, and more than that")

    warnings.simplefilter("ignore", rae.PytreeraeWarning)
    faiss.omp_set_num_threads(available_cores())
    model = rae.load("english")
    lines = list(itertools.islice(filter(str.strip, rae.read_lines(given.text)), given.lines))
    if given.only in (None, "recall"):
        measure_recall(model.encode(lines))
    if given.only == "recall":
        return

    print(f"{given.rows:,} rows of {model.hidden} numbers, on {available_cores()} cores")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "float32.npy"
        planted = write_rows(path, model.encode(lines[:BLENDED_LINES]), given.rows)
        if given.only in (None, "search"):
            compare_search(model, path, lines[-QUERIES:])
        if given.only in (None, "duplicates"):
            compare_duplicates(model, path, planted)


if __name__ == "__main__":
    main()
