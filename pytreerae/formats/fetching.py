"""Downloading a file into the cache, with retries, and from where an earlier attempt stopped."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytreerae.errors import Error
from pytreerae.formats.downloads import DOWNLOADS, cache_folder, has_checksum, is_sound, place_of
from pytreerae.formats.output import atomic_write, make_folder
from pytreerae.progress import progress_bar

if TYPE_CHECKING:  # requests is slow to import, and a cached file does not need it
    import requests
    from tqdm import tqdm

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_RETRIES = 5
_CONNECTION_RETRIES = 2  # fewer, so that a machine with no network is soon told
_BACKOFF_SECONDS = 1.0  # doubled at each retry
_LONGEST_WAIT_SECONDS = 60  # whatever the server's Retry-After asks for
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


def fetch_named(name: str, progress: bool) -> Path:
    """The path of a sound copy of one of `DOWNLOADS`."""
    entry = DOWNLOADS[name]
    return _fetch(
        name, url=entry.url, checksum=entry.checksum, place=place_of(name), progress=progress
    )


def _as_name(checksum: str) -> str:
    return checksum.replace(":", "-")


def _fetch(title: str, *, url: str, checksum: str, place: Path, progress: bool) -> Path:
    if place.is_file() and is_sound(place, checksum):
        return place
    remedy = f"Try again, or save {url} as {place}"
    make_folder(place.parent)
    with atomic_write(place) as partial, progress_bar(title, "B", None, progress) as bar:
        bar.leave = True
        bar.delay = 0
        try:
            with _resumable(partial, cache_folder() / "unfinished" / _as_name(checksum)):
                is_right = _download_checked(url, checksum, partial, bar)
        except (OSError, ValueError) as error:
            raise Error(f"{title}: the download failed ({error}). {remedy}") from None
        if not is_right:
            cause = "what came has the wrong checksum, as a web page or a cut download would"
            raise Error(f"{title}: {cause}. {remedy}")
    return place


@contextlib.contextmanager
def _resumable(partial: Path, unfinished: Path) -> Iterator[None]:
    """Starts `partial` from what an earlier run left, and leaves it for the next on a failure.

    The file is moved, so two processes never write to the same one.
    """
    with contextlib.suppress(OSError):
        unfinished.replace(partial)
    try:
        yield
    except BaseException:  # Ctrl-C too
        with contextlib.suppress(OSError):
            if partial.stat().st_size:
                unfinished.parent.mkdir(exist_ok=True)
                partial.replace(unfinished)
        raise


def _download_checked(url: str, checksum: str, partial: Path, bar: tqdm[Any]) -> bool:
    """Completes `partial`, and tells whether it has the checksum."""
    was_begun = partial.stat().st_size > 0
    _download(url, partial, bar)
    if has_checksum(partial, checksum):
        return True
    if not was_begun:
        return False
    partial.write_bytes(b"")  # the fault may be in what the earlier run left
    _download(url, partial, bar)
    return has_checksum(partial, checksum)


def _download(url: str, partial: Path, bar: tqdm[Any]) -> None:
    """Completes `partial`. `Retry` repeats a refused request, and this loop a cut answer."""
    import requests

    furthest = partial.stat().st_size
    stalls = 0
    with _retrying_session() as session:
        while True:
            with _request_from(session, url, partial.stat().st_size) as response:
                try:
                    _receive(response, partial, bar)
                    return
                except requests.RequestException:
                    size = partial.stat().st_size
                    stalls = 0 if size > furthest else stalls + 1
                    furthest = max(furthest, size)
                    if not response.ok or stalls > _RETRIES:
                        raise
            time.sleep(_BACKOFF_SECONDS * stalls)


def _retrying_session() -> requests.Session:
    import requests
    from urllib3.util import Retry

    retry = Retry(
        total=_RETRIES,
        connect=_CONNECTION_RETRIES,
        other=0,  # such as a bad certificate, which no retry mends
        status_forcelist=_PASSING_STATUSES,
        backoff_factor=_BACKOFF_SECONDS,
        retry_after_max=_LONGEST_WAIT_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    return session


def _request_from(session: requests.Session, url: str, start: int) -> requests.Response:
    # A range of a compressed answer would count other bytes than the file's.
    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
    return session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)


def _receive(response: requests.Response, partial: Path, bar: tqdm[Any]) -> None:
    """Appends the rest of the file, or starts anew if the server sends all of it."""
    if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        return  # there is no more
    response.raise_for_status()
    is_rest = response.status_code == HTTPStatus.PARTIAL_CONTENT
    with partial.open("ab" if is_rest else "wb") as file:
        length = response.headers.get("Content-Length", "")
        is_size_known = length.isdecimal() and "Content-Encoding" not in response.headers
        bar.total = file.tell() + int(length) if is_size_known else None
        bar.update(file.tell() - bar.n)
        for chunk in response.iter_content(_CHUNK_BYTES):
            file.write(chunk)
            bar.update(len(chunk))
