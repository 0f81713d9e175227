"""The taught encoder's parts, against their twin, finite differences and plain cases."""

import numpy as np
import pytest
from gradient_checks import assert_gradients, random_values
from reference import distilled as twin
from support import random_corpus, tree_of

from pytreerae.arrays import unit_rows
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.dense import batch_of, dense_part
from pytreerae.models.distilled.features import Reader, Types
from pytreerae.models.distilled.lessons import Lessons
from pytreerae.models.distilled.network import DistilledNetwork, distilled_file
from pytreerae.models.distilled.parameters import dense_specs
from pytreerae.models.distilled.pieces import Pieces, learn_pieces
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.models.distilled.train import bent_by_pairs, imitation
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Strings, columns_of
from pytreerae.threads import use_threads
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.learner import Learner

CORPUS = random_corpus(14, 9)
TREES = columns_of(CORPUS)
CONFIG = DistilledConfig(dense_size=12, view_size=5, state_size=7, residual_size=9)
DIGITS = [f"##{digit}" for digit in range(10)]
READER = Reader(
    Pieces.counted_in(SharedTrees(TREES), ["w", "w1", "w2", *DIGITS]),
    sorted(TREES.relations.counts()),
    [],
)
SPECS = dense_specs(CONFIG, READER)
CASES = {
    "active": "the/DT/2/det dog/NN/3/nsubj bit/VBD/0/root the/DT/5/det man/NN/3/obj",
    "reverse": "the/DT/2/det man/NN/3/nsubj bit/VBD/0/root the/DT/5/det dog/NN/3/obj",
    "passive": "the/DT/2/det man/NN/4/nsubj:pass was/VBD/4/aux:pass bitten/VBN/0/root "
    "by/IN/7/case the/DT/7/det dog/NN/4/obl:agent",
    "negated": "the/DT/2/det dog/NN/5/nsubj did/VBD/5/aux n’t/RB/5/advmod bite/VB/0/root",
    "there": "fly/VB/0/root from/IN/3/case Rome/NNP/1/obl to/IN/5/case Oslo/NNP/1/obl",
    "reordered": "fly/VB/0/root to/IN/3/case Oslo/NNP/1/obl from/IN/5/case Rome/NNP/1/obl",
    "back": "fly/VB/0/root from/IN/3/case Oslo/NNP/1/obl to/IN/5/case Rome/NNP/1/obl",
}


def network_of(reader):
    teacher = Teacher(lambda texts: np.ones((len(texts), CONFIG.dense_size)))
    values = random_values(dense_specs(CONFIG, reader))
    return DistilledNetwork(distilled_file(CONFIG, reader, values, teacher))


def test_the_dense_part_matches_the_twin_and_nearly_so_in_eight_bits():
    values = random_values(SPECS)
    features = READER.read(TREES)
    batch = batch_of(features, Types.of(features.keys, READER.pieces))
    found = dense_part(Tape(Workspace()), Parameters(SPECS, values), batch).unpadded
    expected = [twin.dense(values, READER, tree) for tree in CORPUS]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    stored = network_of(READER).parts(TREES)[:, : CONFIG.dense_size]
    assert np.einsum("ij,ij->i", stored, expected).min() > 0.998


def test_the_loss_matches_finite_differences():
    targets = unit_rows(np.random.default_rng(0).normal(size=(len(CORPUS), CONFIG.dense_size)))

    def run(values):
        parameters = Parameters(SPECS, {name: value.astype("f") for name, value in values.items()})
        learner = Learner(imitation(parameters, Lessons(READER, [TREES], targets)))
        return learner, learner.backpropagate(learner.load(np.arange(len(CORPUS))))

    values = random_values(SPECS)
    assert_gradients(run(values)[0], values, lambda moved: run(values | moved)[1], 4e-3, 0.03)


def test_a_vector_depends_neither_on_its_batch_nor_on_threads():
    network = network_of(READER)
    many = columns_of(random_corpus(900, 12))
    with use_threads(2):
        together = network.encode(many)
    with use_threads(1):
        alone = [network.encode(many.take(np.array([row])))[0] for row in range(0, 900, 50)]
    np.testing.assert_array_equal(together[::50], alone)


def test_the_structure_follows_the_roles_and_the_polarity_a_negation():
    trees = columns_of([tree_of(text) for text in CASES.values()])
    filled = columns_of([*map(tree_of, [*CASES.values(), *["the/DT/0/root"] * 50])])
    pieces = Pieces.counted_in(SharedTrees(filled), learn_pieces(trees.forms.counts(), 100))
    network = network_of(Reader(pieces, sorted(trees.relations.counts()), ["n't"]))
    parts = dict(zip(CASES, network.parts(trees), strict=True))

    def cosine(a, b, columns=slice(CONFIG.bag_size, -1)):
        return parts[a][columns] @ parts[b][columns]

    lexical = slice(CONFIG.dense_size, CONFIG.bag_size)
    assert cosine("active", "reverse", lexical) == pytest.approx(1, abs=1e-5)
    assert cosine("active", "passive") > cosine("active", "reverse") + 0.4
    assert cosine("there", "reordered") == pytest.approx(1, abs=1e-5)
    assert cosine("there", "back") < 0.4
    assert (parts["active"][-1], parts["negated"][-1]) == (1, -1)


def test_words_that_no_piece_spells_still_differ():
    forms = ["w12", "中", "文", "\u200b", "w\ud800", "W3", "中"]
    keys = READER.pieces.keys_of(Strings.of(forms))
    spelled = [
        [READER.pieces.texts[piece] for piece in READER.pieces.ids_of(word).tolist()]
        for word in np.split(keys.ids, keys.offsets[1:-1])
    ]
    assert spelled[:4] == [["w1", "##2"], ["[UNK]"], ["[UNK]"], ["[UNK]"]]
    assert spelled[5] == ["w", "##3"]
    firsts = keys.ids[keys.offsets[:-1]]
    assert firsts[1] == firsts[6] != firsts[2]


def test_pairs_draw_like_targets_together_and_push_unlike_ones_apart():
    targets = np.eye(5, dtype=np.float16)
    bent = bent_by_pairs(targets, np.array([[0, 1], [2, 3]]), np.array([True, False]))
    assert bent[0] @ bent[1] > 0.99 and bent[2] @ bent[3] < -0.3
    np.testing.assert_array_equal(bent[4], targets[4])
