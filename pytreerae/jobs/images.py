"""From a folder or an archive of pictures to a file of their vectors."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import InputError
from pytreerae.formats.npy import write_rows
from pytreerae.formats.output import check_writable
from pytreerae.formats.pictures import Pictures, open_pictures
from pytreerae.models.vision.encoder import PictureEncoder
from pytreerae.progress import progress_bar

_BATCH_SIZE = 16


def embed_images(
    path: str, output: str, model: str, size: int | None, threads: int | None, progress: bool
) -> list[str]:
    """Writes a row for each picture. An unreadable one gets zeros, and a warning.

    Args:
        path: A folder or a zip archive.
        output: The `.npy` file to write.
        model: A vision model's name on the Hugging Face hub, or its folder.
        size: The pixels a side that pictures are brought to, or None for the model's choice.
        threads: How many threads to use, or None for all that are available.
        progress: Whether to show a bar on standard error.

    Returns:
        The pictures' names, in the order of the rows.

    Raises:
        InputError: If there is no picture that can be read.
        Error: If the model cannot be used, or the output cannot be written.
    """
    check_writable(output, [path])
    with open_pictures(path) as pictures:
        encoder = PictureEncoder(model, size=size, threads=threads)
        write_rows(output, _encoded(pictures, encoder, progress), encoder.width)
    return pictures.names


def _encoded(pictures: Pictures, encoder: PictureEncoder, progress: bool) -> Iterator[Floats]:
    """The rows, a batch at a time."""
    count = len(pictures.names)
    any_read = False
    with progress_bar("embedding", "pictures", count, progress) as bar:
        for images in in_lists(map(pictures.image, range(count)), _BATCH_SIZE):
            rows = np.zeros((len(images), encoder.width), np.float32)
            readable = {row: image for row, image in enumerate(images) if image is not None}
            if readable:
                rows[list(readable)] = encoder.encode(list(readable.values()))
                any_read = True
            bar.update(len(images))
            yield rows
    if not any_read:
        raise InputError(pictures.path, None, "none of the pictures can be read")
