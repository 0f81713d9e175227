"""Answering a file of prompts."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.api.saved import running
from pytreerae.api.tree_rae import TreeRAE, engine_of
from pytreerae.jobs.inputs import TreeReader
from pytreerae.text.decoded import Decoded


def respond_to_file(
    model: TreeRAE, reader: TreeReader, *, path: str, n: int, seed: int, threads: int | None
) -> Iterator[list[list[Decoded]]]:
    """For each part of an input, the responses to each prompt. See `TreeRAE.respond`."""
    for prompts in reader.batches(path, reads_trees=True):
        with running(model, threads=threads):
            responses = engine_of(model).respond(prompts, n, seed)
        yield responses
