"""Where a bridge's outside vectors come from: a store of them, or the encoder that makes them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, argument
from pytreerae.formats.hub import is_hub_name
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.bert.encoder import BertEncoder
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.tasks.search.stored import Store, Stored
from pytreerae.text.counted_warnings import ignoring_warnings
from pytreerae.text.sentences import Sentences

OutsideEncoder = Callable[[list[str]], ArrayLike]
_PART = "encoder"


class NamedEncoder(NamedTuple):
    """A pretrained encoder, as a bridge's file records it."""

    name: str  # on the hub, or of a folder
    prompt: str | None
    fingerprint: Floats

    @staticmethod
    def stored_in(bridge: ModelFile) -> NamedEncoder | None:
        """Raises KeyError or ValueError if the record is damaged."""
        part = bridge.part(_PART)
        if part is None:
            return None
        prompt = part.settings["prompt"]
        return NamedEncoder(
            name=str(part.settings["name"]),
            prompt=None if prompt is None else str(prompt),
            fingerprint=part.tensor("fingerprint", np.float32, (None, None)),
        )

    def put_in(self, bridge: ModelFile) -> None:
        """Records it."""
        settings = {"name": self.name, "prompt": self.prompt}
        bridge.put_part(_PART, ModelFile(_PART, settings, {"fingerprint": self.fingerprint}))

    def open(self) -> Teacher:
        """Raises InputError if it cannot be had, and UsageError if it is now another model."""
        encode = _opened(self.name, self.prompt)
        if not encode.matches(self.fingerprint):
            raise UsageError(f"{self.name} is no longer the encoder that this bridge learned")
        return encode


class StoredSource(NamedTuple):
    """Vectors, and for each sentence its row, unless they go in order."""

    store: Store
    rows: Iterable[int] | None


class EncoderSource(NamedTuple):
    """An encoder, and how to open it again, if it is not a function."""

    encode: Teacher
    named: NamedEncoder | None


def outside_source(
    outside: Stored | None,
    rows: Iterable[int] | None,
    encoder: PathLike | OutsideEncoder | None,
    prompt: str | None,
) -> StoredSource | EncoderSource:
    """What these arguments of `Bridge.train` ask for. Raises UsageError if they do not fit."""
    if prompt is not None and (encoder is None or callable(encoder)):
        raise UsageError(f"{argument('prompt')} needs an encoder that is given by its name")
    if encoder is None:
        if outside is None:
            raise UsageError(f"give the outside vectors, or their {argument('encoder')}")
        return StoredSource(Store(outside, widths=()), rows)
    if outside is not None or rows is not None:
        raise UsageError(f"{argument('encoder')} makes the outside vectors, so give none")
    if callable(encoder):
        return EncoderSource(Teacher(encoder), None)
    encode = _opened(encoder, prompt)
    name = os.fspath(encoder) if is_hub_name(encoder) else os.path.abspath(encoder)  # noqa: PTH100
    return EncoderSource(encode, NamedEncoder(name, prompt, encode.fingerprint))


def _opened(name: PathLike, prompt: str | None) -> Teacher:
    encoder = BertEncoder.open(name)
    if prompt is not None:
        encoder = encoder.with_prompt(prompt)
    encode = Teacher(lambda texts: encoder.encode(Sentences(texts=texts)))
    with ignoring_warnings():  # its sentences are not the user's
        _ = encode.fingerprint
    return encode
