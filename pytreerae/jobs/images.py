"""Features of pictures, from a pretrained model. It needs the extra `images`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import Error, InputError
from pytreerae.formats.npy import write_rows
from pytreerae.formats.pictures import MISSING, open_pictures
from pytreerae.progress import progress_bar
from pytreerae.threads import available_cores

_BATCH = 16


def embed_images(
    path: str, output: str, model: str, size: int | None, threads: int | None, progress: bool
) -> list[str]:
    """Writes a row for each picture, and gives their names. An unreadable one has zeros."""
    with open_pictures(path) as pictures:
        embed, width = _embedder(model, size, threads)

        def parts() -> Iterator[Floats]:
            found = 0
            with progress_bar("embedding", "pictures", len(pictures.names), progress) as bar:
                for images in in_lists(map(pictures.image, range(len(pictures.names))), _BATCH):
                    rows = np.zeros((len(images), width), np.float32)
                    if readable := [row for row, image in enumerate(images) if image is not None]:
                        rows[readable] = embed([images[row] for row in readable])
                    found += len(readable)
                    bar.update(len(images))
                    yield rows
            if not found:
                raise InputError(path, None, "none of the pictures can be read")

        write_rows(output, parts(), width)
    return pictures.names


def _embedder(
    name: str, size: int | None, threads: int | None
) -> tuple[Callable[[list[Any]], Floats], int]:
    """The function from images to the model's pooled outputs, and the width of those."""
    try:
        import torch
        import transformers
        from PIL import Image
    except ImportError as error:
        raise Error(MISSING.format(error.name)) from None
    torch.set_num_threads(threads or available_cores())
    sizes = (
        {"size": {"shortest_edge": size}, "crop_size": {"height": size, "width": size}}
        if size
        else {}
    )

    def embed(images: list[Any]) -> Floats:
        with torch.inference_mode():
            outputs = network(processor(images=images, return_tensors="pt", **sizes).pixel_values)
        pooled = getattr(outputs, "pooler_output", None)
        pooled = outputs.last_hidden_state.mean(1) if pooled is None else pooled
        return np.asarray(pooled.flatten(1).float().numpy())

    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        network = transformers.AutoModel.from_pretrained(name).eval()
        network = getattr(network, "vision_model", network)  # of one that reads text too
        return embed, embed([Image.new("RGB", (64, 64))]).shape[1]
    except (OSError, ValueError, ImportError) as error:
        raise Error(f"the image model {name!r} cannot be used: {error}") from None
