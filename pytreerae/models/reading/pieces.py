"""What is read out of a vector."""

from __future__ import annotations

from typing import NamedTuple

from pytreerae.arrays import Floats, Ints


class Reading(NamedTuple):
    """Some pieces, each once, and how often each is thought to come. Below 1, that is a chance."""

    ids: Ints
    amounts: Floats
