"""Stored vectors are read whole, however they are packed, or refused with the cause."""

import gzip
import io

import numpy as np
import pytest
from support import STORED, command_lines, run_command

import pytreerae as rae
from pytreerae.formats.npy import MappedRows, checked_rows, scan_rows

VECTORS = np.random.default_rng(0).normal(size=(5, 32)).astype(np.float32)
READERS = {
    "scanned": lambda path: np.concatenate(list(scan_rows(path, [32], 2))),
    "mapped": lambda path: MappedRows(path, [32])[:],
}
each_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


def saved(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


@each_reader
def test_packed_vectors_read_as_the_plain_file(read, tmp_path):
    np.savez(tmp_path / "one.npz", VECTORS)
    np.savez_compressed(tmp_path / "small.npz", vectors=np.asfortranarray(VECTORS))
    np.savez(tmp_path / "two.npz", ids=np.arange(5), vectors=VECTORS)
    (tmp_path / "v.npy.gz").write_bytes(gzip.compress(saved(VECTORS)))
    for name in ("one.npz", "small.npz", "two.npz/vectors.npy", "v.npy.gz"):
        assert np.array_equal(read(tmp_path / name), VECTORS)
    with pytest.raises(rae.InputError, match=r"ids\.npy, vectors\.npy; name one"):
        read(tmp_path / "two.npz")


@each_reader
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(VECTORS, VECTORS), "another array follows the first 5 rows"),
        (saved(VECTORS[:0], VECTORS), "another array follows the first 0 rows"),
        (saved(np.asfortranarray(VECTORS), VECTORS), "another array"),
        (gzip.compress(saved(VECTORS, VECTORS)), "another array"),
        (saved(VECTORS) + VECTORS.tobytes(), "more follows the 5 rows"),
        (saved(VECTORS * [[1], [1], [1], [np.nan], [1]]), "row 3, counting from 0, holds NaN"),
    ],
    ids=["twice", "empty first", "by column", "packed", "appended", "NaN"],
)
def test_a_file_that_is_not_one_whole_matrix_is_refused(read, content, cause, tmp_path):
    (tmp_path / "v.npy").write_bytes(content)
    with pytest.raises(rae.InputError, match=cause):
        read(tmp_path / "v.npy")


@each_reader
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_vectors_with_an_offset_are_refused(read, dtype, tmp_path):
    signed = (VECTORS * 127 / abs(VECTORS).max()).round()
    shifted = (signed + 128).astype(dtype)
    np.save(tmp_path / "v.npy", shifted)
    with pytest.raises(rae.InputError, match=r"uint8.*offset.*- 128"):
        read(tmp_path / "v.npy")
    with pytest.raises(rae.UsageError, match=r"uint8.*offset.*- 128"):
        checked_rows(shifted, [32])
    for harmless in (signed.astype(np.int8), np.eye(32), abs(VECTORS)):
        assert np.array_equal(checked_rows(harmless, [32]), harmless)


@pytest.mark.parametrize("command", ["search", "duplicates", "decode"])
def test_every_command_reads_vectors_alike(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = STORED / "v3-default.safetensors"
    trees = STORED / "trees.conllu"
    rest = [trees] if command == "search" else []
    vectors = rae.load(model).encode(rae.read_conllu(trees))[[0, 1, 0]]
    np.save("v.npy", vectors)
    np.savez("v.npz", vectors)
    (tmp_path / "v.npy.gz").write_bytes(gzip.compress(saved(vectors)))
    expected = command_lines(command, model, "v.npy", *rest)
    assert expected
    for name in ("v.npz", "v.npy.gz"):
        assert command_lines(command, model, name, *rest) == expected
    as_bytes = (vectors * 127 / abs(vectors).max() + 128).astype(np.uint8)
    for content, cause in [(saved(vectors, vectors), "twice"), (saved(as_bytes), "128")]:
        (tmp_path / "v.npy").write_bytes(content)
        result = run_command(command, model, "v.npy", *rest, status=1)
        assert cause in result.stderr and not result.stdout
