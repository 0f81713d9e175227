"""Each edit by itself, on trees whose right rewriting is known."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tree_of

import pytreerae as rae
from pytreerae.tasks.paraphrase.difference import difference, edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import draft_of
from pytreerae.tasks.paraphrase.edits.language import Language
from pytreerae.tasks.paraphrase.edits.outlines import Outlines, outline_of
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.language import English
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.text.corpus import columns_of
from pytreerae.text.vocabulary import Vocabulary, count_forms, vocabulary_of

FOUND = "The/DT/2/det baker/NN/3/nsubj found/VBD/0/root a/DT/5/det map/NN/3/obj"
ACTIVE = FOUND + " ././3/punct"
DATED = FOUND + " in/IN/7/case 1907/CD/3/obl ././3/punct"
RUNNING = "A/DT/2/det dog/NN/4/nsubj is/VBZ/4/aux running/VBG/0/root ././4/punct"
GERMAN = "Der/DT/2/det Hund/NN/3/nsubj bellt/VBZ/0/root im/IN/5/case Hof/NN/3/obl ././3/punct"


def knowledge(tree, language=None, **parts):
    forms = vocabulary_of(count_forms(columns_of([tree])), None)._forms
    usual = [
        form if form in tree.words[1:] or tree.upos[0] == "PROPN" else form.lower()
        for form in forms
    ]
    vocabulary = Vocabulary([*usual, "large", "purchased"], np.ones(len(usual) + 2, np.int64))
    return Knowledge(vocabulary, language or English(), Habits.none(vocabulary, None), **parts)


def rewritings(tree, name=None, keep=(), **parts):
    tree = tree_of(tree) if isinstance(tree, str) else tree
    known = knowledge(tree, **parts)
    source = Sentence(tree, known.language, known.habits, keep)
    edits = [edit for edit in propose(source, known, Request()) if name in (None, edit.name)]
    return {draft_of(source, [edit]).tree().text for edit in edits}


CASES = [
    ("move-forward", DATED, "In 1907, the baker found a map."),
    ("passive", ACTIVE, "A map was found by the baker."),
    (
        "move-back",
        "In/IN/2/case 1907/CD/5/obl ,/,/2/punct Ada/NNP/5/nsubj sang/VBD/0/root ././5/punct",
        "Ada sang in 1907.",
    ),
    (
        "move-forward",
        "Ada/NNP/2/nsubj sang/VBD/0/root while/IN/5/mark Hiro/NNP/5/nsubj slept/VBD/2/advcl ././2/punct",
        "While Hiro slept, Ada sang.",
    ),
    (
        "swap-phrases",
        "Ada/NNP/2/nsubj sang/VBD/0/root at/IN/4/case Leeds/NNP/2/obl in/IN/6/case 1907/CD/2/obl ././2/punct",
        "Ada sang in 1907 at Leeds.",
    ),
    (
        "swap-conjuncts",
        "Ada/NNP/2/nsubj has/VBZ/0/root a/DT/5/det red/JJ/5/amod hat/NN/2/obj and/CC/8/cc old/JJ/8/amod coat/NN/5/conj ././2/punct",
        "Ada has an old coat and red hat.",
    ),
    (
        "active",
        "He/PRP/4/nsubj:pass has/VBZ/4/aux been/VBN/4/aux:pass seen/VBN/0/root by/IN/7/case the/DT/7/det guards/NNS/4/obl:agent ././4/punct",
        "The guards have seen him.",
    ),
    (
        "passive",
        "Ada/NNP/3/nsubj has/VBZ/3/aux written/VBN/0/root two/CD/5/nummod books/NNS/3/obj ././3/punct",
        "Two books have been written by Ada.",
    ),
    (
        "reduce-relative",
        "Ada/NNP/2/nsubj saw/VBD/0/root maps/NNS/2/obj that/WP/6/nsubj:pass were/VBD/6/aux:pass drawn/VBN/3/acl:relcl here/RB/6/advmod ././2/punct",
        "Ada saw maps drawn here.",
    ),
    (
        "of-phrase",
        "Ada/NNP/3/nmod:poss 's/POS/1/case brother/NN/4/nsubj sang/VBD/0/root ././4/punct",
        "The brother of Ada sang.",
    ),
    (
        "possessive",
        "The/DT/2/det mayor/NN/6/nsubj of/IN/5/case this/DT/5/det town/NN/2/nmod sang/VBD/0/root ././6/punct",
        "This town's mayor sang.",
    ),
    (
        "dative",
        "Ada/NNP/2/nsubj gave/VBD/0/root him/PRP/2/iobj a/DT/5/det map/NN/2/obj ././2/punct",
        "Ada gave a map to him.",
    ),
    ("there-is", RUNNING, "There is a dog running."),
    (
        "there-is",
        "There/EX/2/expl are/VBP/0/root two/CD/4/nummod dogs/NNS/2/nsubj running/VBG/4/acl ././2/punct",
        "Two dogs are running.",
    ),
    (
        "apposition",
        "Ada/NNP/6/nsubj ,/,/4/punct the/DT/4/det baker/NN/1/appos ,/,/1/punct sang/VBD/0/root ././6/punct",
        "The baker, Ada, sang.",
    ),
    (
        "swap-sides",
        "Ada/NNP/4/nsubj is/VBZ/4/cop the/DT/4/det mayor/NN/0/root ././4/punct",
        "The mayor is Ada.",
    ),
    (
        "predicate-first",
        "Ada/NNP/3/nsubj:pass was/VBD/3/aux:pass born/VBN/0/root in/IN/5/case Leeds/NNP/3/obl and/CC/7/cc sings/VBZ/3/conj ././3/punct",
        "Born in Leeds, Ada sings.",
    ),
    (
        "synonym",
        "Ada/NNP/2/nsubj bought/VBD/0/root maps/NNS/2/obj ././2/punct",
        "Ada purchased maps.",
    ),
]


@pytest.mark.parametrize(("name", "source", "expected"), CASES)
def test_an_edit_gives_the_right_sentence(name, source, expected):
    assert expected in rewritings(source, name)


@pytest.mark.parametrize(
    ("name", "source", "expected"), [case for case in CASES if case[0] in ("passive", "active")]
)
def test_verbs_are_inflected_without_fine_tags(name, source, expected):
    assert expected in rewritings(dataclasses.replace(tree_of(source), xpos=[]), name)


def test_the_passive_has_the_passives_tree():
    tree = tree_of(ACTIVE)
    known = knowledge(tree)
    source = Sentence(tree, known.language, known.habits)
    (edit,) = (edit for edit in propose(source, known, Request()) if edit.name == "passive")
    assert outline_of(draft_of(source, [edit]).tree()) == (
        "nsubj:pass",
        "aux:pass",
        "root",
        "obl:agent",
    )


def test_a_stop_stays_inside_the_closing_quote():
    source = "In/IN/2/case 1907/CD/5/obl ,/,/2/punct Ada/NNP/5/nsubj sang/VBD/0/root “/``/7/punct Rain/NNP/5/obj ././5/punct ”/''/7/punct"
    assert "Ada sang “Rain” in 1907." in rewritings(source, "move-back")
    assert "In 1907, “Rain” was sung by Ada." in rewritings(source, "passive")


@pytest.mark.parametrize(
    "source",
    [
        # A quotation, a sequence of events, a range, and a phrase under a negation.
        "Ada/NNP/2/nsubj said/VBD/0/root “/``/4/punct cats/NNS/2/xcomp and/CC/6/cc dogs/NNS/4/conj ”/''/4/punct",
        "Ada/NNP/2/nsubj fell/VBD/0/root and/CC/5/cc then/RB/5/advmod wept/VBD/2/conj ././2/punct",
        "Ages/NNS/0/root between/IN/3/case 5/CD/1/nmod and/CC/5/cc 9/CD/3/conj",
        "Ada/NNP/4/nsubj did/VBD/4/aux not/RB/4/advmod sing/VB/0/root in/IN/6/case 1907/CD/4/obl ././4/punct",
    ],
)
def test_what_would_change_the_meaning_is_left_alone(source):
    assert rewritings(source) == set()


def test_a_kept_word_is_not_inflected_or_replaced():
    source = "Ada/NNP/2/nsubj bought/VBD/0/root maps/NNS/2/obj ././2/punct"
    assert all("bought" in text for text in rewritings(source, keep={"bought"}))


def test_the_progressive_changes_only_when_pairs_vouch_for_it():
    assert rewritings(RUNNING, "aspect") == set()
    assert rewritings(RUNNING, "aspect", vouched=frozenset({"aspect"})) == {"A dog runs."}


def test_edits_combine_when_one_lies_within_what_the_other_keeps():
    tree = tree_of(
        "In/IN/2/case 1907/CD/5/obl ,/,/2/punct Ada/NNP/5/nsubj bought/VBD/0/root a/DT/8/det big/JJ/8/amod map/NN/5/obj ././5/punct"
    )
    known = knowledge(tree)
    source = Sentence(tree, known.language, known.habits)
    edits = {(edit.name, edit.start): edit for edit in propose(source, known, Request())}
    move, passive, verb, adjective = (
        edits[key] for key in (("move-back", 0), ("passive", 3), ("synonym", 4), ("synonym", 6))
    )
    assert (
        draft_of(source, [adjective, passive, move]).tree().text
        == "A large map was bought by Ada in 1907."
    )
    assert draft_of(source, [passive, verb]) is None


def test_another_language_takes_its_word_order_from_the_bank():
    inverted = tree_of(
        "Im/IN/2/case Haus/NN/3/obl singt/VBZ/0/root die/DT/5/det Frau/NN/3/nsubj ././3/punct"
    )
    outlines = Outlines.learn([inverted] * 3)
    assert rewritings(GERMAN, "bank", language=Language(), outlines=outlines) == {
        "Im Hof bellt der Hund."
    }
    assert rewritings(GERMAN, "bank", outlines=outlines) == set()
    assert rewritings(inverted, "move-back", language=Language()) == set()


def test_habits_tell_an_adjunct_from_an_argument():
    opened = tree_of("In/IN/2/case 1911/CD/4/obl Ada/NNP/4/nsubj sang/VBD/0/root")
    closed = tree_of("Ada/NNP/2/nsubj looked/VBD/0/root at/IN/4/case maps/NNS/2/obl")
    columns = columns_of([opened, closed] * 20 + [tree_of(DATED)] * 20)
    habits = Habits.learn(columns, vocabulary_of(count_forms(columns), None), None)
    assert habits.mobility("in", "1850", "slept") > 0 > -2 > habits.mobility("at", "maps", "looked")
    assert habits.marker_share("looked", "at") > 0.7 and habits.verbal_share("of", "maps") is None


@given(st.lists(st.integers(0, 3), max_size=70), st.lists(st.integers(0, 3), max_size=70))
def test_distances_are_levenshteins(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    assert edit_distance(a, b) == row[-1]


def test_padding_and_cuts_are_no_difference():
    assert difference(10, 4, 4) == difference(10, 3, -3) == 0
    assert difference(10, 2, 0) == 1 > difference(20, 2, 0)


def test_a_multiword_token_moves_whole():
    tree = rae.Tree(
        ["Il", "chante", "à", "le", "port", "."],
        [2, 0, 5, 5, 2, 2],
        ["nsubj", "root", "case", "det", "obl", "punct"],
        upos=["PRON", "VERB", "ADP", "DET", "NOUN", "PUNCT"],
        space_after=[True, True, False, True, False, True],
        multiwords=[(3, 4, "au")],
    )
    example = tree_of("En/IN/2/case mai/NN/5/obl ,/,/2/punct il/PRP/5/nsubj dort/VBZ/0/root")
    found = rewritings(tree, "bank", language=Language(), outlines=Outlines.learn([example] * 3))
    assert found == {"Au port, il chante."}
