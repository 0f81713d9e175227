"""Each edit by itself, on trees whose right rewriting is known."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tree_of

import pytreerae as rae
from pytreerae.tasks.paraphrase import edits
from pytreerae.tasks.paraphrase.difference import difference, edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import draft_of
from pytreerae.tasks.paraphrase.edits.language import Language
from pytreerae.tasks.paraphrase.edits.outlines import Outlines, outline_of
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.language import English
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.corpus_statistics import CorpusStatistics
from pytreerae.tasks.paraphrase.learned.phrase_table import PhraseTable
from pytreerae.tasks.paraphrase.propose import propose
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.tasks.paraphrase.rewordings import rewordings
from pytreerae.text.corpus import columns_of
from pytreerae.text.vocabulary import Vocabulary, count_forms, vocabulary_of

FOUND = "The/DT/2/det baker/NN/3/nsubj found/VBD/0/root a/DT/5/det map/NN/3/obj"
ACTIVE = FOUND + " ././3/punct"
DATED = FOUND + " in/IN/7/case 1907/CD/3/obl ././3/punct"
GERMAN = "Der/DT/2/det Hund/NN/3/nsubj bellt/VBZ/0/root im/IN/5/case Hof/NN/3/obl ././3/punct"


def knowledge(tree, language=None, **parts):
    forms = vocabulary_of(count_forms(columns_of([tree])), None)._forms
    usual = [
        form if form in tree.words[1:] or tree.upos[0] == "PROPN" else form.lower()
        for form in forms
    ]
    vocabulary = Vocabulary([*usual, "I"], np.ones(len(usual) + 1, np.int64))
    return Knowledge(vocabulary, language or English(), CorpusStatistics.none(vocabulary), **parts)


def rewritings(tree, name=None, keep=(), **parts):
    tree = tree_of(tree) if isinstance(tree, str) else tree
    known = knowledge(tree, **parts)
    source = Sentence(tree, known.language, known.statistics, keep)
    made = [*propose(source, known, Request()), *rewordings([source], known, Request())[0]]
    return {draft_of(source, [e]).tree().text for e in made if name in (None, e.name)}


OPENED = "In/IN/2/case 1907/CD/5/obl ,/,/2/punct Ada/NNP/5/nsubj sang/VBD/0/root ././5/punct"
CASES = [
    ("move-forward", DATED, "In 1907, the baker found a map."),
    (
        "move-forward",
        "Ada/NNP/2/nsubj sang/VBD/0/root while/IN/5/mark Hiro/NNP/5/nsubj slept/VBD/2/advcl ././2/punct",
        "While Hiro slept, Ada sang.",
    ),
    (
        "move-forward",
        "Can/MD/3/aux I/PRP/3/nsubj pay/VB/0/root if/IN/6/mark cards/NNS/6/nsubj fail/VBP/3/advcl ?/./3/punct",
        "If cards fail, can I pay?",
    ),
    ("move-back", OPENED, "Ada sang in 1907."),
    (
        "move-back",
        "If/IN/3/mark cards/NNS/3/nsubj fail/VBP/7/advcl ,/,/3/punct can/MD/7/aux I/PRP/7/nsubj pay/VB/0/root ?/./7/punct",
        "Can I pay if cards fail?",
    ),
    ("move-inside", OPENED, "Ada, in 1907, sang."),
    (
        "move-adverb",
        "Ada/NNP/3/nsubj later/RB/3/advmod sang/VBD/0/root ././3/punct",
        "Later, Ada sang.",
    ),
    (
        "move-adverb",
        "However/RB/4/advmod ,/,/1/punct Ada/NNP/4/nsubj sang/VBD/0/root ././4/punct",
        "Ada, however, sang.",
    ),
    ("passive", ACTIVE, "A map was found by the baker."),
    (
        "passive",
        "Ada/NNP/3/nsubj has/VBZ/3/aux written/VBN/0/root two/CD/5/nummod books/NNS/3/obj ././3/punct",
        "Two books have been written by Ada.",
    ),
    (
        "passive",
        "Ada/NNP/2/nsubj bore/VBD/0/root the/DT/4/det loss/NN/2/obj ././2/punct",
        "The loss was borne by Ada.",
    ),
    (
        "passive",
        "Ada/NNP/2/nsubj woke/VBD/0/root the/DT/4/det dog/NN/2/obj ././2/punct",
        "The dog was woken by Ada.",
    ),
    (
        "passive",
        "Ada/NNP/2/nsubj lit/VBD/0/root the/DT/4/det lamp/NN/2/obj ././2/punct",
        "The lamp was lit by Ada.",
    ),
    (
        "active",
        "He/PRP/4/nsubj:pass has/VBZ/4/aux been/VBN/4/aux:pass seen/VBN/0/root by/IN/7/case the/DT/7/det guards/NNS/4/obl:agent ././4/punct",
        "The guards have seen him.",
    ),
    (
        "active",
        "Maps/NNS/3/nsubj:pass were/VBD/3/aux:pass sent/VBN/0/root by/IN/6/case the/DT/6/det team/NN/3/obl:agent on/IN/8/case Monday/NNP/6/nmod ././3/punct",
        "The team sent maps on Monday.",
    ),
    (
        "reduce-relative",
        "Ada/NNP/2/nsubj saw/VBD/0/root maps/NNS/2/obj that/WP/6/nsubj:pass were/VBD/6/aux:pass drawn/VBN/3/acl:relcl here/RB/6/advmod ././2/punct",
        "Ada saw maps drawn here.",
    ),
    (
        "aside-first",
        "Ada/NNP/9/nsubj ,/,/5/punct who/WP/5/nsubj:pass was/VBD/5/aux:pass born/VBN/1/acl:relcl in/IN/7/case Leeds/NNP/5/obl ,/,/1/punct sang/VBD/0/root ././9/punct",
        "Born in Leeds, Ada sang.",
    ),
    (
        "predicate-first",
        "Ada/NNP/3/nsubj:pass was/VBD/3/aux:pass born/VBN/0/root in/IN/5/case Leeds/NNP/3/obl and/CC/7/cc sings/VBZ/3/conj ././3/punct",
        "Born in Leeds, Ada sings.",
    ),
    (
        "report-last",
        "Ada/NNP/2/nsubj said/VBD/0/root that/IN/5/mark prices/NNS/5/nsubj fell/VBD/2/ccomp ././2/punct",
        "Prices fell, Ada said.",
    ),
    (
        "report-first",
        "Prices/NNS/2/nsubj fell/VBD/4/ccomp ,/,/2/punct said/VBD/0/root Ada/NNP/4/nsubj ././4/punct",
        "Ada said prices fell.",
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
        "synonym",
        "Ada/NNP/2/nsubj bought/VBD/0/root maps/NNS/2/obj ././2/punct",
        "Ada purchased maps.",
    ),
]


def test_every_rule_has_a_case():
    rules = Path(edits.__file__).parents[1]
    text = "".join(
        path.read_text() for name in ("edits", "english") for path in rules.glob(f"{name}/*.py")
    )
    assert set(re.findall(r'sentence\.(?:edit|reword)\(\s*"([a-z-]+)"', text)) == {
        case[0] for case in CASES
    }


@pytest.mark.parametrize(
    ("key", "words", "expected"),
    [
        (("found", "VBD+", ""), ("came", "across"), {"The baker came across a map."}),
        (("found", "VBD", ""), ("ruled",), set()),
        (("map", "NN", ""), ("atlas",), {"The baker found an atlas."}),
        (("the baker <X>", "VBD", ""), ("I", "too", "<X>"), {"I too found a map."}),
        (("the baker found <X>", "NNS", ""), ("there", "were", "<X>"), set()),
    ],
)
def test_a_learned_wording_needs_its_tags(key, words, expected):
    name = "pattern" if "<X>" in words else "wording"
    assert rewritings(ACTIVE, name, phrase_table=PhraseTable({key: [(words, 1.0)]})) == expected


def test_the_wordings_of_an_older_file_keep_their_cues():
    table = {("found", "VBD+", ""): [(("got",), 1.0)], ("found", "VBD+", "map"): [(("drew",), 1.0)]}
    assert rewritings(ACTIVE, "wording", phrase_table=PhraseTable(table, False)) == {
        "The baker drew a map."
    }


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
    source = Sentence(tree, known.language, known.statistics)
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


def test_edits_combine_when_one_lies_within_what_the_other_keeps():
    tree = tree_of(
        "In/IN/2/case 1907/CD/5/obl ,/,/2/punct Ada/NNP/5/nsubj bought/VBD/0/root a/DT/8/det big/JJ/8/amod map/NN/5/obj ././5/punct"
    )
    known = knowledge(tree)
    source = Sentence(tree, known.language, known.statistics)
    found = {(edit.name, edit.start): edit for edit in propose(source, known, Request())}
    move, passive, verb, adjective = (
        found[key] for key in (("move-back", 0), ("passive", 3), ("synonym", 4), ("synonym", 6))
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


def test_corpus_statistics_tell_an_adjunct_from_an_argument():
    opened = tree_of("In/IN/2/case 1911/CD/4/obl Ada/NNP/4/nsubj sang/VBD/0/root")
    closed = tree_of("Ada/NNP/2/nsubj looked/VBD/0/root at/IN/4/case maps/NNS/2/obl")
    columns = columns_of([opened, closed] * 20 + [tree_of(DATED)] * 20)
    statistics = CorpusStatistics.learn(columns, vocabulary_of(count_forms(columns), None))
    assert (
        statistics.mobility("in", "1850", "slept")
        > 0
        > -2
        > statistics.mobility("at", "maps", "looked")
    )
    assert (
        statistics.marker_share("looked", "at") > 0.7
        and statistics.verbal_share("of", "maps") is None
    )


@given(st.lists(st.integers(0, 3), max_size=70), st.lists(st.integers(0, 3), max_size=70))
def test_distances_are_levenshteins(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    assert edit_distance(a, b) == row[-1]


def test_each_edited_word_earns_less_and_padding_earns_half():
    one, two, three = (difference(10, distance, 0) for distance in (1, 2, 3))
    assert 0 < three - two < two - one < one == difference(10, 2, 2) == difference(10, 2, -2)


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
