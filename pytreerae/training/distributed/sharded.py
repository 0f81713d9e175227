"""A learner whose optimiser is spread over the ranks.

In a step, each rank sends its gradients to their owners, in buckets, while it works out the next
bucket and loads its next batch. The owners update their shards. They send every rank what has
changed of the matrices and the small tables, and of a sparse table, the rows that it asks for.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Longs, offsets_of, sorted_set
from pytreerae.nn.workspace import Workspace
from pytreerae.training.distributed.group import Arrival
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.distributed.slices import shard_of
from pytreerae.training.learner import Learner, Objective, Requests, Snapshot, Upcoming

_BUCKET_FLOATS = 1 << 18
_MOST_BUCKETS = 4
_MESSAGE_FLOATS = 1 << 22  # of all ranks together, when whole tables are sent
_HEADER = 3  # the numbers before the keys that a rank asks for


class ShardedLearner(Learner):
    """`agreed` holds what all ranks are to do after the last step. With `halved`, gradients and
    working copies travel in 16 bits, and the owners' values keep 32."""

    def __init__(
        self,
        objective: Objective,
        seed: int,
        shard: Shard,
        halved: bool,
        requests: Callable[[], Requests],
    ) -> None:
        self._group = shard.group
        self._halved = halved
        self._requests = requests
        self._shards: Snapshot = {}
        self._outbox = Workspace()
        super().__init__(objective, seed, shard.numbers)

    def _add(self, names: list[str]) -> None:
        parameters = self.parameters
        specs = parameters.specs
        group = self._group
        super()._add([name for name in names if not specs[name].rate])
        self._native = _core.ShardedOptimiser(self.gradients, group.rank, group.size)
        trained = [name for name in names if specs[name].rate]
        for name in sorted(trained, key=self._place_in_step):
            spec = specs[name]
            values = shard_of(parameters.values[name], group.rank, group.size)
            sums = np.zeros(values.shape, np.float32)
            self._shards[name] = (values, sums)
            self._native.add(parameters[name], values, sums, spec.rate, spec.epsilon, spec.decay)
        self._is_dense = np.array([name not in self.objective.reads for name in self._shards], bool)
        sizes = np.array([parameters.values[name].size for name in self._shards], np.int64)
        self._messages = 1 + int(sizes.sum()) // _MESSAGE_FLOATS
        ends = np.cumsum(np.where(self._is_dense, sizes, sizes.clip(max=_BUCKET_FLOATS)))
        total = int(ends.max(initial=0))
        count = min(_MOST_BUCKETS, 1 + total // _BUCKET_FLOATS)
        cuts = 1 + np.searchsorted(ends, np.arange(1, count) * total / count)
        self._buckets = list(itertools.pairwise(sorted({0, *cuts.tolist(), len(ends)})))

    def _place_in_step(self, name: str) -> float:
        """What is quick to sum for its size goes first, and travels while the rest is summed.

        That is tables, and then stacks of many matrices, each of which has few rows of a batch.
        """
        weights = self.parameters.weights.get(name)
        return 0 if weights is None else 1 / weights.count

    def _begin(self, upcoming: Upcoming) -> None:
        """Rounds the working copies as a step would, so that resuming changes nothing."""
        self._answer(self._ask(0.0, upcoming), self._local_keys())

    def _update(
        self, loss: float, load_next: Callable[[], object], upcoming: Upcoming, rate_scale: float
    ) -> float:
        native = self._native
        arrivals = []
        for first, last in self._buckets or [(0, 0)]:
            name = f"gradients {first}"
            meanwhile = load_next if last == len(self._shards) else None
            messages = native.pack_gradients(first, last, self._halved, self._room(name), meanwhile)
            arrivals.append(self._group.post(name, messages))
        requests = self._ask(loss, upcoming)
        changed = [native.update(arrival(), self._halved, rate_scale) for arrival in arrivals]
        return self._answer(requests, np.concatenate(changed))

    def _ask(self, loss: float, upcoming: Upcoming) -> Arrival:
        """Tells each owner the loss, any wish to stop or save, and the rows to be read next."""
        size = self._group.size
        keys = []  # a table's number, and a row of its owner's shard
        owners = []
        for (step, loaded), (number, name) in itertools.product(upcoming, enumerate(self._shards)):
            if loaded and name in self.objective.reads:
                ids = sorted_set(self.objective.reads[name](loaded[1], step)).astype(np.int64)
                keys.append(number << 32 | ids // size)
                owners.append(ids % size)
        header = np.array([loss, *self._requests()], np.float64).view(np.int64)
        # Each owner's message is the header and then its keys, which stay in order.
        numbers = np.concatenate([np.tile(header, size), *keys])
        owner = np.concatenate([np.arange(size).repeat(_HEADER), *owners]).astype(np.uint16)
        by_owner = numbers[np.argsort(owner, kind="stable")].view(np.uint8)
        bounds = (numbers.itemsize * offsets_of(np.bincount(owner))).tolist()
        messages = [by_owner[start:end] for start, end in itertools.pairwise(bounds)]
        return self._group.post("requests", messages)

    def _answer(self, requests: Arrival, changed: Longs) -> float:
        """Brings the working copies up to date, and returns the loss of all ranks."""
        group = self._group
        halved = self._halved
        dense = changed[self._is_dense[changed >> 32]]
        arrivals = [group.post("values", [self._values(dense, halved, "values")] * group.size)]
        asked = [message.view(np.int64) for message in requests()]
        if not self._is_dense.all():
            rows = [self._values(k[_HEADER:], halved, f"rows {n}") for n, k in enumerate(asked)]
            arrivals.append(group.post("rows", rows))
        for arrival in arrivals:
            self._native.unpack_values(arrival(), halved)
        losses, signals, saves = np.array([keys[:_HEADER] for keys in asked]).view(np.float64).T
        self.agreed = Requests(int(signals.max()), bool(saves[0]))
        return float(losses.sum())

    def store(self) -> None:
        """Every rank gets every value, whole and in 32 bits."""
        keys = self._local_keys()
        for turn in range(self._messages):
            message = self._values(keys[turn :: self._messages].copy(), False, "values")
            arrival = self._group.post("values", [message] * self._group.size)
            self._native.unpack_values(arrival(), False)
        self._native.store()

    def _state(self, name: str) -> tuple[Array, Array]:
        """Of a trained parameter, only this rank's shard."""
        return self._shards[name] if name in self._shards else super()._state(name)

    def restore(self, snapshot: Snapshot) -> None:
        super().restore({name: snapshot[name] for name in snapshot.keys() - self._shards.keys()})
        for name, state in self._shards.items():
            for shard, whole in zip(state, snapshot[name], strict=True):
                shard[:] = shard_of(whole, self._group.rank, self._group.size)
        self.store()

    def _local_keys(self) -> Longs:
        counts = (len(values) for values, _ in self._shards.values())
        keys = (number << 32 | np.arange(n, dtype=np.int64) for number, n in enumerate(counts))
        return np.concatenate([np.zeros(0, np.int64), *keys])

    def _values(self, keys: Longs, halved: bool, name: str) -> Array:
        return self._native.pack_values(keys, halved, self._room(name))

    def _room(self, name: str) -> Callable[[int], Array]:
        return functools.partial(self._outbox.vector, name, dtype=np.uint8)
