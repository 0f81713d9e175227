"""The cache of converted models."""

import os
import subprocess
import sys

import numpy as np
import pytest
import tiny_encoders as tiny
from tiny_encoders import TEXTS

import pytreerae as rae
from pytreerae.formats.downloads import cache_folder


@pytest.fixture
def folder(tmp_path):
    tiny.save_encoder(tmp_path / "encoder")
    return tmp_path / "encoder"


def cached_files():
    return sorted((cache_folder() / "pretrained").iterdir())


def test_a_folder_is_converted_once_however_it_is_named(folder, monkeypatch):
    rae.load(folder)
    (cached,) = cached_files()
    identity = cached.stat().st_ino

    monkeypatch.chdir(folder)
    rae.load(".").save("mine.safetensors")
    rae.load("../encoder")

    assert cached_files() == [cached]
    assert cached.stat().st_ino == identity


def test_new_weights_of_the_same_size_and_date_are_converted_anew(folder):
    earlier = rae.load(folder)
    before = earlier.encode(TEXTS)
    dates = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    twin = tiny.save_encoder(folder, seed=1)
    for path, date in dates.items():
        os.utime(path, ns=(date, date))

    assert (rae.load(folder).encode(TEXTS) * twin.vectors(TEXTS)).sum(axis=1).min() > 0.998
    assert len(cached_files()) == 1
    np.testing.assert_array_equal(earlier.encode(TEXTS), before)


def test_a_changed_module_and_a_new_file_are_noticed(folder):
    rae.load(folder)
    tiny.write_json(folder / "1_Pooling/config.json", {"pooling_mode": "cls"})
    assert rae.load(folder).info()["pooling"] == ["cls"]
    tiny.write_json(folder / "config_sentence_transformers.json", {"truncate_dim": 5})
    assert rae.load(folder).hidden == 5


def test_each_precision_is_kept(folder):
    rae.load(folder)
    rae.load(folder, precision="float32")
    assert len(cached_files()) == 2


@pytest.mark.parametrize("spoil", [lambda old: old[:-100], lambda old: old[:-4] + b"\1\2\3\4"])
def test_a_damaged_conversion_is_made_again(folder, spoil):
    expected = rae.load(folder).encode(TEXTS)
    (cached,) = cached_files()
    sound = cached.read_bytes()
    cached.unlink()
    cached.write_bytes(spoil(sound))

    np.testing.assert_array_equal(rae.load(folder).encode(TEXTS), expected)
    assert cached.read_bytes() == sound


def test_a_cache_that_cannot_be_written_costs_only_a_warning(folder, tmp_path, monkeypatch):
    expected = rae.load(folder).encode(TEXTS)
    (tmp_path / "a file").touch()
    monkeypatch.setenv("PYTREERAE_CACHE", str(tmp_path / "a file"))
    with pytest.warns(rae.PytreeraeWarning, match="will be converted on every load"):
        model = rae.load(folder)
    np.testing.assert_array_equal(model.encode(TEXTS), expected)


def test_processes_that_convert_at_once_leave_one_sound_file(folder):
    script = (
        "import sys; from pytreerae import load; print(flush=True); input();"
        "print(load(sys.argv[1]).encode(['a cat']).tolist())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-c", script, folder], **pipes) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    outputs = {child.communicate()[0].strip() for child in children}

    (cached,) = cached_files()
    assert outputs == {str(rae.load(cached).encode(["a cat"]).tolist())}
