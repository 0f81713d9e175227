"""The pictures of a folder or a zip archive, in the order of their names."""

from __future__ import annotations

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pytreerae.errors import Error, InputError, warn
from pytreerae.formats.source import PathLike, unreadable

_SUFFIXES = ".jpg .jpeg .png .gif .bmp .webp .tif .tiff .avif .heic".split()
_THUMBNAIL = (256, 256)
MISSING = "{} is not installed; it comes with the extra, pytreerae[images]"


class Pictures(NamedTuple):
    path: PathLike
    names: list[str]
    read: Callable[[str], bytes]

    def image(self, row: int) -> Any:
        """Upright and in RGB, or None with a warning if it cannot be read."""
        try:
            from PIL import Image, ImageOps, UnidentifiedImageError
        except ImportError:
            raise Error(MISSING.format("Pillow")) from None
        try:
            with Image.open(io.BytesIO(self.read(self.names[row]))) as image:
                return ImageOps.exif_transpose(image).convert("RGB")
        except Exception as error:  # each decoder has errors of its own
            cause = "it is no picture" if isinstance(error, UnidentifiedImageError) else error
            warn(f"{self.path}: {self.names[row]} cannot be read, and keeps row {row}: {cause}")
            return None

    def thumbnail(self, row: int) -> bytes | None:
        if (image := self.image(row)) is None:
            return None
        image.thumbnail(_THUMBNAIL)
        image.save(jpeg := io.BytesIO(), "JPEG")
        return jpeg.getvalue()


@contextlib.contextmanager
def open_pictures(path: PathLike) -> Iterator[Pictures]:
    """Hidden files, and those with no picture's suffix, are passed over."""
    root = Path(path)
    with contextlib.ExitStack() as stack:
        read: Callable[[str], bytes]
        try:
            if root.is_dir():
                names = [
                    file.relative_to(root).as_posix()
                    for file in root.rglob("*")
                    if not file.is_dir()
                ]
                read = lambda name: (root / name).read_bytes()  # noqa: E731
            else:
                archive = stack.enter_context(zipfile.ZipFile(root))
                names, read = [name for name in archive.namelist() if name[-1] != "/"], archive.read
        except OSError as error:
            raise unreadable(path, error) from None
        except zipfile.BadZipFile:
            raise InputError(path, None, "neither a folder nor a whole zip archive") from None
        if not (names := sorted(filter(_is_picture, names))):
            raise InputError(path, None, f"there are no pictures here, named {' '.join(_SUFFIXES)}")
        yield Pictures(path, names, read)


def _is_picture(name: str) -> bool:
    file = PurePosixPath(name)
    return file.suffix.lower() in _SUFFIXES and not any(part[0] == "." for part in file.parts)
