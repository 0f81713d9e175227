"""`images embed`, as far as it can be tested with no PyTorch."""

import sys
import types
import zipfile

import numpy as np
import pytest
from PIL import Image
from support import run_command

from pytreerae.jobs import images


class FirstPixel:
    width = 3

    def __init__(self, name, size, threads):
        pass

    def encode(self, pictures):
        return np.array([picture.getpixel((0, 0)) for picture in pictures])


@pytest.fixture(params=["folder", "album.zip"])
def album(request, tmp_path):
    folder = tmp_path / "folder"
    (folder / "b").mkdir(parents=True)
    Image.new("RGB", (8, 6), "blue").save(folder / "a.PNG")
    Image.new("RGB", (8, 6), "red").save(folder / "b/red.png")
    for name in ("b/cut.jpg", "b/._red.png", "notes.txt"):
        (folder / name).write_bytes(b"\xff\xd8")
    with zipfile.ZipFile(tmp_path / "album.zip", "w") as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder))
    return tmp_path / request.param


def test_an_unreadable_picture_is_named_and_keeps_its_row(album, tmp_path, monkeypatch):
    monkeypatch.setattr(images, "PictureEncoder", FirstPixel)
    result = run_command("images", "embed", album, "-o", tmp_path / "x.npy")
    assert result.stdout.split() == ["a.PNG", "b/cut.jpg", "b/red.png"]
    assert "b/cut.jpg cannot be read, and keeps row 1" in result.stderr
    assert np.load(tmp_path / "x.npy").tolist() == [[0, 0, 255], [0, 0, 0], [255, 0, 0]]


def test_with_no_readable_picture_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "PictureEncoder", FirstPixel)
    (tmp_path / "empty.png").touch()
    result = run_command("images", "embed", tmp_path, "-o", tmp_path / "x.npy", status=1)
    assert "none of the pictures" in result.stderr and not (tmp_path / "x.npy").exists()


def test_the_pictures_are_not_written_over(album):
    refusal = run_command("images", "embed", album, "-o", album, status=1).stderr
    assert ("it is a folder" if album.is_dir() else "also an input") in refusal


def test_embedding_without_the_extra_says_what_to_install(album, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    monkeypatch.setitem(sys.modules, "transformers", None)
    result = run_command("images", "embed", album, "-o", tmp_path / "x.npy", status=1)
    assert "pytreerae[images]" in result.stderr and not (tmp_path / "x.npy").exists()
