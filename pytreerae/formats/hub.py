"""The files of a pretrained model, from a folder or from the Hugging Face hub.

huggingface_hub downloads and keeps them. It is slow to import, so only a download imports it.
"""

from __future__ import annotations

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec

from pytreerae.errors import InputError
from pytreerae.formats.downloads import DOWNLOADS
from pytreerae.formats.source import PathLike, unreadable

_Content = TypeVar("_Content")

_HUB_NAME = re.compile(r"(?P<owner>\w[\w.-]*)/(?P<model>\w[\w.-]*)(@\w[\w./-]*)?", re.ASCII)
_FILE_SUFFIXES = set(
    ".safetensors .checkpoint .udpipe .pickle .pkl .bin .pt .onnx .npy .npz .txt .csv .tsv "
    ".json .jsonl .conllu .gz .zip".split()
)
_FIRST_FILES = ("modules.json", "config.json")  # every model has one of these at its top
_NOT_A_FILE = "cannot be read: No such file or directory"


def is_hub_name(name: PathLike) -> bool:
    """Whether this is `owner/model` or `owner/model@revision`, and cannot be meant as a path.

    A `Path` is always a path. So is a name that ends as a file's does, or whose owner is a folder
    here: a mistyped path must not be sent to the hub.
    """
    match = _HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    if match is None or Path(match["model"]).suffix.lower() in _FILE_SUFFIXES:
        return False
    return not os.path.lexists(match["owner"]) and match["owner"] not in DOWNLOADS


def lasting_name(name: PathLike) -> str:
    """A hub name as it is, or a folder's whole path, to open it by from any working folder."""
    return os.fspath(name) if is_hub_name(name) else str(Path(name).resolve())


def is_pretrained(name: PathLike) -> bool:
    """Whether this is a hub name, or a folder that transformers or sentence-transformers saved."""
    if is_hub_name(name):
        return True
    # Unlike Path's, this check raises for no name, however long or forbidden.
    return any(os.path.isfile(Path(name, file)) for file in _FIRST_FILES)  # noqa: PTH113


def open_repository(name: PathLike) -> Repository:
    """Finds a pretrained model. Its files are downloaded as they are asked for.

    Args:
        name: A folder, or a name for which `is_hub_name` holds.

    Returns:
        The folder; or the hub's model; or, with no network, what the hub's cache holds of it.

    Raises:
        InputError: If the hub has no such model, or cannot be reached.
    """
    if not is_hub_name(name):
        return Repository(os.fspath(name), Path(name))
    return _find_on_hub(os.fspath(name))


class Repository:
    """A model's files in a folder. They are named by relative paths with forward slashes.

    Attributes:
        name: What the user called the model, for messages.
        commit: The hub's commit, or None for a folder.
    """

    def __init__(self, name: str, folder: Path, commit: str | None = None) -> None:
        self.name = name
        self.commit = commit
        self._folder = folder

    def has(self, file: str) -> bool:
        """Whether the file can be had."""
        return (self._folder / file).is_file()

    def lacks(self, file: str) -> bool:
        """Whether the model has no such file. Unlike `not has`, it raises if that is unknown."""
        return not self.has(file)

    def path(self, file: str) -> Path:
        """Where the file is on this machine. Raises InputError if it cannot be had."""
        if not self.has(file):
            raise self.refusal(f"this model has no {file}")
        return self._folder / file

    def read_bytes(self, file: str) -> bytes:
        """The file's content. Raises InputError if it cannot be had."""
        path = self.path(file)
        try:
            return path.read_bytes()
        except OSError as error:
            raise unreadable(path, error) from None

    def read_json(self, file: str, schema: type[_Content]) -> _Content:
        """The file's JSON, as an instance of `schema`. Raises InputError if it does not fit."""
        content = self.read_bytes(file).removeprefix(b"\xef\xbb\xbf")
        try:
            return msgspec.json.decode(content, type=schema)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self.damage(file, str(error)) from None

    def refusal(self, cause: str) -> InputError:
        """An error about the model as a whole."""
        return InputError(self.name, None, cause)

    def damage(self, file: str, detail: str) -> InputError:
        """An error about one of its files."""
        remedy = "; delete it, and it will be downloaded again" if self.commit else ""
        return InputError(self.path(file).resolve(), None, f"cannot be read ({detail}){remedy}")


def file_within(folder: str, file: str) -> str:
    """The name of a file in a repository's subfolder, which may be empty."""
    return PurePosixPath(folder, file).as_posix()


class _HubRepository(Repository):
    """A model on the hub, which has listed its files."""

    def __init__(self, name: str, commit: str, files: set[str]) -> None:
        super().__init__(name, Path(), commit)
        self._files = files
        self._downloaded: dict[str, Path] = {}

    def has(self, file: str) -> bool:
        return file in self._files

    def path(self, file: str) -> Path:
        if not self.has(file):
            raise self.refusal(f"this model has no {file}")
        if file not in self._downloaded:
            self._downloaded[file] = self._download(file)
        return self._downloaded[file]

    def _download(self, file: str) -> Path:
        import huggingface_hub

        model, revision = _model_and_revision(self.name)
        # Asking once by the revision's name has the cache note its commit, for use offline.
        pinned = self.commit if self._downloaded else revision
        try:
            with _silenced_retries():
                return Path(huggingface_hub.hf_hub_download(model, file, revision=pinned))
        except Exception as error:  # its HTTP library differs from one release to the next
            raise self.refusal(_download_failure(file, error)) from None


class _CachedRepository(Repository):
    """What the hub's cache holds of a model, while the hub cannot be reached."""

    def __init__(self, name: str, folder: Path, failure: InputError) -> None:
        super().__init__(name, folder, commit=folder.name)
        self._failure = failure

    def lacks(self, file: str) -> bool:
        import huggingface_hub

        model, _ = _model_and_revision(self.name)
        if huggingface_hub.try_to_load_from_cache(model, file, revision=self.commit) is None:
            raise self._failure
        return not self.has(file)

    def path(self, file: str) -> Path:
        if not self.has(file):
            raise self._failure
        return super().path(file)


def _model_and_revision(name: str) -> tuple[str, str | None]:
    model, _, revision = name.partition("@")
    return model, revision or None


def _find_on_hub(name: str) -> Repository:
    import huggingface_hub
    from huggingface_hub import constants

    model, revision = _model_and_revision(name)
    try:
        with _silenced_retries():
            listing = huggingface_hub.model_info(
                model, revision=revision, timeout=constants.HF_HUB_ETAG_TIMEOUT
            )
    except Exception as error:  # its HTTP library differs from one release to the next
        failure = InputError(name, None, _listing_failure(error))
        return _find_in_cache(name, failure)
    files = {sibling.rfilename for sibling in listing.siblings or ()}
    return _HubRepository(name, str(listing.sha), files)


def _find_in_cache(name: str, failure: InputError) -> Repository:
    import huggingface_hub

    model, revision = _model_and_revision(name)
    for file in _FIRST_FILES:
        cached = huggingface_hub.try_to_load_from_cache(model, file, revision=revision)
        if isinstance(cached, str):
            return _CachedRepository(name, Path(cached).parent, failure)
    raise failure from None


def _listing_failure(error: Exception) -> str:
    """The name may be a mistyped path, so each message says first that there is no such file."""
    from huggingface_hub import errors

    if isinstance(error, errors.RevisionNotFoundError):
        return "the hub has this model, but no such revision of it"
    if isinstance(error, errors.HFValidationError) or _status_of(error) in (401, 403, 404):
        return (
            f"{_NOT_A_FILE}, and the hub offers no model of this name; check its spelling, "
            "or run `hf auth login` if it is private"
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return (
            f"{_NOT_A_FILE}, and HF_HUB_OFFLINE forbids a download; "
            "unset it, or name a folder that holds the model"
        )
    return (
        f"{_NOT_A_FILE}, and the hub cannot be reached ({_summary_of(error)}); "
        "connect once to download the model, or name a folder that holds it"
    )


def _download_failure(file: str, error: Exception) -> str:
    if _status_of(error) in (401, 403):
        return "this model is gated; accept its terms on the hub, and run `hf auth login`"
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return (
            f"{file} cannot be stored: {error.strerror}; "
            "HF_HOME names the folder for the hub's downloads"
        )
    return f"the download of {file} was cut short ({_summary_of(error)}); try again"


def _status_of(error: Exception) -> int | None:
    from huggingface_hub.errors import HfHubHTTPError

    return error.response.status_code if isinstance(error, HfHubHTTPError) else None


def _summary_of(error: Exception) -> str:
    status = _status_of(error)
    if status is not None:
        return f"it answered with status {status}"
    first_sentence = re.split(r"\.\s|\n", str(error), maxsplit=1)[0]
    return first_sentence.rstrip(".") or type(error).__name__


@contextlib.contextmanager
def _silenced_retries() -> Iterator[None]:
    """The library logs every retry, which would bury the one message that matters."""
    from huggingface_hub import logging as hub_logging

    verbosity = hub_logging.get_verbosity()
    if verbosity == logging.WARNING:  # its default; a user who asks for more still gets it
        hub_logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        hub_logging.set_verbosity(verbosity)
