"""Deleting the cache folder loses no model."""

import shutil

import pytest
from support import STORED

import pytreerae as rae
from pytreerae.formats.downloads import cache_folder, located, model_place


def store(folder, content):
    """As a release did in the data folder, or in `PYTREERAE_CACHE` if that was set."""
    folder.mkdir(exist_ok=True)
    (folder / "english.safetensors").write_bytes(content)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTREERAE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def test_a_new_model_goes_to_the_data_folder(home, monkeypatch):
    assert model_place("english") == home / "english.safetensors"
    monkeypatch.delenv("PYTREERAE_HOME")
    monkeypatch.setattr("platformdirs.user_data_dir", lambda name: str(home / name))
    assert model_place("english") == home / "pytreerae/english.safetensors"


def test_a_model_in_the_cache_outlives_it_once_it_has_been_used(home):
    content = (STORED / "v3-default.safetensors").read_bytes()
    store(cache_folder(), content)
    facts = rae.load("english").info()
    assert (cache_folder() / "english.safetensors").read_bytes() == content
    rae.load("english")
    shutil.rmtree(cache_folder())
    assert rae.load("english").info() == facts
    assert [file.name for file in home.iterdir()] == ["english.safetensors"]


def test_each_cache_folder_keeps_the_model_that_made_its_vectors(home, tmp_path, monkeypatch):
    def english_with(cache):
        monkeypatch.setenv("PYTREERAE_CACHE", str(tmp_path / cache))
        return located("english").read_bytes()

    store(home, b"usual")
    for cache in ("first", "other"):
        store(tmp_path / cache, cache.encode())
        assert english_with(cache) == english_with(cache) == cache.encode()
        shutil.rmtree(tmp_path / cache)
    found = [english_with(cache) for cache in ("first", "other", "unused")]
    assert found == [b"first", b"other", b"usual"]

    store(tmp_path / "first", b"replaced")
    assert english_with("first") == b"replaced"
    shutil.rmtree(tmp_path / "first")
    assert english_with("first") == b"replaced"
    kept = sorted(file.read_bytes() for file in home.iterdir())
    assert kept == [b"first", b"other", b"replaced", b"usual"]


def test_the_two_folders_may_be_one(home, monkeypatch):
    monkeypatch.setenv("PYTREERAE_CACHE", str(home))
    store(home, b"model")
    assert [located("english")] == list(home.iterdir())


def test_with_no_data_folder_to_write_the_cached_model_serves_with_a_warning(home):
    home.write_text("a file is in the way")
    store(cache_folder(), b"model")
    with pytest.warns(rae.PytreeraeWarning, match="do not delete it; set PYTREERAE_HOME"):
        assert located("english") == cache_folder() / "english.safetensors"
