"""Sentences that a rule or a learned wording would reverse or break, each beside one that it suits."""

import dataclasses
import re

import numpy as np
import pytest
from support import tree_of

from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.phrase_table import PhraseTable
from pytreerae.tasks.paraphrase.paraphraser import Options, Paraphraser
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.text.corpus import columns_of, corpus_of
from pytreerae.text.vocabulary import Vocabulary


def paraphrases(tree, table=None):
    """All that the rules, and a table of wordings, make of a tree."""
    tree = tree_of(tree) if isinstance(tree, str) else tree
    words = sorted({word.lower() for word in tree.words} - {"the"})
    vocabulary = Vocabulary(["<unk>", "the", *words], np.array([0, 100] + [1] * len(words)))
    knowledge = Knowledge.unlearned(vocabulary)
    knowledge.phrase_table = PhraseTable(table or {})
    options = Options(method="best", fallback="empty", rescorer=None, seed=0, parse=None)
    corpus = corpus_of(columns_of([tree]))
    return Paraphraser(knowledge).paraphrase(corpus, Request(count=20), options)[0]


def edits_of(tree):
    return {edit for paraphrase in paraphrases(tree) for edit in paraphrase.edits}


SAID = "{}/DT/2/det officials/NNS/3/nsubj said/VBD/0/root that/IN/6/mark prices/NNS/6/nsubj fell/VBD/3/ccomp ././3/punct"
NONE_SAID = "{}/NN/4/nsubj of/IN/3/case them/PRP/1/nmod said/VBD/0/root prices/NNS/6/nsubj fell/VBD/4/ccomp ././4/punct"
EXPLAINED = "Ada/NNP/2/nsubj explained/VBD/0/root {}/IN/5/mark prices/NNS/5/nsubj fell/VBD/2/ccomp ././2/punct"
BUILT = "{}/JJ/2/amod houses/NNS/4/nsubj:pass were/VBD/4/aux:pass built/VBN/0/root in/IN/6/case May/NNP/4/obl and/CC/8/cc stand/VBP/4/conj ././4/punct"
LEFT = "{}/NN/2/nsubj left/VBD/0/root because/IN/5/mark prices/NNS/5/nsubj fell/VBD/2/advcl ././2/punct"
APPROVE = "{}/RB/4/advmod managers/NNS/4/nsubj can/MD/4/aux approve/VB/0/root refunds/NNS/4/obj ././4/punct"
APPROVED = "{}/RB/4/advmod refunds/NNS/4/nsubj:pass are/VBP/4/aux:pass approved/VBN/0/root by/IN/6/case managers/NNS/4/obl:agent ././4/punct"
READ = "{}/DT/2/det student/NN/3/nsubj wrote/VBD/0/root a/DT/5/det poem/NN/3/obj ././3/punct"
SANG = "Ada/NNP/3/nsubj {}/RB/3/advmod sang/VBD/0/root songs/NNS/3/obj in/IN/6/case 1907/CD/3/obl ././3/punct"
AFTER = "Ada/NNP/2/nsubj {}/VBD/0/root after/IN/5/case the/DT/5/det baker/NN/2/obl ././2/punct"
NAMED = "Ada/NNP/2/nsubj {}/VBD/0/root ships/NNS/2/obj after/IN/6/case the/DT/6/det war/NN/2/obl ././2/punct"
TRAIN = "Ada/NNP/2/nsubj {}/VBD/0/root on/IN/6/case the/DT/6/det morning/NN/6/compound train/NN/2/obl ././2/punct"
KICKED = "Ada/NNP/2/nsubj kicked/VBD/0/root the/DT/4/det {}/NN/2/obj ././2/punct"


@pytest.mark.parametrize(
    ("edit", "source", "suited", "unsuited"),
    [
        ("report-last", SAID, "The", "No Neither Few Only"),
        ("report-last", NONE_SAID, "Some", "None Neither Few"),
        ("report-last", EXPLAINED, "that", "why whether"),
        ("predicate-first", BUILT, "Red", "Few"),
        ("move-forward", LEFT, "Somebody", "Nobody Few"),
        ("passive", APPROVE, "Now", "Only Even Just Almost"),
        ("active", APPROVED, "Now", "Only Even"),
        ("passive", READ, "The", "Every"),
        ("move-forward", SANG, "gladly", "only even rarely"),
        ("move-forward", AFTER, "spoke", "looked took went"),
        ("move-forward", NAMED, "sold", "named modelled"),
        ("move-forward", TRAIN, "slept", "depended relied counted"),
        ("passive", KICKED, "ball", "bucket habit"),
    ],
    ids=lambda value: value[:16],
)
def test_a_rule_leaves_alone_what_it_would_change_the_meaning_of(edit, source, suited, unsuited):
    assert edit in edits_of(source.format(suited))
    for word in unsuited.split():
        assert edit not in edits_of(source.format(word)), word


def test_a_misparsed_opening_clause_is_not_cut_in_two():
    misparsed = "Because/IN/2/case roads/NNS/4/obl workers/NNS/4/nsubj closed/VBD/0/root ,/,/7/punct we/PRP/7/nsubj stayed/VBD/4/parataxis ././4/punct"
    parsed = "Because/IN/3/mark roads/NNS/3/nsubj closed/VBD/6/advcl ,/,/3/punct we/PRP/6/nsubj stayed/VBD/0/root ././6/punct"
    assert not edits_of(misparsed)
    assert "We stayed because roads closed." in paraphrases(parsed)


BEFORE_CLAUSE = "Call/VB/0/root before/IN/4/mark talks/NNS/4/nsubj open/VBP/1/advcl"
BEFORE_NOUN = "Call/VB/0/root before/IN/3/case talks/NNS/1/obl"
LATE = "It/PRP/3/nsubj was/VBD/3/cop late/JJ/0/root"
FEW = "We/PRP/2/nsubj have/VBP/0/root few/JJ/4/amod maps/NNS/2/obj"
A_FEW = "We/PRP/2/nsubj have/VBP/0/root a/DT/5/det few/JJ/5/amod maps/NNS/2/obj"
DOZENS = "We/PRP/2/nsubj have/VBP/0/root dozens/NNS/2/obj of/IN/5/case maps/NNS/3/nmod"
LAST = "We/PRP/2/nsubj paid/VBD/0/root last/JJ/4/amod {}/NN/2/obl"
LOOKS = "She/PRP/2/nsubj looks/VBZ/0/root {}/IN/4/case him/PRP/2/obl"
GAVE = "She/PRP/2/nsubj gave/VBD/0/root up/RP/2/compound:prt"


@pytest.mark.parametrize(
    ("source", "phrase", "tags", "other", "is_taken"),
    [
        (BEFORE_CLAUSE, "before", "IN", "ahead of", False),
        (BEFORE_CLAUSE, "before", "IN", "prior to", False),
        (BEFORE_CLAUSE, "before", "IN", "by the time", True),
        (BEFORE_CLAUSE, "before", "IN", "that before", False),
        (LATE, "late", "JJ", "the end of", False),
        (LATE, "late", "JJ", "overdue", True),
        (BEFORE_NOUN, "before", "IN", "ahead of", True),
        (BEFORE_NOUN, "before", "IN", "while", False),
        (BEFORE_NOUN, "before", "IN", "after", False),
        (FEW, "few", "JJ", "several", False),
        (A_FEW, "a few", "DT JJ", "very few", False),
        (A_FEW, "a few", "DT JJ", "one or two", False),
        (A_FEW, "a few", "DT JJ", "a handful of", True),
        (DOZENS, "dozens", "NNS", "tens", False),
        (LAST.format("week"), "last", "JJ", "past", False),
        (LAST.format("week"), "last week", "JJ NN", "in the past week", False),
        (LAST.format("round"), "last", "JJ", "final", True),
        (LOOKS.format("after"), "looks", "VBZ", "seems", False),
        (LOOKS.format("after"), "after", "IN", "following", False),
        (LOOKS.format("after"), "looks after", "VBZ IN", "cares for", True),
        (LOOKS.format("like"), "looks", "VBZ", "seems", True),
        (GAVE, "gave", "VBD", "provided", False),
        (KICKED.format("bucket"), "bucket", "NN", "pail", False),
        (KICKED.format("ball"), "ball", "NN", "football", True),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_learned_wording_is_taken_only_where_it_fits(source, phrase, tags, other, is_taken):
    found = paraphrases(source, {(phrase, tags, ""): [(tuple(other.split()), 0.5)]})
    assert any(other in text for text in found) == is_taken


def spaced_as(text, tree):
    """The tree, with the spacing of a text that has its words."""
    spaces = []
    end = 0
    for word in tree.words:
        end = text.index(word, end) + len(word)
        spaces.append(text[end : end + 1] in (" ", ""))
    spaced = dataclasses.replace(tree, space_after=spaces)
    assert spaced.text == text
    return spaced


def cut_up(opening, inside, closing):
    """ "Ada bought ... in 1907." in a frame, with all but its own words cut up as a parser may."""
    before, within, after = (re.findall(r"\w+|\S", part) for part in (opening, inside, closing))
    verb = len(before) + 2
    thing = verb + len(within) + 1
    rows = [(word, "NN", verb, "punct") for word in before]
    rows += [("Ada", "NNP", verb, "nsubj"), ("bought", "VBD", 0, "root")]
    rows += [(word, "JJ", thing, "amod") for word in within]
    rows += [("maps", "NNS", verb, "obj"), ("in", "IN", thing + 2, "case")]
    rows += [("1907", "CD", verb, "obl"), (".", ".", verb, "punct")]
    rows += [(word, "NN", verb, "punct") for word in after]
    tree = tree_of(" ".join(f"w/{tag}/{head}/{relation}" for _, tag, head, relation in rows))
    tree.words = [row[0] for row in rows]
    return spaced_as(f"{opening}Ada bought {inside} maps in 1907.{closing}", tree)


@pytest.mark.parametrize(
    "code",
    [
        "`large`",
        "`git show large file`",
        "``a ` very large one``",
        "large()",
        "fit(a, large)",
        "maps.large",
        "size=large",
        "$large",
        "<code>a large one</code>",
        "<b>large</b>",
        '<a href="a large one">here</a>',
        "**large**",
        "[b]large[/b]",
    ],
)
def test_code_and_marked_up_words_stay_as_they_are(code):
    found = paraphrases(cut_up("", code, ""))
    assert f"In 1907, Ada bought {code} maps." in found
    assert all(code in text for text in found)


def test_a_sentence_that_began_with_code_gets_a_capital():
    tree = tree_of("`ls`/NN/2/nsubj found/VBD/0/root the/DT/4/det map/NN/2/obj ././2/punct")
    assert "The map was found by `ls`." in paraphrases(tree)


def test_the_same_word_outside_code_is_reworded():
    assert "Ada bought big maps in 1907." in paraphrases(cut_up("", "large", ""))


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<li>", "</li>"),
        ('<p class="large">', ""),
        ("<td><b>", "</b></td>"),
        ("<title> ", " </title>"),
        ("", "<br/>"),
        ("- ", ""),
        ("> 2. ", ""),
        ("## ", ""),
        ("* **", "**"),
    ],
)
def test_markup_around_a_sentence_stays_around_it(opening, closing):
    found = paraphrases(cut_up(opening, "large", closing))
    plain = paraphrases(cut_up("", "large", ""))
    assert "In 1907, Ada bought large maps." in plain
    assert set(found) == {opening + text + closing for text in plain}


def test_a_line_of_markup_alone_has_no_paraphrase():
    tree = tree_of("w/NN/0/root w/NN/1/dep")
    tree.words = ["<li>", "</li>"]
    assert paraphrases(tree) == []
