"""How the searching writer finds the order of a sentence's words."""

import itertools

import numpy as np
import pytest
from support import skip_without_hub

import pytreerae as rae
from pytreerae.models.t5.prompts import Prompt
from pytreerae.models.t5.rules import Referee, Rules
from pytreerae.tasks.semantic.audit import words_of
from pytreerae.tasks.semantic.writing.edits import shuffles
from pytreerae.tasks.semantic.writing.gauges import EitherGauge, VectorGauge
from pytreerae.tasks.semantic.writing.prompting import advised, following
from pytreerae.tasks.semantic.writing.surrogate import Surrogate, pair_costs

WORDS = "we met her old friend at noon".split()
TRUE_PAIRS = set(itertools.pairwise(["", *WORDS, ""]))


def gap_of(words):
    return 0.01 * len(set(itertools.pairwise(["", *words, ""])) - TRUE_PAIRS)


def cost_of(text, rules, pieces=WORDS):
    referee = Referee(Prompt(np.zeros(1), pieces, [1.0] * len(pieces), "exact"), rules)
    progress = referee.start
    for token in text.split():
        before = progress.cost
        progress, so_far = referee.advance(progress, token.replace("_", "\u2581"))
        assert so_far >= before - referee.most_reward
    return referee.finish(progress)


def test_a_survey_of_shuffles_finds_the_true_neighbours_and_adds_a_lacking_word():
    orders = shuffles("Friend at we old met her.", WORDS, 400)
    assert all(sorted(words) == sorted(WORDS) for words in orders)
    costs = pair_costs(orders, np.array(list(map(gap_of, orders))))
    assert set(sorted(costs, key=costs.get)[: len(TRUE_PAIRS)]) == TRUE_PAIRS

    rules = advised(Rules(), costs)
    assert cost_of("_We _met _her _old _friend", rules) < 0 < cost_of("_Old _her _met _we", rules)


def test_a_surrogate_ranks_an_order_that_it_has_not_seen():
    start = WORDS[::-1]
    surrogate = Surrogate()
    seen = [words for words in shuffles(" ".join(start), [], 400) if words != WORDS]
    for words in seen:
        surrogate.observe(start, words, gap_of(words) - gap_of(start))
    surrogate.fit()
    assert surrogate.cost(WORDS) < min(map(surrogate.cost, seen))


def test_each_departure_from_a_draft_costs_the_same():
    rules = following(Rules(), "We met, at noon.")
    assert cost_of("_we _met _at _no on", rules) == 0
    assert cost_of("_At _noon _we _met", rules) == 2 * rules.other_pair > 0


def test_words_after_the_last_stop_do_not_make_up_for_missing_ones():
    rules = Rules(missing=100, excess=1, stray=1)
    pieces = ["we", "left", "early", "."]
    assert cost_of("_We _left _early .", rules, pieces) == 0
    assert cost_of("_We _left . _Early", rules, pieces) == 101


def test_a_stray_word_may_not_stutter():
    assert cost_of("_eu phe phe phe", Rules()) == np.inf


@pytest.mark.parametrize(("students_cosine", "gap"), [(0.85, 0.2), (0.95, 0.05)])
def test_a_vector_counts_as_the_teachers_unless_the_student_is_far_nearer(students_cosine, gap):
    def gauge_at(cosine):
        vector = np.float32([[cosine, (1 - cosine**2) ** 0.5]])
        return VectorGauge(np.float32([[1, 0]]), lambda texts: vector.repeat(len(texts), axis=0))

    gauge = EitherGauge(gauge_at(0.8), gauge_at(students_cosine), 1)
    assert gauge.measure(np.array([0]), ["any"]).gaps == pytest.approx([gap], abs=1e-6)


def test_english_keeps_who_did_what_and_each_not():
    skip_without_hub()
    lines = [
        "The nurse thanked the driver.",
        "The driver thanked the nurse.",
        "My order has not arrived.",
        "The bank sent the letter to my old address.",
    ]
    model = rae.load("english")
    written = model.decode(model.encode(lines, part="meaning"))
    assert list(map(words_of, written)) == list(map(words_of, lines))
