"""The pictures of a folder or a zip archive, in the order of their names."""

from __future__ import annotations

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from pytreerae.errors import Error, InputError, warn
from pytreerae.formats.source import PathLike, unreadable

if TYPE_CHECKING:  # Pillow comes with an extra
    from PIL.Image import Image

_SUFFIXES = ".jpg .jpeg .png .gif .bmp .webp .tif .tiff .avif .heic".split()
_THUMBNAIL = (256, 256)
MISSING = "{} is not installed; it comes with the extra, pytreerae[images]"

_Read = Callable[[str], bytes]  # from a file's name to its content


class Pictures(NamedTuple):
    """An open folder or archive. A picture's row is its place in `names`."""

    path: PathLike
    names: list[str]
    read: _Read

    def image(self, row: int) -> Image | None:
        """A picture, upright and in 8-bit RGB, or None with a warning if it cannot be read.

        Raises:
            Error: If the library that reads it is not installed.
        """
        try:
            import PIL.Image
            import PIL.ImageOps

            from pytreerae.formats.pixels import as_rgb
        except ImportError:
            raise Error(MISSING.format("Pillow")) from None
        name = self.names[row]
        _register_heic(is_needed=name.lower().endswith(".heic"))
        try:
            with PIL.Image.open(io.BytesIO(self.read(name))) as image:
                return as_rgb(PIL.ImageOps.exif_transpose(image))
        except Exception as error:  # each decoder has errors of its own
            cause = "it is no picture" if isinstance(error, PIL.UnidentifiedImageError) else error
            warn(f"{self.path}: {name} cannot be read, and keeps row {row}: {cause}")
            return None

    def thumbnail(self, row: int) -> bytes | None:
        """A small JPEG of what `image` gives."""
        image = self.image(row)
        if image is None:
            return None
        image.thumbnail(_THUMBNAIL)
        jpeg = io.BytesIO()
        image.save(jpeg, "JPEG")
        return jpeg.getvalue()


@contextlib.contextmanager
def open_pictures(path: PathLike) -> Iterator[Pictures]:
    """Opens a folder, with those inside it, or a zip archive.

    Hidden files, and those with no picture's suffix, are passed over.

    Raises:
        InputError: If it cannot be read, is neither of the two, or holds no pictures.
    """
    with contextlib.ExitStack() as stack:
        try:
            files, read = _open_files(Path(path), stack)
        except OSError as error:
            raise unreadable(path, error) from None
        except zipfile.BadZipFile:
            raise InputError(path, None, "neither a folder nor a whole zip archive") from None
        names = sorted(filter(_is_picture, files))
        if not names:
            raise InputError(path, None, f"there are no pictures here, named {' '.join(_SUFFIXES)}")
        yield Pictures(path, names, read)


def _open_files(root: Path, stack: contextlib.ExitStack) -> tuple[list[str], _Read]:
    """The names of all files, with `/` after a folder, and the function that reads one."""
    if root.is_dir():
        files = [file for file in root.rglob("*") if not file.is_dir()]
        names = [file.relative_to(root).as_posix() for file in files]
        return names, lambda name: (root / name).read_bytes()
    archive = stack.enter_context(zipfile.ZipFile(root))
    names = [name for name in archive.namelist() if not name.endswith("/")]
    return names, archive.read


def _is_picture(name: str) -> bool:
    file = PurePosixPath(name)
    is_hidden = any(part.startswith(".") for part in file.parts)
    return file.suffix.lower() in _SUFFIXES and not is_hidden


def _register_heic(is_needed: bool) -> None:
    """Teaches Pillow the format, whatever the file's name: phones also export it as `.jpg`."""
    try:
        import pillow_heif
    except ImportError:
        if is_needed:
            raise Error(MISSING.format("pillow-heif")) from None
    else:
        pillow_heif.register_heif_opener()
