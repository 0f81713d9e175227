"""The exact mode: every step, the ranks sum their gradients and take the same update.

A matrix that the batch used often is sent as its gradient. One that it used a few times is sent
as the rows whose products make that gradient, which is far less; most are of this kind.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs, offsets_of
from pytreerae.nn.workspace import Workspace
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.learner import Learner, Requests, Schedule, SyncInterval


class ExactMode:
    def __init__(self, learner: Learner, requests: Callable[[], Requests], shard: Shard) -> None:
        self._learner, self._requests = learner, requests
        self._shard, self._group, self._work = shard, shard.group, Workspace()
        trained = [learner.parameters[name] for name in learner.trained]
        self._weights = [p for p in trained if isinstance(p, _core.Weights)]
        self._tables = [p for p in trained if isinstance(p, _core.LookupTable)]
        self._agreed = Requests(0, False)

    def intervals(
        self, batches: list[Longs], first: int, schedule: Schedule
    ) -> Iterator[SyncInterval]:
        own = map(self._shard.own, batches)
        for loss in self._learner.steps(own, itertools.count(first), schedule, self._update):
            yield SyncInterval(1, loss, self._agreed)

    def _update(self, loss: float, meanwhile: Callable[[], object], rate_scale: float) -> float:
        gradients, group = self._learner.gradients, self._group
        rows = [gradients.take_rows(table) for table in self._tables]
        counts = [gradients.recorded_rows(weights) for weights in self._weights]
        header = np.concatenate([[loss, *self._requests()], [len(ids) for ids, _ in rows], *counts])
        headers = np.array(group.exchange(header, [len(header)] * group.size))
        self._agreed = Requests(int(headers[:, 1].max()), bool(headers[0, 2]))
        row_counts, *products = np.split(
            headers[:, 3:].astype(np.int32),
            offsets_of(np.array([len(rows), *map(len, counts)]))[1:-1],
            axis=1,
        )

        whole = [
            self._take_out_whole(w, used) for w, used in zip(self._weights, products, strict=True)
        ]
        shapes = [
            (len(matrices), w.packed_size) for w, matrices in zip(self._weights, whole, strict=True)
        ]
        flat, sums = self._cut("sums", shapes)
        for weights, matrices, room in zip(self._weights, whole, sums, strict=True):
            gradients.take_sums(weights, matrices, room)
        wait_for_sums = group.start_sum(flat)
        self._exchange_rows(rows, row_counts, products)

        def while_updating() -> None:
            meanwhile()
            wait_for_sums()

        self._learner.optimiser.update(while_updating, rate_scale)
        for weights, matrices, summed in zip(self._weights, whole, sums, strict=True):
            self._learner.optimiser.update_matrices(weights, matrices, summed, rate_scale)
        return float(headers[:, 0].sum())

    @staticmethod
    def _take_out_whole(weights: _core.Weights, used: Ints) -> Ints:
        """The matrices to send as gradients. `used` has each rank's rows, and loses theirs."""
        is_whole = used.sum(axis=0) * (weights.inputs + weights.outputs) > weights.packed_size
        used[:, is_whole] = 0
        return np.flatnonzero(is_whole).astype(np.int32)

    def _exchange_rows(
        self, rows: list[tuple[Ints, Floats]], row_counts: Ints, products: list[Ints]
    ) -> None:
        """Records every rank's rows, in the order of the ranks, so that all sum them alike."""
        gradients, group = self._learner.gradients, self._group

        def shapes_of(rank: int) -> list[tuple[int, int]]:
            """Two for each parameter: inputs and deltas, or deltas and ids."""
            shapes = []
            for weights, used in zip(self._weights, products, strict=True):
                shapes += [
                    (int(used[rank].sum()), _core.padded(n))
                    for n in (weights.inputs, weights.outputs)
                ]
            for table, count in zip(self._tables, row_counts[rank].tolist(), strict=True):
                shapes += [(count, _core.padded(table.width)), (count, 1)]
            return shapes

        layouts = [shapes_of(rank) for rank in range(group.size)]
        flat, parts = self._cut("rows", layouts[group.rank])
        room = iter(parts)
        for weights in self._weights:
            gradients.take_products(weights, next(room), next(room))
        for ids, sums in rows:
            next(room)[:], next(room).view(np.int32)[:, 0] = sums, ids
        sizes = [sum(count * width for count, width in layout) for layout in layouts]
        for rank, received in enumerate(group.exchange(flat, sizes)):
            room = iter(_views(received, layouts[rank]))
            for weights, used in zip(self._weights, products, strict=True):
                gradients.add_products(weights, used[rank].copy(), next(room), next(room))
            for table in self._tables:
                sums = next(room)
                gradients.add_rows(table, next(room).view(np.int32)[:, 0], sums)

    def _cut(self, name: str, shapes: list[tuple[int, int]]) -> tuple[Floats, list[Floats]]:
        flat = self._work.vector(name, sum(count * width for count, width in shapes), np.float32)
        return flat, _views(flat, shapes)


def _views(flat: Array, shapes: list[tuple[int, int]]) -> list[Floats]:
    ends = itertools.accumulate(count * width for count, width in shapes)
    return [
        flat[end - count * width : end].reshape(count, width)
        for end, (count, width) in zip(ends, shapes, strict=True)
    ]
