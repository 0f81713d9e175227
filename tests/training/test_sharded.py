"""The parts of training on several ranks, tried within one process."""

import numpy as np
import pytest
from natives import compares
from reference import kernels as twin
from support import random_corpus

import pytreerae as rae
from pytreerae import _core
from pytreerae.arrays import in_lists
from pytreerae.formats._deal_conllu import Dealer
from pytreerae.formats.conllu import format_tree, scan_conllu
from pytreerae.nn.workspace import Workspace
from pytreerae.text import spill
from pytreerae.text.corpus import columns_of, corpus_of
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.training.batching import Scaling, batch_factor, epoch_batches, seats_of
from pytreerae.training.distributed import shared_trees
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.slices import joined, shard_of
from pytreerae.training.run import Run

RATE, EPSILON, SCALE = 0.2, 5.0, 0.5


def room(size):
    return np.full(size, 255, np.uint8)


def padded(rows):
    return Workspace().padded("", rows)


def product(weights, x, backward):
    """Through the packed copy of the first matrix, or that of its transpose."""
    out = padded(np.zeros((len(x), weights.inputs if backward else weights.outputs)))
    if backward:
        _core.affine_backward(weights, None, out.copy(), padded(x), out, None)
    else:
        _core.affine(weights, None, padded(x), out)
    return out[:, : weights.inputs if backward else weights.outputs]


class Rank:
    def __init__(self, start, rank, ranks):
        self.values, self.gradients = [array.copy() for array in start], _core.Gradients()
        self.table = _core.LookupTable(self.values[0], unit_rows=True)
        self.weights = _core.Weights(self.values[1], scale=SCALE)
        self.optimiser = _core.ShardedOptimiser(self.gradients, rank, ranks)
        self.shards = [shard_of(array, rank, ranks) for array in start]
        self.squares = [np.zeros_like(shard) for shard in self.shards]
        for held in zip((self.table, self.weights), self.shards, self.squares, strict=True):
            self.optimiser.add(*held, RATE, EPSILON, 1)
        product(self.weights, np.ones((1, self.weights.outputs)), backward=True)


@compares(
    "ShardedOptimiser.pack_gradients",
    "ShardedOptimiser.update",
    "ShardedOptimiser.pack_values",
    "ShardedOptimiser.unpack_values",
    "ShardedOptimiser.store",
)
@pytest.mark.parametrize("halved", [False, True])
@pytest.mark.parametrize(
    ("size", "outputs", "inputs"), [(1, 5, 3), (2, 170, 111), (3, 53, 20), (7, 1, 2), (16, 100, 1)]
)
def test_a_sharded_step_matches_the_twin(size, outputs, inputs, halved):
    random = np.random.default_rng(size)

    def normal(*shape):
        return random.standard_normal(shape, np.float32)

    start = twin.normalised(normal(6 * size**2 + 5, 21)), normal(3, outputs, inputs)
    ranks, totals = [Rank(start, n, size) for n in range(size)], [0.0 * s for s in start]
    for number, rank in enumerate(ranks):
        count = 0 if number == 1 else 700 // size
        ids = random.integers(2, len(start[0]), size=count, dtype=np.int32)
        rank.gradients.add_rows(rank.table, ids, padded(normal(count, 21)))
        counts = np.int32([4, number == 0, 0])
        sides = (padded(normal(counts.sum(), width)) for width in (inputs, outputs))
        rank.gradients.add_products(rank.weights, counts, *sides)
        totals[0] += rank.gradients.read(rank.table)
        totals[1] += rank.gradients.read(rank.weights)
    expected = [
        twin.adagrad(s, 0, t, RATE / 2, EPSILON) for s, t in zip(start, totals, strict=True)
    ]
    expected[0] = twin.normalised(expected[0][0]), expected[0][1]

    for bucket in (0, 1), (1, 2):
        sent = [rank.optimiser.pack_gradients(*bucket, halved, room, None) for rank in ranks]
        changed = [
            rank.optimiser.update(list(inbox), halved, 0.5)
            for rank, *inbox in zip(ranks, *sent, strict=True)
        ]
        values = [
            r.optimiser.pack_values(k, halved, room) for r, k in zip(ranks, changed, strict=True)
        ]
        for rank in ranks:
            rank.optimiser.unpack_values(values, halved)
    assert all((keys & 0xFFFFFFFF).tolist() == [0, 1] for keys in changed)

    close = {"rtol": 1e-2, "atol": 0.1} if halved else {"rtol": 1e-4, "atol": 1e-5}
    for number, (values, squares) in enumerate(expected):
        owned = joined([rank.shards[number] for rank in ranks], values.shape)
        np.testing.assert_allclose(owned, values, atol=2e-3 if halved else 1e-5)
        sums = joined([rank.squares[number] for rank in ranks], values.shape)
        np.testing.assert_allclose(sums, squares, **close)
        for rank in ranks:
            rank.optimiser.store()
            np.testing.assert_allclose(rank.values[number], owned, rtol=2**-8 * halved)
    for rank in ranks:
        assert not rank.gradients.read(rank.table).any()
        matrix = SCALE * rank.values[1][0]
        np.testing.assert_array_equal(product(rank.weights, np.eye(inputs), False), matrix.T)
        np.testing.assert_array_equal(product(rank.weights, np.eye(outputs), True), matrix)


@pytest.mark.parametrize(("batch_size", "factor", "ranks"), [(28, 2, 2), (64, 4, 16), (7, 3, 3)])
def test_a_grown_batch_gives_each_rank_an_equal_part(batch_size, factor, ranks):
    lengths = np.random.default_rng(0).geometric(0.07, 20_000) - 1
    batches = epoch_batches(lengths, batch_size, 0, 1, factor=factor)
    assert np.array_equal(np.sort(np.concatenate(batches)), np.flatnonzero(lengths))
    assert {len(batch) for batch in batches[:-1]} == {batch_size * factor}
    assert set(batches[0]) != set(epoch_batches(lengths, batch_size, 0, 2, factor=factor)[0])

    def slowest(batches):
        return sum(np.bincount(b % ranks, lengths[b]).max() for b in batches) * ranks / sum(lengths)

    plain = slowest(epoch_batches(lengths, batch_size * factor, 0, 1))
    assert slowest(batches) - 1 < (plain - 1) / 3


@pytest.mark.parametrize(
    ("ranks", "options", "steps", "factor"),
    [
        (1, {}, 10**6, 1),
        (1, {"sync_every": 8}, 10**6, 1),
        (1, {"batch_factor": 5}, 1, 5),
        (3, {}, 10**6, 3),
        (3, {}, 299, 2),
        (3, {}, 199, 1),
        (3, {"sync_every": 1}, 10**6, 1),
        (2, {"sync_every": 12}, 10**6, 12),
        (2, {"sync_every": 12}, 200, 4),
        (64, {}, 10**6, 16),
    ],
)
def test_the_batch_grows_with_the_ranks_within_the_models_limits(ranks, options, steps, factor):
    group = ProcessGroup()
    group.size = ranks
    assert batch_factor(Run(group=group, **options), Scaling(1024, 100), 64, steps) == factor


TREES = [
    *random_corpus(40, 12),
    rae.Tree(),
    rae.Tree(
        ["de", "le", "x"],
        [3, 3, 0],
        ["case", "det", "root"],
        space_after=[False, True, True],
        multiwords=[(1, 2, "du")],
    ),
    *random_corpus(5, 3),
]


@pytest.mark.parametrize("held", [1, 1 << 20])
def test_spilled_trees_are_the_same_trees(held, monkeypatch):
    monkeypatch.setattr(spill, "_HELD_BYTES", held)
    spilled = SpilledTrees(columns_of(TREES[at : at + 7]) for at in range(0, len(TREES), 7))
    assert list(spilled) == TREES
    for rows in [], [41, 41, 3, 4, 5, 40, 0, 46], [1]:
        taken = spilled.take(np.array(rows, int))
        assert corpus_of(taken) == corpus_of(taken.compacted()) == [TREES[row] for row in rows]
    assert sorted(spilled.take(np.array([41])).compacted().forms.names) == ["de", "du", "le", "x"]


def test_a_temporary_folder_that_fails_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(spill, "_HELD_BYTES", 1)
    monkeypatch.setattr(spill.tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(rae.Error, match="set TMPDIR"):
        SpilledTrees([columns_of(TREES)])


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize("gap", ["\n\n", "\n", "\r\n\n\n# a comment\n0.1\tx" + "\t_" * 8 + "\n"])
def test_a_rank_reads_just_its_turn_of_a_treebank(ranks, gap):
    trees = TREES[:40] + TREES[41:] if gap == "\n" else TREES + TREES[41:] * 2
    text = "".join(format_tree(tree).rstrip("\n") + gap for tree in trees).encode()
    dealer = Dealer(1, ranks)
    hands = [dealer.deal(b"".join(lines)) for lines in in_lists(text.splitlines(True), 5)]
    dealer.finish()
    assert dealer.count == len(trees)
    for rank, blocks in enumerate(zip(*hands, strict=True)):
        assert b"".join(blocks).count(b"\n") == text.count(b"\n")
        (columns,) = scan_conllu("", blocks, False)
        assert corpus_of(columns) == trees[(rank - 1) % ranks :: ranks]


@pytest.mark.parametrize(("period", "ranks"), [(2, 2), (2, 8), (3, 3), (5, 5)])
def test_seats_give_each_rank_an_equal_part_of_a_corpus_with_a_rhythm(period, ranks):
    numbers = np.arange(24_000)
    lengths = np.random.default_rng(0).poisson(np.where(numbers % period, 10, 20))

    def slowest(is_seated):
        owners = (seats_of(numbers) if is_seated else numbers) % ranks
        batches = epoch_batches(lengths, 64, 0, 1, factor=ranks, is_seated=is_seated)
        assert np.array_equal(np.sort(np.concatenate(batches)), np.flatnonzero(lengths))
        return sum(np.bincount(owners[b], lengths[b]).max() for b in batches) * ranks / sum(lengths)

    assert slowest(is_seated=True) < 1.03 < 1.3 < slowest(is_seated=False)


@pytest.mark.parametrize("keep", [columns_of, lambda trees: SpilledTrees([columns_of(trees)])])
def test_shared_trees_are_rearranged_alike_in_memory_and_on_disk(keep, monkeypatch):
    monkeypatch.setattr(shared_trees, "PART_WORDS", 20)
    shared = shared_trees.SharedTrees(keep(TREES[:30]))
    numbers = np.random.default_rng(0).permutation(len(TREES))[:40]
    changed = shared.followed_by(columns_of(TREES[30:])).selected(numbers).mapped(lambda p: p)
    assert type(changed.local) is type(shared.local)
    assert corpus_of(changed.sample()) == [TREES[number] for number in numbers]
