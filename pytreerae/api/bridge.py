"""The public face of a bridge between sentences and any other space of vectors."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.api.parser import Sentence, is_sentence
from pytreerae.api.saved import Saved, running
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Array, Floats, directions, nonzero_rows
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.formats.source import PathLike
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.bridge.network import BridgeNetwork, train_bridge
from pytreerae.tasks.search.stored import Hits, Store, Stored
from pytreerae.tasks.semantic import train as semantic
from pytreerae.text.corpus import Corpus
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree
from pytreerae.training.run import CHECKPOINT_SECONDS, start_run


class Bridge(Saved):
    """Maps between a semantic model's meanings and outside vectors, such as those of images or of
    another encoder. It holds its model. The length of an outside vector never counts."""

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = TreeRAE(_file.needed_part(semantic.KIND))
        self._engine, self._parser = self._model._semantic("a bridge"), self._model._parser
        self._network = BridgeNetwork.get(_file, self._engine.widths[1])

    @classmethod
    def train(
        cls,
        model: TreeRAE,
        sentences: Iterable[Sentence],
        outside: Stored,
        rows: Iterable[int] | None = None,
        *,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        comm: Any = None,
        sync_every: int | None = None,
        batch_factor: int | None = None,
        exchange_bits: int | None = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> Bridge:
        """Sentence i goes with row `rows[i]` of `outside`, an array or a `.npy` file; by default
        with row i. `pytreerae settings bridge` lists the settings."""
        if not isinstance(model, TreeRAE):
            raise TypeError(f"expected a TreeRAE, not {type(model).__name__}")
        engine, config = model._semantic("a bridge"), BridgeConfig.of(settings)
        store = Store(outside, ())
        with (
            running(model, threads=threads),
            start_run(
                progress,
                threads,
                checkpoint,
                resume,
                checkpoint_seconds,
                comm,
                sync_every,
                batch_factor,
                exchange_bits,
                settings.get("batch_size"),
            ) as run,
        ):
            own = [m for part in model._parts(sentences, threads) for m in engine.meanings(part)]
            meanings = np.array(run.group.interleave(own), np.float32).reshape(-1, engine.widths[1])
            listed = range(store.count) if rows is None else run.group.interleave(list(rows))
            numbers, vectors = _checked(listed, len(meanings), store.count), store.whole()
            if np.count_nonzero(nonzero_rows(meanings) & nonzero_rows(vectors)[numbers]) < 2:
                raise UsageError("a bridge needs two or more sentences, each with a vector")
            network, history = train_bridge(meanings, vectors, numbers, config, run)
        file = network.file()
        file.settings["training"] = {"history": history, "sentences": len(meanings)}
        file.put_part(semantic.KIND, model._file)
        return cls(file)

    @property
    def model(self) -> TreeRAE:
        return self._model

    @property
    def size(self) -> int:
        """The length of an outside vector."""
        return self._network.outside_size

    def search(
        self, queries: Any, outside: Stored, k: int = 10, *, threads: int | None = None
    ) -> Any:
        """The `Hits` of one sentence, or a list of them for several: the `k` rows of `outside`
        that fit it best."""
        is_one, store = is_sentence(queries), self._store(outside)
        with running(self, threads=threads):
            found = self._nearest(
                self._model._read([queries] if is_one else queries, threads), store, k
            )
        return found[0] if is_one else found

    def write(
        self,
        outside: ArrayLike,
        n: int | None = None,
        *,
        encoder: Callable[[list[str]], ArrayLike] | None = None,
        threads: int | None = None,
    ) -> Any:
        """A sentence for each outside vector, or with `n`, a list of up to that many.

        An `encoder` gives the outside vectors of some texts, and then ranks the candidates.
        """
        vectors = finite_rows(checked_rows(outside, [self.size]))

        def by_encoder(rows: Array, texts: list[str], _: Floats) -> Array:
            assert encoder
            if len(encoded := finite_rows(checked_rows(encoder(texts), [self.size]))) != len(texts):
                raise UsageError(
                    f"the encoder gave {len(encoded):,} vectors for {len(texts):,} texts"
                )
            return np.asarray(np.einsum("ij,ij->i", directions(encoded), directions(vectors[rows])))

        with running(self, threads=threads):
            judge = None if encoder is None else by_encoder
            found = self._engine.write_across(self._network, vectors, 1 if n is None else n, judge)
        return (
            [own[0] if own else Decoded(Tree(), 1.0, "none") for own in found]
            if n is None
            else found
        )

    def __repr__(self) -> str:
        return f"<Bridge to vectors of {self.size:,} numbers>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"size": self.size}, dataclasses.asdict(self._network.config)

    def _store(self, outside: Stored) -> Store:
        return Store(outside, [self.size])

    def _nearest(self, queries: Corpus, store: Store, k: int) -> list[Hits]:
        wanted = self._network.queries(self._engine.meanings(queries))
        return store.nearest(wanted, k, self._network.keys)


def _checked(rows: Iterable[int], count: int, bound: int) -> Array:
    numbers = np.array(list(rows))
    if numbers.shape != (count,):
        raise UsageError(f"there are {count:,} sentences but {len(numbers):,} rows to go with them")
    if count and (numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= bound):
        raise UsageError(f"rows must be whole numbers from 0 to {bound - 1:,}")
    return numbers.astype(np.int64)
