"""What every model gets from the one learner, tape and beam search."""

import itertools

import numpy as np
import pytest
from interrupting import interrupt_at

import pytreerae as rae
from pytreerae import _core
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.nn.beam import beam_search
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace

SMALL = {"word_size": 8, "batch_size": 4, "epochs": 2, "extras": False}
ROWS = {
    "binary": (rae.Classifier, lambda trees: [t.text for t in trees], {}),
    "tree": (rae.Classifier, list, {"encoder": "tree"}),
    "pairs": (rae.PairClassifier, lambda trees: [(t.text, t.words[0]) for t in trees], {}),
    "acts": (
        rae.ActTagger,
        lambda trees: [(n // 9, n % 3, t.text) for n, t in enumerate(trees)],
        {"hidden": 8, "turns": 3},
    ),
}


@pytest.mark.parametrize("name", ROWS)
def test_a_classifier_resumes_to_the_same_bytes(name, training, tmp_path, monkeypatch):
    kind, rows_of, settings = ROWS[name]
    rows, labels = rows_of(training[:60]), [n % 2 for n in range(60)]
    options = {"checkpoint": tmp_path / "c", "resume": True, **SMALL, **settings}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 2)
        kind.train(rows, labels, **options)
    with pytest.raises(rae.InputError, match="training text differs"):
        kind.train(rows[1:] + rows[:1], labels, **options)
    kind.train(rows, labels, **options).save(tmp_path / "resumed")
    kind.train(rows, labels, **SMALL, **settings).save(tmp_path / "whole")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_an_example_has_the_same_draws_in_any_batch():
    def draws(numbers, step=3):
        tape = Tape(Workspace(), _core.Gradients(), 1, step, np.array(numbers))
        owners = np.repeat(np.arange(len(numbers)), 500)
        dropped = tape.dropout(tape.input(np.ones((len(owners), 4))), 0.5, owners).unpadded
        return np.column_stack([tape.draw(owners), dropped]).reshape(len(numbers), -1, 5)

    first, second = draws([7, 2]), draws([2, 9, 7])
    np.testing.assert_array_equal(first, second[[2, 0]])
    assert (first[0, :, 0] != first[1, :, 0]).all()
    assert (first[..., 0] != draws([7, 2], step=4)[..., 0]).all()
    assert np.histogram(first[..., 0], 4, (0, 1))[0].min() > 200


class Chain:
    """Three symbols, each scored by the one before."""

    def __init__(self, moves):
        self.moves, self.last = moves, np.zeros(len(moves), int)

    def start(self):
        return np.zeros(len(self.moves))

    def step(self, beam):
        self.last = beam.symbols[:, -1] if beam.symbols.size else self.last
        step = beam.symbols.shape[1]
        rows, symbols = np.divmod(np.arange(4 * len(self.last)), 4)
        scores = beam.scores[rows] + self.moves[beam.problems[rows], step, self.last[rows], symbols]
        return rows, symbols, scores, np.full(len(rows), step == 2)

    def reorder(self, rows):
        pass


def test_a_wide_beam_ranks_every_path_and_a_beam_of_one_is_greedy():
    moves = np.random.default_rng(0).normal(size=(2, 3, 4, 4))
    *_, wide = beam_search(Chain(moves), 64)
    *_, narrow = beam_search(Chain(moves), 1)
    for problem, table in enumerate(moves):
        paths = itertools.product(range(4), repeat=3)
        ranked = sorted(paths, key=lambda path: -table[range(3), [0, *path[:-1]], path].sum())
        assert list(map(tuple, wide.symbols[wide.problems == problem].tolist())) == ranked
        greedy = [0]
        for scores in table:
            greedy.append(scores[greedy[-1]].argmax())
        assert narrow.symbols[problem].tolist() == greedy[1:]


def test_settings_take_numpy_numbers_and_store_plain_ones():
    config = TreeConfig.of({"hidden": np.int64(8), "sharpness": 3, "whiten": np.False_})
    assert repr((config.hidden, config.sharpness, config.whiten)) == "(8, 3.0, False)"
    for wrong in ({"hidden": True}, {"sharpness": float("inf")}, {"epochs": "2"}):
        with pytest.raises(rae.UsageError, match=f"{next(iter(wrong))} must be"):
            TreeConfig.of(wrong)
