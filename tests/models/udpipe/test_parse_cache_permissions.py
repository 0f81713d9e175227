"""The parse cache holds its user's text, so nobody else may read it."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

import pytreerae as rae
from pytreerae.formats.downloads import cache_folder
from pytreerae.models.udpipe.cache import ParseCache

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix file modes")


@pytest.fixture(autouse=True)
def open_folder():
    """As `fetch` leaves it, under a umask that hides nothing."""
    umask = os.umask(0)
    cache_folder().mkdir()
    yield
    os.umask(umask)


def modes():
    return {file.name: stat.S_IMODE(file.stat().st_mode) for file in cache_folder().iterdir()}


def test_a_new_cache_and_its_journal_are_private(monkeypatch):
    while_writing = {}
    measure = "pytreerae.models.udpipe.cache._bytes_used"
    monkeypatch.setattr(measure, lambda _: while_writing.update(modes()) or 0)
    cache = ParseCache(b"parser")
    cache.put({"line": "rows"})
    assert while_writing == {cache.path.name: 0o600, f"{cache.path.name}-journal": 0o600}


def test_caches_that_were_left_open_are_closed_and_kept():
    ParseCache(b"parser").put({"line": "rows"})
    cache = ParseCache(b"parser")
    cache.path.chmod(0o644)
    for name in ("parses-0a0a0a0a.sqlite", "parses-0a0a0a0a.sqlite-journal", "parses.sqlite"):
        (cache_folder() / name).touch(0o644)
    assert cache.get(["line"]) == {"line": "rows"}
    assert list(modes().values()) == [0o600] * 4


def test_a_cache_that_is_deleted_in_use_comes_back_private():
    cache = ParseCache(b"parser")
    cache.put({"line": "rows"})
    shutil.rmtree(cache_folder())
    cache.put({"line": "rows"})
    assert modes() == {cache.path.name: 0o600}


def test_no_text_goes_into_a_file_that_cannot_be_closed(monkeypatch):
    def refuse(*_):
        raise PermissionError("it is another user's")

    cache = ParseCache(b"parser")
    cache.path.touch(0o666)
    monkeypatch.setattr(Path, "chmod", refuse)
    with pytest.warns(rae.PytreeraeWarning, match="without the cache"):
        cache.put({"line": "rows"})
    assert cache.path.read_bytes() == b""
