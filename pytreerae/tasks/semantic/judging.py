"""A taught model's pretrained parts, as the judges of its paraphrases."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pytreerae.arrays import Array, Floats, unit_rows
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.tasks.paraphrase.judged.judges import Gap, Judges
from pytreerae.tasks.semantic.writing.writer import SearchingWriter
from pytreerae.text.counted_warnings import ignoring_warnings
from pytreerae.text.sentences import Parse, Sentences

if TYPE_CHECKING:
    from pytreerae.models.t5.network import Network


def judges_of(writer: SearchingWriter, encoder: DistilledEncoder, parse: Parse | None) -> Judges:
    """The writer's T5 without its adapter, and the teacher.

    Args:
        writer: Knows which T5.
        encoder: Knows the teacher. If that was a Python function, it stands in for it.
        parse: For the encoder, in that case.

    Returns:
        Judges that fetch their models when they are first asked, and raise `InputError` if one
        cannot be had.
    """

    @functools.cache
    def network() -> Network:
        from pytreerae.models.t5.network import Network  # encoding has no need of it

        return Network(writer.base)

    def fillings(gaps: Sequence[Gap]) -> list[Array]:
        from pytreerae.models.t5.gaps import score_fillings

        return score_fillings(network(), gaps) if gaps else []

    def vectors(texts: list[str]) -> Floats:
        with ignoring_warnings():  # of candidates, which are not the user's text
            if encoder.network.teacher_name:
                return encoder.teacher(texts)
            meanings = encoder.encode(Sentences(texts=texts, parse=parse))
        return unit_rows(meanings[:, : encoder.network.config.dense_size])

    return Judges(fillings, vectors)
